import { trialId } from "../../../core/evaluations/evaluation.ts";
import { cellOf, plannedTrials } from "../../../core/evaluations/plan.ts";
import { buildReport, type Report, type TrialLine } from "../../../core/reports/report.ts";
import { byMeasure, Measure } from "../../../core/statistics/usage.ts";
import { graderRewardOf } from "../../../core/trials/verdict.ts";
import type { Org } from "../../platform/org.ts";
import { toEvaluation } from "../evaluations/read.ts";
import { selectParts } from "../evaluations/stored.ts";
import type { EvaluationRow } from "../evaluations/tables.ts";
import { statusOf } from "../evaluations/trials.ts";
import { readBreakdown, readTaskTallies } from "./tallies.ts";

/** The largest evaluation takes 200 queries, of the 1,000 that a request may make. */
const LINES_A_QUERY = 1000;
const LINE_FIELDS = ["cause", "task_digest", "grader_reward", ...Measure.options] as const;

export async function readReport(org: Org, row: EvaluationRow & { project: string }): Promise<Report> {
  // Stages are read first, so that while trials still finish, no stage counts more of them than its task.
  const { stages, failures } = await readBreakdown(org, row);
  const tallies = await readTaskTallies(org, row);
  const evaluation = toEvaluation(row, new Map(tallies.map((tally, position) => [`${row.id}/${position}`, tally])));
  return buildReport(evaluation, tallies, failures, stages);
}

/** Every planned trial, a page at a time, whether or not it has a row. */
export async function* readLines(org: Org, evaluation: EvaluationRow): AsyncGenerator<TrialLine[]> {
  const { id, plan } = evaluation;
  const unknown = byMeasure(() => null);
  for (let start = 0; start < plannedTrials(plan); start += LINES_A_QUERY) {
    const length = Math.min(LINES_A_QUERY, plannedTrials(plan) - start);
    const rows = await selectParts(org, id, { first: start, last: start + length - 1 }, LINE_FIELDS);
    const stored = new Map(
      rows.map(({ index, status, reward, failureCategory: failure_category, detail }) => {
        // A row that is older than the field lacks it, which is not the same as null.
        const { grader_reward = graderRewardOf({ reward, failure_category }), cause = null, task_digest } = detail;
        const verdict = { status, reward, grader_reward, failure_category, cause };
        return [
          index,
          { ...verdict, ...byMeasure((measure) => detail[measure] ?? null), ...(task_digest && { task_digest }) },
        ];
      }),
    );
    yield Array.from({ length }, (_, offset): TrialLine => {
      const { task, repeat, seed } = cellOf(plan, start + offset);
      const row = stored.get(start + offset);
      return {
        id: trialId(id, start + offset),
        task: task.name,
        task_digest: task.digest,
        repeat,
        seed: task.is_pack ? seed : null,
        ...(row ?? { reward: null, grader_reward: null, failure_category: null, cause: null, ...unknown }),
        status: statusOf(evaluation, row?.status),
        unsigned: plan.imported !== undefined,
      };
    });
  }
}
