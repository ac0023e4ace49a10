// A run and its resumes and regrades form one line. Each continues the one that was current, and takes its place.
import { eq, sql } from "drizzle-orm";
import { isFinished } from "../../../core/evaluations/evaluation.ts";
import { LIMITS } from "../../../core/limits.ts";
import { Problem } from "../../../core/problems.ts";
import type { Org } from "../../platform/org.ts";
import { findEvaluation } from "./read.ts";
import { type Draft, evaluations, isInLine, lineIdOf } from "./tables.ts";

/** Oldest first. */
export function readLine(org: Org, memberId: string) {
  const { id, kind, parentId, status, supersededBy } = evaluations;
  return org.db
    .select({ id, kind, parentId, status, supersededBy })
    .from(evaluations)
    .where(org.owns(evaluations, isInLine(lineIdOf(memberId))))
    .orderBy(id);
}

/** The current evaluation of the line, whichever of them is named. */
export async function findParent(org: Org, memberId: string): ReturnType<typeof findEvaluation> {
  const line = await readLine(org, memberId);
  const running = line.find((member) => !isFinished(member));
  if (running) throw new Problem("not_finished", `${running.id} is still running. Wait for it, or cancel it.`);
  if (line.length >= LIMITS.lineEvaluations) {
    const detail = `A run has at most ${LIMITS.lineEvaluations} evaluations, its resumes and regrades included. Start a new run.`;
    throw new Problem("too_large", detail);
  }
  return findEvaluation(org, line[0]?.supersededBy ?? memberId);
}

/** Stores a resume or a regrade as the current evaluation. Of two with one parent, only the first is stored. Safe to repeat. */
export async function extendLine(org: Org, draft: Draft, parentId: string): Promise<void> {
  const { id, projectId, kind, taskSet, createdAt, plan } = draft;
  const isNew = org.owns(evaluations, eq(evaluations.id, id));
  const [, , , stored] = await org.db.batch([
    org.db
      .insert(evaluations)
      .select(
        sql`select ${id}, org_id, ${projectId}, ${kind}, id, coalesce(line_id, id), null, ${taskSet}, null, 'queued', ${createdAt},
          null, 0, ${JSON.stringify(plan)}, null, null, 0, false
        from ${evaluations} where ${org.owns(evaluations, eq(evaluations.id, parentId), sql`superseded_by is null`)}`,
      )
      .onConflictDoNothing(),
    org.update(
      evaluations,
      { supersededBy: id },
      isInLine(lineIdOf(id)),
      sql`coalesce(superseded_by, id) = ${parentId}`,
    ),
    // An archiver that is at work on the line must leave its rows where the child will look for them.
    org.update(evaluations, { archiveAfter: 0 }, isInLine(lineIdOf(id)), sql`archive_after > 0`),
    org.db.select({ id: evaluations.id }).from(evaluations).where(isNew),
  ]);
  if (stored.length === 0) {
    throw new Problem("conflict", `Another request has just continued ${parentId}. See: assay results ${parentId}`);
  }
}
