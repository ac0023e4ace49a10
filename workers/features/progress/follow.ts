import { and, sql } from "drizzle-orm";
import { isFinished, trialId } from "../../../core/evaluations/evaluation.ts";
import { cellOf } from "../../../core/evaluations/plan.ts";
import type { Activity, ProgressEvent } from "../../../core/evaluations/progress.ts";
import type { Org } from "../../platform/org.ts";
import { queueOf } from "../../platform/queue/object.ts";
import { findEvaluation, readTallies, toEvaluation } from "../evaluations/read.ts";
import { outline, outlinesOf, selectTrials } from "../evaluations/stored.ts";
import { type EvaluationRow, hasEnded } from "../evaluations/tables.ts";
import { toTrial } from "../evaluations/trials.ts";

/** Up to six queries each, and D1 allows an invocation 1,000. The caller dials again, and its key is checked again. */
const ROUNDS = 120;
const TRIALS_AT_ONCE = 200;
/** Archived trials have no index by the order in which they ended, so that is worked out for many rounds at once. */
const LISTED_AT_ONCE = 40 * TRIALS_AT_ONCE;

async function endedAfter(org: Org, id: string, version: number, index: number): Promise<number[]> {
  const rows = await org.db
    .select({ version: outline.version, index: outline.index })
    .from(outlinesOf(org, id))
    .where(and(hasEnded, sql`(${outline.version}, ${outline.index}) > (${version}, ${index})`))
    .orderBy(outline.version, outline.index)
    .limit(LISTED_AT_ONCE);
  return rows.map((row) => row.index);
}

/** `cursor` is the id of the last trial event that the caller has. */
export async function* followEvaluation(
  org: Org,
  id: string,
  cursor = "-1.0",
): AsyncGenerator<(ProgressEvent & { id?: string }) | null> {
  let [version = -1, index = 0] = cursor.split(".").map(Number);
  let shown = "";
  let listed: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    // The row is read first: once it says that the evaluation has finished, its trials are all there.
    const row = await findEvaluation(org, id);
    const evaluation = toEvaluation(row, await readTallies(org, [id]));
    if (listed.length < TRIALS_AT_ONCE) listed = await endedAfter(org, id, version, index);
    const ended = listed.length === 0 ? [] : await selectTrials(org, id, listed.splice(0, TRIALS_AT_ONCE));
    for (const trial of ended.sort((a, b) => a.version - b.version || a.index - b.index)) {
      ({ version, index } = trial);
      yield { type: "trial", id: `${version}.${index}`, data: toTrial(row, index, trial) };
    }
    if (ended.length === TRIALS_AT_ONCE) continue;
    const state = JSON.stringify([evaluation.status, evaluation.summary]);
    yield state === shown ? null : { type: "progress", data: evaluation };
    shown = state;
    if (isFinished(evaluation)) return;
    await scheduler.wait(Math.min(100 + round * 50, 1000));
  }
}

export async function readActivity(org: Org, row: EvaluationRow): Promise<Activity[]> {
  const lines = isFinished(row) ? [] : await queueOf(org, row.plan.pool).activity(row.id);
  return lines.map(({ index, line }) => ({
    trial_id: trialId(row.id, index),
    task: cellOf(row.plan, index).task.name,
    line,
  }));
}
