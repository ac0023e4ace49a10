import { eq, type SQL, sql } from "drizzle-orm";
import type { Plan } from "../../../core/evaluations/plan.ts";
import { MiB } from "../../../core/limits.ts";
import type { Org } from "../../platform/org.ts";
import { isActive } from "./read.ts";
import { archivedTo } from "./stored.ts";
import {
  type EvaluationRow,
  evaluations,
  hasEnded,
  type TrialRow,
  unarchivedTallies as tallies,
  unarchivedTrials as trials,
} from "./tables.ts";

export type TrialChange = Pick<TrialRow, "index" | "version" | "status" | "detail"> &
  Partial<Pick<TrialRow, "reward" | "failureCategory" | "carriedFrom" | "location" | "countersignature">>;

/** Rows travel as one JSON parameter, which must stay under D1's 2 MB. */
export function* inChunks(rows: object[]): Generator<string> {
  let chunk: string[] = [];
  let size = 0;
  for (const text of rows.map((row) => JSON.stringify(row))) {
    if (size + text.length > MiB / 2 && chunk.length > 0) {
      yield `[${chunk.join(",")}]`;
      [chunk, size] = [[], 0];
    }
    chunk.push(text);
    size += text.length;
  }
  if (chunk.length > 0) yield `[${chunk.join(",")}]`;
}

const REPLACED = [
  "version",
  "status",
  "reward",
  "failureCategory",
  "carriedFrom",
  "detail",
  "location",
  "countersignature",
] as const;

export const REPLACE_TRIAL = {
  target: [trials.evaluationId, trials.index],
  set: Object.fromEntries(
    REPLACED.map((key): [string, SQL] => [key, sql`excluded.${sql.identifier(trials[key].name)}`]),
  ),
};

/** An import, or the events that end an evaluation, may come again after that, and must then change nothing. */
export function isUnarchived(evaluationId: string): SQL {
  return sql`${archivedTo(evaluationId)} < 0`;
}

function insertTrials(org: Org, evaluationId: string, rows: string, condition: SQL) {
  return org.db.insert(trials).select(
    sql`select ${org.id}, ${evaluationId}, value ->> 'index', value ->> 'version', value ->> 'status', value ->> 'reward',
      value ->> 'failureCategory', value ->> 'carriedFrom', value ->> 'detail', value ->> 'location', value ->> 'countersignature'
    from json_each(${rows}) where ${condition}`,
  );
}

export function upsertTrials(org: Org, evaluationId: string, changes: TrialChange[]) {
  return [...inChunks(changes)].map((rows) =>
    insertTrials(org, evaluationId, rows, isUnarchived(evaluationId)).onConflictDoUpdate({
      ...REPLACE_TRIAL,
      setWhere: sql`excluded.version > ${trials.version}`,
    }),
  );
}

/** `rows` is a JSON list of archived rows. */
export function copyBack(org: Org, evaluationId: string, rows: string) {
  return insertTrials(org, evaluationId, rows, sql`true`).onConflictDoUpdate(REPLACE_TRIAL);
}

/** Must come before their rows are written: a trial whose row has already ended is a repeat, and is not counted twice. */
export function countEnded(org: Org, evaluationId: string, { repeats }: Plan, ended: TrialChange[]) {
  const rows = JSON.stringify(ended.map(({ index, status, reward }) => [index, status, reward]));
  return org.db
    .insert(tallies)
    .select(
      sql`select ${org.id}, ${evaluationId}, cast((value ->> 0) / ${repeats} as integer), sum(value ->> 1 = 'scored'),
        sum(value ->> 1 = 'no_verdict'), total(value ->> 2)
      from json_each(${rows}) where ${isUnarchived(evaluationId)} and not exists (
        select 1 from ${trials} where ${trials.evaluationId} = ${evaluationId} and ${trials.index} = value ->> 0 and +(${hasEnded}))
      group by 3`,
    )
    .onConflictDoUpdate({
      target: [tallies.evaluationId, tallies.position],
      set: {
        scored: sql`scored + excluded.scored`,
        noVerdict: sql`no_verdict + excluded.no_verdict`,
        rewardSum: sql`reward_sum + excluded.reward_sum`,
      },
    });
}

/** Counts every trial afresh. The sums then do not depend on the order in which results arrived. */
export function recount(org: Org, evaluationId: string, { repeats, tasks }: Plan) {
  return org.db
    .insert(tallies)
    .select(
      sql`select ${org.id}, ${evaluationId}, task.value, sum(${trials.status} = 'scored'), sum(${trials.status} = 'no_verdict'),
        total(${trials.reward})
      from json_each(${JSON.stringify([...tasks.keys()])}) as task cross join ${trials}
      where ${trials.evaluationId} = ${evaluationId} and ${isUnarchived(evaluationId)}
        and ${trials.index} >= task.value * ${repeats} and ${trials.index} < (task.value + 1) * ${repeats}
      group by task.value`,
    )
    .onConflictDoUpdate({
      target: [tallies.evaluationId, tallies.position],
      set: { scored: sql`excluded.scored`, noVerdict: sql`excluded.no_verdict`, rewardSum: sql`excluded.reward_sum` },
    });
}

/** A finished evaluation never changes again. */
export function advance(org: Org, id: string, change: Pick<EvaluationRow, "status" | "finishedAt" | "cancelReason">) {
  return org.update(evaluations, change, eq(evaluations.id, id), isActive);
}
