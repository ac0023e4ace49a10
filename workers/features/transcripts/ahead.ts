// A large evaluation is read soon after it ends, so that its first search need not wait for that.
import { eq, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { Problem } from "../../../core/problems.ts";
import type { Env } from "../../platform/env.ts";
import { Org } from "../../platform/org.ts";
import { findEvaluation } from "../evaluations/read.ts";
import { unarchivedTallies as tallies } from "../evaluations/tables.ts";
import { catchUp } from "./read.ts";
import { unreadEvaluations } from "./tables.ts";

/** Fewer are read in about a second. */
const LARGE_TRIALS = 500;

export function noteIfLarge(org: Org, evaluationId: string) {
  return org.db
    .insert(unreadEvaluations)
    .select(
      sql`select ${org.id}, ${evaluationId} where ${LARGE_TRIALS} <= (select total(${tallies.scored} + ${tallies.noVerdict})
        from ${tallies} where ${org.owns(tallies, eq(tallies.evaluationId, evaluationId))})`,
    )
    .onConflictDoNothing();
}

export async function readAhead(env: Env): Promise<void> {
  // By chance, so that one which keeps failing holds up no other.
  const next = await drizzle(env.DB).select().from(unreadEvaluations).orderBy(sql`random()`).limit(1).get();
  if (!next) return;
  const org = new Org(env, next.orgId);
  try {
    const { coverage } = await catchUp(org, await findEvaluation(org, next.evaluationId));
    if (coverage.unread_trials > 0) return;
  } catch (error) {
    if (!(error instanceof Problem && error.code === "gone")) throw error;
  }
  await org.delete(unreadEvaluations, eq(unreadEvaluations.evaluationId, next.evaluationId));
}
