import { lte, type SQL, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { DAY_MS } from "../../../core/accounts/limits.ts";
import type { Env } from "../../platform/env.ts";
import { among, Org } from "../../platform/org.ts";
import { namesChunk, sweepChunk } from "./chunks.ts";
import { forgetHolds, heldByArchives, noteHolds } from "./holds.ts";
import { releasedBlobs } from "./tables.ts";

const BLOBS_A_MINUTE = 300;
/** An attempt uploads its artifacts before any row names them. */
const FRESH_MS = DAY_MS;
/** More would take one query too long to look through. The archiver soon brings them under it. */
const UNARCHIVED_TRIALS = 500_000;

/** Blobs are named by their content, so the one that an expired trial let go of may be another's too. */
export async function sweepBlobs(env: Env, now: number): Promise<void> {
  const due = await drizzle(env.DB)
    .select()
    .from(releasedBlobs)
    .where(lte(releasedBlobs.dueAt, now))
    .orderBy(releasedBlobs.dueAt)
    .limit(BLOBS_A_MINUTE);
  for (const [orgId, rows] of Map.groupBy(due, (row) => row.orgId)) {
    const digests = rows.map(({ digest }) => digest);
    await sweepOrg(new Org(env, orgId), digests, now);
  }
}

async function sweepOrg(org: Org, names: string[], now: number): Promise<void> {
  const rowsOf = (some: string[]) => org.owns(releasedBlobs, among(releasedBlobs.digest, some));
  // Put off first: those still held wait for another day, and so does an org whose sweep fails.
  await org.db
    .update(releasedBlobs)
    .set({ dueAt: now + DAY_MS })
    .where(rowsOf(names));
  const blobs = names.filter((name) => !namesChunk(name));
  const done = blobs.length > 0 ? await removeUnheld(org, blobs, now) : [];
  for (const name of names.filter(namesChunk)) if (await sweepChunk(org, name, now)) done.push(name);
  await org.db.delete(releasedBlobs).where(rowsOf(done));
}

/** Returns those that need no other look. */
async function removeUnheld(org: Org, digests: string[], now: number): Promise<string[]> {
  const [tooMany] = await org.db.all(sql`select 1 from trials limit 1 offset ${UNARCHIVED_TRIALS}`);
  if (tooMany) return [];
  const holding = async (query: SQL) => {
    const rows = await org.db.all<{ digest: string }>(
      sql`select distinct digest from (${query}) where ${among(sql`digest`, digests)}`,
    );
    return new Set(rows.map(({ digest }) => digest));
  };
  // In the order in which a trial moves, so that one which moves meanwhile is still seen.
  const unarchived = sql`evaluations e indexed by evaluations_unarchived cross join trials t on t.evaluation_id = e.id`;
  const isOurs = sql`e.archive_after is not null and e.org_id = ${org.id}`;
  const held = await holding(sql`select location ->> 'blob' as digest from ${unarchived} where ${isOurs}
    union all select artifact.value ->> 'digest' from ${unarchived}, json_each(t.detail, '$.artifacts') artifact
      where ${isOurs} and not e.is_expired`);
  if (!(await noteHolds(org))) return [];
  for (const digest of await heldByArchives(org, digests)) held.add(digest);
  const kept = await holding(sql`select digest from kept_blobs where org_id = ${org.id}
    union all select archive from task_versions where org_id = ${org.id}`);
  const removed: string[] = [];
  for (const digest of digests.filter((each) => !kept.has(each) && !held.has(each))) {
    if (((await org.blobs.writtenAt(digest)) ?? 0) > now - FRESH_MS) continue;
    // One at a time, so that no upload of the same bytes gets long to slip in between.
    await org.blobs.remove(digest);
    removed.push(digest);
  }
  const done = [...removed, ...kept];
  await forgetHolds(org, done);
  return done;
}
