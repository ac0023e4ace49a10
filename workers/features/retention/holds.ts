// Whether an archived trial holds a blob, without reading the archives. Evaluations expire in the order in which they
// finished, so a blob needs only the time of its latest holder. Two blobs that share a key are kept longer, never less.
import { createHash } from "node:crypto";
import { and, eq, not, type SQL, sql } from "drizzle-orm";
import { among, type Org } from "../../platform/org.ts";
import { readPages } from "../evaluations/pages.ts";
import { PAGE_PLACE } from "../evaluations/stored.ts";
import { archivedPages, evaluations, expiries, type TrialRow } from "../evaluations/tables.ts";
import { inChunks } from "../evaluations/write.ts";
import { heldBlobs, keptBlobs } from "./tables.ts";

const PAGES_AT_ONCE = 1000;
/** About 10,000 trials' worth. */
const KEYS_AT_ONCE = 50_000;
const FOREVER = Number.MAX_SAFE_INTEGER;

const hashOf = (text: string) => createHash("sha256").update(text).digest();
/** An expired trial holds no artifact, but holds the blob of its signed result until it is released. */
const HELD_AS = { artifact: 0, result: 1 };
/** 49 bits, which SQLite stores in 7 bytes and JavaScript reads exactly. */
const keyOf = (org: Org, digest: string, as: number) => hashOf(`${org.id} ${digest}`).readUIntBE(0, 6) * 2 + as;
const keysOf = (org: Org, digest: string) => Object.values(HELD_AS).map((as) => keyOf(org, digest, as));
const ownerOf = (org: Org) => hashOf(org.id).readInt32BE();

export const resultsOf = (rows: TrialRow[]) => rows.flatMap(({ location }) => location?.blob ?? []);
export const artifactsOf = (rows: TrialRow[]) =>
  rows.flatMap(({ detail }) => detail.artifacts ?? []).map(({ digest }) => digest);

/** For the signed results of expired trials, which stay for good. */
export function keep(org: Org, digests: string[]) {
  return org.db
    .insert(keptBlobs)
    .select(sql`select ${org.id}, value from json_each(${JSON.stringify([...new Set(digests)])}) where true`)
    .onConflictDoNothing();
}

async function hold(org: Org, untilByKey: Map<number, number>): Promise<void> {
  for (const rows of inChunks([...untilByKey].sort(([a], [b]) => a - b))) {
    await org.db
      .insert(heldBlobs)
      .select(sql`select value ->> 0, ${ownerOf(org)}, value ->> 1 from json_each(${rows}) where true`)
      .onConflictDoUpdate({
        target: heldBlobs.key,
        // Another org's times say nothing of this one's.
        set: { until: sql`iif(owner = excluded.owner, max(until, excluded.until), ${FOREVER})` },
      });
  }
}

/** Notes what some of the org's new pages hold. True if that was all of them. */
export async function noteHolds(org: Org): Promise<boolean> {
  const pages = await org.db
    .select({
      ...PAGE_PLACE,
      finishedAt: evaluations.finishedAt,
      releasedTo: sql<number>`iif(${expiries.evaluationId} is null, 0, coalesce(${expiries.nextIndex}, ${FOREVER}))`,
    })
    .from(archivedPages)
    .innerJoin(evaluations, eq(evaluations.id, archivedPages.evaluationId))
    .leftJoin(expiries, eq(expiries.evaluationId, archivedPages.evaluationId))
    .where(org.owns(archivedPages, sql`not is_noted`))
    .limit(PAGES_AT_ONCE);
  const [untilByKey, kept] = [new Map<number, number>(), new Set<string>()];
  const noted: [string, number][] = [];
  for await (const { page, rows } of readPages(org, pages)) {
    const isReleased = ({ index }: TrialRow) => index < page.releasedTo;
    for (const blob of resultsOf(rows.filter(isReleased))) kept.add(blob);
    const holders = rows.filter((row) => !isReleased(row));
    const keys = [
      ...[...new Set(artifactsOf(holders))].map((digest) => keyOf(org, digest, HELD_AS.artifact)),
      ...[...new Set(resultsOf(holders))].map((digest) => keyOf(org, digest, HELD_AS.result)),
    ];
    const until = Math.floor((page.finishedAt ?? 0) / 1000);
    for (const key of keys) untilByKey.set(key, Math.max(untilByKey.get(key) ?? 0, until));
    noted.push([page.evaluationId, page.first]);
    if (untilByKey.size > KEYS_AT_ONCE || kept.size > KEYS_AT_ONCE / 5) break;
  }
  if (noted.length === 0) return true;
  await hold(org, untilByKey);
  const isOne = sql`(evaluation_id, first) in (select value ->> 0, value ->> 1 from json_each(${JSON.stringify(noted)}))`;
  await org.db.batch([keep(org, [...kept]), org.update(archivedPages, { isNoted: true }, isOne)]);
  return noted.length === pages.length && pages.length < PAGES_AT_ONCE;
}

/** Of a row of `held_blobs`. */
function isHeld(org: Org): SQL {
  const unexpired = sql`coalesce(
    (select min(finished_at) / 1000 from evaluations where org_id = ${org.id} and not is_expired), ${FOREVER})`;
  const unreleased = sql`coalesce((
    select min(finished_at) / 1000 from expiries indexed by expiries_unfinished cross join evaluations on id = evaluation_id
    where next_index is not null and expiries.org_id = ${org.id}), ${FOREVER})`;
  return sql`(until >= ${unexpired} or (key % 2 = ${HELD_AS.result} and until >= ${unreleased}))`;
}

function rowsOf(org: Org, digests: string[]): SQL {
  return among(
    heldBlobs.key,
    digests.flatMap((digest) => keysOf(org, digest)),
  );
}

/** Those that a noted page holds. */
export async function heldByArchives(org: Org, digests: string[]): Promise<string[]> {
  const rows = await org.db
    .select({ key: heldBlobs.key })
    .from(heldBlobs)
    .where(and(rowsOf(org, digests), isHeld(org)));
  const held = new Set(rows.map(({ key }) => key));
  return digests.filter((digest) => keysOf(org, digest).some((key) => held.has(key)));
}

/** Drops the rows of those that nothing holds any more. */
export function forgetHolds(org: Org, digests: string[]) {
  return org.db.delete(heldBlobs).where(and(rowsOf(org, digests), eq(heldBlobs.owner, ownerOf(org)), not(isHeld(org))));
}
