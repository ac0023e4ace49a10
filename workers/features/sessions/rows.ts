import { and, eq, gt, inArray, lt, notInArray, notLike, type SQL, sql } from "drizzle-orm";
import type { Page, PageQuery } from "../../../core/pages.ts";
import { SESSION_LIMITS } from "../../../core/sessions/limits.ts";
import { FAILED_STATUSES, type SessionStatus, type SessionSummary } from "../../../core/sessions/session.ts";
import type { Counted } from "../../platform/access/room.ts";
import type { Org } from "../../platform/org.ts";
import { agentSessions } from "./tables.ts";

export async function writeRow(org: Org, summary: SessionSummary, version: number): Promise<void> {
  const { id, status, repository_id: repositoryId } = summary;
  await org.db
    .insert(agentSessions)
    .values({
      orgId: org.id,
      id,
      position: `${summary.created_at}_${summary.id}`,
      status,
      repositoryId,
      summary,
      version,
    })
    .onConflictDoUpdate({
      target: [agentSessions.orgId, agentSessions.id],
      set: { status, summary, version },
      setWhere: lt(agentSessions.version, version),
    });
}

export interface SessionQuery extends PageQuery {
  status?: SessionStatus | undefined;
  repository_id?: string | undefined;
  /** As `hasFailed` says. */
  hasFailed?: boolean | undefined;
}

/** Newest first. */
export function listSessions(org: Org, query: SessionQuery): Promise<Page<SessionSummary>> {
  const { status, repository_id, hasFailed } = query;
  const lastTurn = sql`coalesce(${agentSessions.summary} ->> '$.last_turn.status', '')`;
  const where = [
    status && eq(agentSessions.status, status),
    repository_id === undefined ? undefined : eq(agentSessions.repositoryId, repository_id),
    hasFailed === undefined ? undefined : (hasFailed ? inArray : notInArray)(lastTurn, FAILED_STATUSES),
  ];
  return org.page(agentSessions, query, { by: "position", newestFirst: true, where, toItem: ({ summary }) => summary });
}

const isBusy = inArray(agentSessions.status, ["queued", "running", "waiting"]);

/** A loop's sessions are bounded by the quota on loops, and a loop could do nothing about a refusal. */
export const countedSessions: Counted = {
  quota: "active_sessions",
  async active(org) {
    const since = new Date(Date.now() - SESSION_LIMITS.countedWhileIdleSec * 1000).toISOString();
    const idsOf = (which: SQL | undefined) =>
      org.db
        .select({ id: agentSessions.id })
        .from(agentSessions)
        .where(org.owns(agentSessions, which, notLike(agentSessions.id, "loop%")));
    // One statement, or a session that changes its status meanwhile could be missed.
    const rows = await idsOf(isBusy).unionAll(
      idsOf(and(eq(agentSessions.status, "idle"), gt(agentSessions.position, since))),
    );
    return rows.map(({ id }) => id);
  },
};

export async function hasBusySession(org: Org): Promise<boolean> {
  return (await org.select(agentSessions, isBusy).limit(1)).length > 0;
}
