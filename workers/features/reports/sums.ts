// Sums over the trials that are in D1, for any number of evaluations in one query. The archiver stores them before it
// moves a trial, so a new kind of sum would have to read archived trials through `selectParts`.
import { type SQL, sql } from "drizzle-orm";
import type { DrizzleD1Database } from "drizzle-orm/d1";
import { EMPTY_TALLY, type TaskTally } from "../../../core/evaluations/statistics.ts";
import { type Failure, type FunnelStage, MOST_STAGES } from "../../../core/reports/report.ts";
import { byMeasure } from "../../../core/statistics/usage.ts";
import { type EvaluationRow, FULL_REWARD, unarchivedTrials as trials } from "../evaluations/tables.ts";
import type { Breakdown } from "./tables.ts";

export type Summed = Pick<EvaluationRow, "id" | "orgId" | "plan">;

/** Each trial with `at`, the place of its evaluation in the list, and the `position` of its task. */
function trialsOf(evaluations: Summed[]): SQL {
  const list = JSON.stringify(evaluations.map(({ id, orgId, plan }) => [id, orgId, plan.repeats]));
  return sql`(with chosen as materialized (
      select key as at, value ->> 0 as id, value ->> 1 as org, value ->> 2 as repeats from json_each(${list}))
    select at, idx / repeats as position, status, reward, failure_category, detail
    from chosen cross join ${trials} on evaluation_id = chosen.id and org_id = chosen.org)`;
}

/** For each evaluation, one for each task. */
export async function sumTallies(db: DrizzleD1Database, evaluations: Summed[]): Promise<TaskTally[][]> {
  const rows = await db
    .select({
      at: sql<number>`at`,
      position: sql<number>`position`,
      scored: sql<number>`sum(status = 'scored')`,
      noVerdict: sql<number>`sum(status = 'no_verdict')`,
      rewardSum: sql<number>`total(reward)`,
      passed: sql<number>`total(reward >= ${FULL_REWARD})`,
      totals: byMeasure((measure) => sql<number | null>`sum(detail ->> ${measure})`),
      known_for: byMeasure((measure) => sql<number>`count(detail ->> ${measure})`),
    })
    .from(trialsOf(evaluations))
    .groupBy(sql`1, 2`);
  const tallies = evaluations.map(({ plan }) => plan.tasks.map(() => EMPTY_TALLY));
  for (const { at, position, totals, known_for, ...counts } of rows) {
    const own = tallies[at] ?? [];
    own[position] = { ...counts, usage: { ...totals, known_for } };
  }
  return tallies;
}

export async function sumBreakdowns(db: DrizzleD1Database, evaluations: Summed[]): Promise<Breakdown[]> {
  const [stages, failures] = await Promise.all([sumStages(db, evaluations), countFailures(db, evaluations)]);
  const breakdowns = evaluations.map((): Breakdown => ({ stages: [], failures: [] }));
  for (const { at, place: _, ...stage } of stages) breakdowns[at]?.stages.push({ ...stage, gate: stage.gate === 1 });
  for (const { at, ...failure } of failures) breakdowns[at]?.failures.push(failure);
  return breakdowns;
}

function countFailures(db: DrizzleD1Database, evaluations: Summed[]) {
  return db.all<Failure & { at: number }>(sql`
    select at, failure_category as category, status, count(*) as trials from ${trialsOf(evaluations)}
    where failure_category is not null group by 1, 2, 3 order by 4 desc, 2, 3`);
}

/** Most repeats of a task report the same stages, so each distinct list is taken apart once. */
function sumStages(db: DrizzleD1Database, evaluations: Summed[]) {
  return db.all<Omit<FunnelStage, "gate"> & Record<"at" | "place" | "gate" | "position", number>>(sql`
    with alike as (
      select at, position, detail -> 'stages' as stages, count(*) as n
      from ${trialsOf(evaluations)} where status = 'scored' group by 1, 2, 3),
    scored as materialized (
      select *, (select min(key) from json_each(stages) where value ->> 'score' < ${FULL_REWARD}) as first_miss from alike)
    select * from (
      select at, position, value ->> 'name' as name, max(value ->> 'gate' is 1) as gate, sum(n) as reported,
        sum(n * (value ->> 'score' >= ${FULL_REWARD})) as passed, sum(n * (first_miss is null or key < first_miss)) as passed_so_far,
        total(n * (value ->> 'score')) / sum(n) as mean_score,
        row_number() over (partition by at order by position, total(n * key) / sum(n), value ->> 'name') as place
      from scored, json_each(stages) group by 1, 2, 3)
    where place <= ${MOST_STAGES + 1} order by at, place`);
}
