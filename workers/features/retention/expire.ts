import { type SQL, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { DAY_MS, MINUTE_MS } from "../../../core/accounts/limits.ts";
import { removePartsBefore } from "../../platform/blobs.ts";
import type { Env } from "../../platform/env.ts";
import { logError } from "../../platform/log.ts";
import { among, Org } from "../../platform/org.ts";
import { evaluations, expiries } from "../evaluations/tables.ts";
import { UNJOINED_MS } from "./chunks.ts";
import { retentionCap } from "./expiries.ts";
import { noteHolds } from "./holds.ts";
import { releaseTrials } from "./release.ts";
import { sweepBlobs } from "./sweep.ts";

const MARKED_AT_ONCE = 1000;
const PAGES_A_MINUTE = 5;
const ORGS_NOTED_A_MINUTE = 5;
/** Past this many, no more are released until the sweep has caught up, since their rows would fill D1. */
const OVERDUE_BLOBS = 10_000;

/** Marks old evaluations, has their trials let go of their blobs, and deletes those that nothing else holds. */
export async function expireArtifacts(env: Env, now: number): Promise<void> {
  await markExpired(env, now);
  // A local daemon may never be up on the hour.
  if (env.LOCAL === "true" || Math.floor(now / MINUTE_MS) % 60 === 0)
    await removePartsBefore(env.BLOBS, now - UNJOINED_MS);
  await noteNewPages(env);
  await releaseOldest(env, now);
  await sweepBlobs(env, now);
}

/** Of a row of `orgs`. Null if it keeps artifacts for good. */
function retentionDays(env: Env): SQL {
  const cap = retentionCap(env);
  return sql`min(coalesce(orgs.retention_days, ${cap}), coalesce(${cap}, orgs.retention_days))`;
}

/** A regrade that is under way still reads its parent's artifacts, so the parent waits. */
async function markExpired(env: Env, now: number): Promise<void> {
  const [db, days] = [drizzle(env.DB), retentionDays(env)];
  const old = sql`(select old.id, old.org_id
    from orgs cross join evaluations old indexed by evaluations_unexpired on old.org_id = orgs.id
    where ${days} is not null and not is_expired and old.finished_at <= ${now} - ${days} * ${DAY_MS}
      and not exists (select 1 from evaluations child indexed by evaluations_parent
        where child.parent_id = old.id and child.status in ('queued', 'running'))
    order by orgs.id, old.finished_at limit ${MARKED_AT_ONCE})`;
  await db.batch([
    db.insert(expiries).select(sql`select id, org_id, ${now}, 0 from ${old} where true`).onConflictDoNothing(),
    db
      .update(evaluations)
      .set({ isExpired: true })
      .where(sql`id in (select id from ${old}) and id in (select evaluation_id from expiries)`),
  ]);
}

/** Ahead of the sweep, which deletes nothing of an org's until all its pages are noted. */
async function noteNewPages(env: Env): Promise<void> {
  // By chance, so that one which keeps failing holds up no other.
  const behind = await drizzle(env.DB).all<{
    id: string;
  }>(sql`select id from orgs where ${retentionDays(env)} is not null
    and exists (select 1 from archived_pages where org_id = orgs.id and not is_noted)
    order by random() limit ${ORGS_NOTED_A_MINUTE}`);
  for (const { id } of behind) {
    await noteHolds(new Org(env, id)).catch((error: unknown) =>
      logError("Archived trials were not noted.", error, { org: id }),
    );
  }
}

/** An org's oldest first, since no blob that it or a later one holds is deleted before it is released. */
async function releaseOldest(env: Env, now: number): Promise<void> {
  const db = drizzle(env.DB);
  const [isBehind] = await db.all(
    sql`select 1 from released_blobs where due_at <= ${now} limit 1 offset ${OVERDUE_BLOBS}`,
  );
  if (isBehind) return;
  const failed: string[] = [];
  for (let page = 0; page < PAGES_A_MINUTE; page++) {
    // With `min`, SQLite takes the other columns from the row that has the least.
    const [next] = await db.all<{ org: string; evaluation: string; first: number }>(sql`
      select expiries.org_id as org, id as evaluation, next_index as first, min(finished_at)
      from expiries indexed by expiries_unfinished cross join evaluations on id = evaluation_id
      where next_index is not null and archive_after is null and not ${among(sql`id`, failed)}
      group by 1 order by random() limit 1`);
    if (!next) return;
    const { org, evaluation, first } = next;
    await releaseTrials(new Org(env, org), evaluation, first, now).catch((error: unknown) => {
      failed.push(evaluation);
      logError("An evaluation's artifacts were not released.", error, { org, evaluation });
    });
  }
}
