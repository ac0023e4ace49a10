// The server calls no model. It hands a judge its briefs, and holds each answer against the trial's own transcript.
import { and, sql } from "drizzle-orm";
import { parseTrialId } from "../../../core/evaluations/evaluation.ts";
import type { AddJudgements, Brief, Finding, JudgementsAdded } from "../../../core/findings/finding.ts";
import { briefOf, judgedFindings } from "../../../core/findings/judged.ts";
import type { Page, PageQuery } from "../../../core/pages.ts";
import { Problem } from "../../../core/problems.ts";
import type { Org } from "../../platform/org.ts";
import { findEvaluation, requireArtifacts } from "../evaluations/read.ts";
import { outline, outlinesOf } from "../evaluations/stored.ts";
import { hasEnded } from "../evaluations/tables.ts";
import { startOf } from "../evaluations/trials.ts";
import { agentNameOf, loadTrials } from "./load.ts";
import { insertFindings } from "./read.ts";
import { findings } from "./tables.ts";

/**
 * Of the trials that this model has not judged: each task's first repeat, then each one's second, so that a budget which
 * runs out has covered the tasks evenly.
 */
export async function listBriefs(org: Org, id: string, query: PageQuery & { model: string }): Promise<Page<Brief>> {
  const evaluation = await findEvaluation(org, id);
  await requireArtifacts(org, id);
  const { repeats, tasks } = evaluation.plan;
  if (agentNameOf(evaluation) === "oracle")
    throw new Problem("invalid_request", `${id} ran the oracle, and a judge would be sent the tasks' solutions.`);
  const turn = sql<number>`${outline.index} % ${repeats} * ${tasks.length} + cast(${outline.index} / ${repeats} as integer)`;
  const isUnjudged = sql`not exists (select 1 from ${findings} where ${findings.evaluationId} = ${id}
    and ${findings.index} = ${outline.index} and ${findings.judge} = ${query.model})`;
  const rows = await org.db
    .select({ index: outline.index, turn })
    .from(outlinesOf(org, id))
    .where(and(hasEnded, sql`${turn} >= ${startOf(query.cursor)}`, isUnjudged))
    .orderBy(turn)
    .limit(query.limit + 1);
  const items: Brief[] = [];
  let taken = 0;
  for await (const batch of loadTrials(
    org,
    evaluation,
    rows.slice(0, query.limit).map(({ index }) => index),
  )) {
    taken += batch.length;
    // With no step, there is nothing that a judge could cite.
    for (const each of batch)
      if (each.transcript.steps.length > 0) items.push({ trial_id: each.trial.id, text: briefOf(each) });
  }
  return { items, next_cursor: rows[taken]?.turn.toString() ?? null };
}

export async function addJudgements(
  org: Org,
  id: string,
  { model, judgements }: AddJudgements,
): Promise<JudgementsAdded> {
  const evaluation = await findEvaluation(org, id);
  await requireArtifacts(org, id);
  const claims = new Map(judgements.map(({ trial_id, findings }) => [trial_id, findings]));
  const indexes = [...claims.keys()].flatMap((each) => parseTrialId(each)?.index ?? []);
  const rows: [number, Finding[]][] = [];
  let dropped_findings = 0;
  for await (const batch of loadTrials(org, evaluation, indexes, Infinity)) {
    for (const each of batch) {
      const claimed = claims.get(each.trial.id);
      if (!claimed) continue;
      const found = judgedFindings(each, model, claimed);
      rows.push([each.trial.index, found]);
      dropped_findings += claimed.length - found.length;
      claims.delete(each.trial.id);
    }
  }
  const [stray] = claims.keys();
  if (stray !== undefined)
    throw new Problem("not_found", `${id} has no trial ${stray} that has ended.`, ["judgements"]);
  const added = await insertFindings(org, id, model, rows).returning({ index: findings.index });
  return { added: added.length, dropped_findings };
}
