// Which trials a round moves. A claim is only a time in `archive_after`: nothing moves unless it is still there at the end.
import { type SQL, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { MINUTE_MS } from "../../../core/accounts/limits.ts";
import type { Env } from "../../platform/env.ts";
import { among } from "../../platform/org.ts";
import { PAGE_TRIALS } from "../evaluations/pages.ts";
import { type EvaluationRow, evaluations } from "../evaluations/tables.ts";
import { ARCHIVE_LIMITS } from "./limits.ts";

/** A claim lasts from this to twice this, by chance, so that an evaluation which keeps failing does not keep the same company. */
const CLAIM_MS = 15 * MINUTE_MS;

export interface Claim {
  evaluation: EvaluationRow;
  /** The round moves its rows up to this index. */
  last: number;
}

interface Candidate {
  id: string;
  org_id: string;
  plan_bytes: number;
  /** Of its rows, if it has any. */
  first: number | null;
  last: number | null;
}

/** A resume or a regrade reads the rows of its whole line until it ends. */
function isFree(now: number): SQL {
  return sql`archive_after is not null and archive_after <= ${now} and not exists (
    select 1 from evaluations as child indexed by evaluations_line
    where child.line_id = coalesce(evaluations.line_id, evaluations.id) and child.status in ('queued', 'running'))`;
}

/** The time before which an evaluation must have finished. */
export async function cutoffAt(env: Env, now: number): Promise<number> {
  const { trialsInD1, databaseBytes, ageMs, crowdedAgeMs } = ARCHIVE_LIMITS;
  const { results, meta } = await drizzle(env.DB).run(sql`select 1 from trials limit 1 offset ${trialsInD1}`);
  return now - (results.length > 0 || meta.size_after > databaseBytes ? crowdedAgeMs : ageMs);
}

/** The last index to move, by id. An evaluation that does not fit is cut where a page ends. */
function choose(candidates: Candidate[]): Map<string, number> {
  const [chosen, orgs] = [new Map<string, number>(), new Set<string>()];
  let [room, planBytes]: [number, number] = [ARCHIVE_LIMITS.roundTrials, 0];
  for (const { id, org_id, plan_bytes, ...rows } of candidates) {
    const [first, last] = [rows.first ?? 0, rows.last ?? -1];
    const end = last - first < room ? last : Math.floor((first + room) / PAGE_TRIALS) * PAGE_TRIALS - 1;
    planBytes += plan_bytes;
    const isFull = planBytes > ARCHIVE_LIMITS.roundPlanBytes || orgs.add(org_id).size > ARCHIVE_LIMITS.roundOrgs;
    if (chosen.size > 0 && (isFull || (end < last && end < first))) break;
    chosen.set(id, end);
    room -= end - first + 1;
  }
  return chosen;
}

/** Oldest first. */
export async function claimRound(env: Env, now: number, cutoff: number): Promise<Claim[]> {
  const db = drizzle(env.DB);
  const chosen = choose(
    await db.all<Candidate>(sql`
      select id, org_id, octet_length(plan) as plan_bytes,
        (select min(idx) from trials where evaluation_id = evaluations.id) as first,
        (select max(idx) from trials where evaluation_id = evaluations.id) as last
      from evaluations indexed by evaluations_unarchived where finished_at <= ${cutoff} and ${isFree(now)}
      order by finished_at limit ${ARCHIVE_LIMITS.roundEvaluations}`),
  );
  if (chosen.size === 0) return [];
  const claimed = await db
    .update(evaluations)
    .set({ archiveAfter: sql`${now + CLAIM_MS} + abs(random() % ${CLAIM_MS})` })
    .where(sql`${among(evaluations.id, [...chosen.keys()])} and ${isFree(now)}`)
    .returning();
  const byId = new Map(claimed.map((evaluation) => [evaluation.id, evaluation]));
  return [...chosen].flatMap(([id, last]) => {
    const evaluation = byId.get(id);
    return evaluation ? { evaluation, last } : [];
  });
}
