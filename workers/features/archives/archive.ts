// Moves the trials of finished evaluations to R2, a round at a time. A round writes to R2, and then changes D1 in one
// transaction. If it stops before that, it has left an object that nothing names, and its claims run out.
import { getTableColumns, type SQL, sql } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import pMap from "p-map";
import type { Env } from "../../platform/env.ts";
import { logError } from "../../platform/log.ts";
import { among, Org } from "../../platform/org.ts";
import { packPlan } from "../evaluations/packed.ts";
import { PAGE_TRIALS, type RawTrial, writePages } from "../evaluations/pages.ts";
import { archivedTo, toOutline } from "../evaluations/stored.ts";
import {
  archivedPages,
  evaluations,
  unarchivedTallies as tallies,
  unarchivedTrials as trials,
} from "../evaluations/tables.ts";
import { storeSums } from "../reports/tallies.ts";
import { type Claim, claimRound, cutoffAt } from "./claim.ts";
import { ARCHIVE_LIMITS } from "./limits.ts";

const WRITES_AT_ONCE = 3;

type Row = RawTrial & { size: number; durationMs: number | null };

export async function archiveTrials(env: Env, now: number): Promise<void> {
  for (let round = 0; round < ARCHIVE_LIMITS.rounds; round++) {
    const claims = await claimRound(env, now, await cutoffAt(env, now));
    if (claims.length === 0) return;
    await archiveRound(env, claims).catch((error: unknown) =>
      logError("Trials were not archived, and will be tried again.", error, {
        evaluations: claims.map(({ evaluation }) => evaluation.id).join(),
      }),
    );
  }
}

async function archiveRound(env: Env, claimed: Claim[]): Promise<void> {
  const db = drizzle(env.DB);
  const claims = await cutToFit(db, claimed);
  const taken = claims.filter(({ last }) => last >= 0);
  await storeSums(
    env,
    taken.map(({ evaluation }) => evaluation),
  );
  const byOrg = Map.groupBy(await readRows(db, taken), ({ orgId }) => orgId);
  const pages = await pMap(byOrg, ([orgId, rows]) => writeRows(new Org(env, orgId), rows), {
    concurrency: WRITES_AT_ONCE,
  });
  await commit(db, claims, pages.flat());
}

const listOf = (claims: Claim[]) =>
  JSON.stringify(claims.map(({ evaluation, last }) => [evaluation.id, last, evaluation.archiveAfter]));

/** The claimed rows, but for copies of those that are archived already. */
function rowsOf(claims: Claim[]): SQL {
  return sql`json_each(${listOf(claims)}) as claim cross join ${trials} on ${trials.evaluationId} = claim.value ->> 0
    and ${trials.index} > ${archivedTo(sql`claim.value ->> 0`)} and ${trials.index} <= claim.value ->> 1`;
}

/** The first row always fits. */
async function cutToFit(db: DrizzleD1Database, claims: Claim[]): Promise<Claim[]> {
  const [cut] = await db.all<{ at: number; idx: number }>(sql`
    select at, idx from (
      select at, idx, sum(size) over (order by at, idx) - size as before
      from (select claim.key as at, idx, octet_length(detail) + coalesce(octet_length(countersignature), 0) as size
        from ${rowsOf(claims)}))
    where before > ${ARCHIVE_LIMITS.roundBytes} order by at, idx limit 1`);
  if (!cut) return claims;
  return claims.map((claim, at) => (at < cut.at ? claim : { ...claim, last: at === cut.at ? cut.idx - 1 : -1 }));
}

function readRows(db: DrizzleD1Database, claims: Claim[]): Promise<Row[]> {
  const columns = Object.entries(getTableColumns(trials)).map(
    ([key, column]) => sql`${column} as ${sql.identifier(key)}`,
  );
  return db.all<Row>(sql`select ${sql.join(columns, sql`, `)}, octet_length(detail) as size,
    detail ->> 'duration_ms' as durationMs from ${rowsOf(claims)}`);
}

/** Returns their rows of `archived_pages`. */
async function writeRows(org: Org, all: Row[]): Promise<unknown[][]> {
  const groups = Map.groupBy(
    all.toSorted((a, b) => a.index - b.index),
    ({ evaluationId, index }) => `${evaluationId} ${Math.floor(index / PAGE_TRIALS)}`,
  );
  const pages = [...groups.keys()].sort().flatMap((key) => {
    const rows = groups.get(key) ?? [];
    const [first, last] = [rows[0], rows.at(-1)];
    return first && last ? { evaluationId: first.evaluationId, first: first.index, last: last.index, rows } : [];
  });
  return (await writePages(org, pages)).map(({ evaluationId, first, last, digest, offset, length, rows }) => {
    const outline = JSON.stringify(rows.map((row) => toOutline(first, row)));
    return [org.id, evaluationId, first, last, digest, offset, length, outline];
  });
}

/** What an evaluation keeps for each task, in the form that it takes once its last trial has moved. */
async function compactForms(db: DrizzleD1Database, claims: Claim[]): Promise<string> {
  const ids = claims.map(({ evaluation }) => evaluation.id);
  const rows = await db.select().from(tallies).where(among(tallies.evaluationId, ids));
  const counted = Map.groupBy(rows, ({ evaluationId }) => evaluationId);
  return JSON.stringify(
    claims.map(({ evaluation: { id, plan } }) => {
      const own = (counted.get(id) ?? []).map((row) => [row.position, row.scored, row.noVerdict, row.rewardSum]);
      return [id, packPlan(plan), JSON.stringify(own)];
    }),
  );
}

async function commit(db: DrizzleD1Database, claims: Claim[], pages: unknown[][]): Promise<void> {
  const held = sql`(select evaluations.id, value ->> 1 as last from json_each(${listOf(claims)})
    cross join evaluations on evaluations.id = value ->> 0 and archive_after = value ->> 2) as held`;
  const isEmpty = (id: SQL) => sql`not exists (select 1 from ${trials} where evaluation_id = ${id})`;
  const emptied = sql`(select id from ${held} where ${isEmpty(sql`held.id`)})`;
  await db.batch([
    db.insert(archivedPages).select(
      sql`select value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, value ->> 5, value ->> 6, false, value ->> 7
        from json_each(${JSON.stringify(pages)}) where value ->> 1 in (select id from ${held})`,
    ),
    db
      .delete(trials)
      .where(
        sql`rowid in (select moved.rowid from ${held} cross join ${trials} as moved on evaluation_id = held.id and idx <= held.last)`,
      ),
    db.delete(tallies).where(sql`${tallies.evaluationId} in ${emptied}`),
    db
      .update(evaluations)
      .set({
        plan: sql`compact.value ->> 1`,
        planBytes: sql`coalesce(plan_bytes, octet_length(plan))`,
        archivedTallies: sql`coalesce(archived_tallies, compact.value ->> 2)`,
      })
      .from(sql`json_each(${await compactForms(db, claims)}) as compact`)
      .where(sql`${evaluations.id} = compact.value ->> 0 and compact.value ->> 0 in ${emptied}`),
    db
      .update(evaluations)
      .set({ archiveAfter: sql`iif(${isEmpty(sql`evaluations.id`)}, null, 0)` })
      .where(sql`${evaluations.id} in (select id from ${held})`),
  ]);
}
