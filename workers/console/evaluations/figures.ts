// Passes, usage and stages are summed over every trial, and are stored only once an evaluation ends. So a large one that
// still runs is first drawn without them, and the page's own refresh brings them.
import { isFinished } from "../../../core/evaluations/evaluation.ts";
import { EMPTY_TALLY } from "../../../core/evaluations/statistics.ts";
import { buildReport, type Report } from "../../../core/reports/report.ts";
import { readTallies, toEvaluation } from "../../features/evaluations/read.ts";
import type { EvaluationRow } from "../../features/evaluations/tables.ts";
import { readReport } from "../../features/reports/read.ts";
import type { PageContext } from "../page/pages.ts";

const SUMMED_AT_ONCE = 1000;

/** Unless `isSummed`, only its counts of trials and its mean rewards hold. */
export type Figures = Report & { isSummed: boolean };

export async function readFigures(c: PageContext, row: EvaluationRow & { project: string }): Promise<Figures> {
  const { org } = c.var;
  if (!isFinished(row) && c.req.header("sec-fetch-dest") === "document" && c.req.query("sums") === undefined) {
    const counted = await readTallies(org, [row.id]);
    const evaluation = toEvaluation(row, counted);
    if (evaluation.summary.scored + evaluation.summary.no_verdict > SUMMED_AT_ONCE) {
      const tallies = evaluation.tasks.map((_, at) => ({ ...EMPTY_TALLY, ...counted.get(`${row.id}/${at}`) }));
      return { ...buildReport(evaluation, tallies, [], []), isSummed: false };
    }
  }
  return { ...(await readReport(org, row)), isSummed: true };
}
