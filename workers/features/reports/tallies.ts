import { eq, type SQL, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { utf8 } from "../../../core/encoding/bytes.ts";
import { isFinished } from "../../../core/evaluations/evaluation.ts";
import { plannedTrials } from "../../../core/evaluations/plan.ts";
import type { TaskTally } from "../../../core/evaluations/statistics.ts";
import { MiB } from "../../../core/limits.ts";
import type { Env } from "../../platform/env.ts";
import { among, Org } from "../../platform/org.ts";
import { pack } from "../evaluations/packed.ts";
import { findEvaluation } from "../evaluations/read.ts";
import { type EvaluationRow, evaluations } from "../evaluations/tables.ts";
import { inChunks } from "../evaluations/write.ts";
import { type Summed, sumBreakdowns, sumTallies } from "./sums.ts";
import { type Breakdown, finalBreakdowns, finalTallies } from "./tables.ts";

/** A row of D1 is at most 2 MB. */
const BREAKDOWN_BYTES = MiB;
/** Fewer are summed in a few milliseconds. */
const LARGE_TRIALS = 500;

/** One for each task, by position. */
export async function readTaskTallies(org: Org, evaluation: EvaluationRow): Promise<TaskTally[]> {
  if (!isFinished(evaluation)) return (await sumTallies(org.db, [evaluation])).flat();
  const read = async () => (await readFinalTallies(org, [evaluation.id])).get(evaluation.id);
  return storedOnce(read, () => storeTallies(org.env, [evaluation]));
}

/** Of those evaluations whose tallies have been summed. */
export async function readFinalTallies(org: Org, ids: string[]): Promise<Map<string, TaskTally[]>> {
  const rows = await org.db
    .select({ id: finalTallies.evaluationId, tasks: finalTallies.tasks })
    .from(finalTallies)
    .where(org.owns(finalTallies, among(finalTallies.evaluationId, ids)));
  return new Map(rows.map(({ id, tasks }) => [id, tasks]));
}

export async function readBreakdown(org: Org, evaluation: EvaluationRow): Promise<Breakdown> {
  if (!isFinished(evaluation)) return (await sumBreakdowns(org.db, [evaluation]))[0] ?? { stages: [], failures: [] };
  const read = () => org.select(finalBreakdowns, eq(finalBreakdowns.evaluationId, evaluation.id)).get();
  const { breakdown } = await storedOnce(read, () => storeBreakdowns(org.env, [evaluation]));
  return "digest" in breakdown ? (await org.archives.get(breakdown.digest)).json<Breakdown>() : breakdown;
}

/** What was just summed is not returned, since an archiver may have stored its own sum and moved trials meanwhile. */
async function storedOnce<Sum>(read: () => Promise<Sum | undefined>, store: () => Promise<void>): Promise<Sum> {
  const stored = (await read()) ?? (await store().then(read));
  if (stored === undefined) throw new Error("A sum that was just stored is not there.");
  return stored;
}

/** Of finished evaluations, before any of their trials is archived. */
export async function storeSums(env: Env, finished: Summed[]): Promise<void> {
  const has = (table: typeof finalTallies | typeof finalBreakdowns): SQL<number> =>
    sql`exists (select 1 from ${table} where evaluation_id = evaluations.id)`;
  const rows = await drizzle(env.DB)
    .select({ id: evaluations.id, tallies: has(finalTallies), breakdown: has(finalBreakdowns) })
    .from(evaluations)
    .where(
      among(
        evaluations.id,
        finished.map(({ id }) => id),
      ),
    );
  const lacking = (key: "tallies" | "breakdown") =>
    finished.filter(({ id }) => rows.some((row) => row.id === id && !row[key]));
  await storeTallies(env, lacking("tallies"));
  await storeBreakdowns(env, lacking("breakdown"));
}

/** So that the first look at a large evaluation need not wait for its sums. */
export async function sumIfLarge(org: Org, id: string): Promise<void> {
  const evaluation = await findEvaluation(org, id);
  if (plannedTrials(evaluation.plan) >= LARGE_TRIALS) await storeSums(org.env, [evaluation]);
}

async function storeTallies(env: Env, finished: Summed[]): Promise<void> {
  if (finished.length > 0)
    await insert(env, finalTallies, finished, (await sumTallies(drizzle(env.DB), finished)).map(pack));
}

async function storeBreakdowns(env: Env, finished: Summed[]): Promise<void> {
  if (finished.length === 0) return;
  const breakdowns = await sumBreakdowns(drizzle(env.DB), finished);
  const texts = breakdowns.map(pack);
  for (const [at, { orgId }] of finished.entries()) {
    if ((texts[at]?.length ?? 0) <= BREAKDOWN_BYTES) continue;
    texts[at] = pack({ digest: await new Org(env, orgId).archives.add(utf8(JSON.stringify(breakdowns[at]))) });
  }
  await insert(env, finalBreakdowns, finished, texts);
}

async function insert(
  env: Env,
  table: typeof finalTallies | typeof finalBreakdowns,
  owners: Summed[],
  texts: string[],
) {
  for (const rows of inChunks(owners.map(({ orgId, id }, at) => [orgId, id, texts[at]]))) {
    await drizzle(env.DB)
      .insert(table)
      .select(sql`select value ->> 0, value ->> 1, value ->> 2 from json_each(${rows}) where true`)
      .onConflictDoNothing();
  }
}
