import { eq, lt } from "drizzle-orm";
import type { LoopStatus, LoopSummary } from "../../../core/loops/loop.ts";
import type { Page, PageQuery } from "../../../core/pages.ts";
import type { Counted } from "../../platform/access/room.ts";
import type { Org } from "../../platform/org.ts";
import { loops } from "./tables.ts";

export async function writeRow(org: Org, summary: LoopSummary, version: number): Promise<void> {
  const changing = { status: summary.status, isBusy: summary.is_busy, summary, version };
  await org.db
    .insert(loops)
    .values({ orgId: org.id, id: summary.id, position: `${summary.created_at}_${summary.id}`, ...changing })
    .onConflictDoUpdate({ target: [loops.orgId, loops.id], set: changing, setWhere: lt(loops.version, version) });
}

/** Newest first. */
export function listLoops(
  org: Org,
  query: PageQuery & { status?: LoopStatus | undefined },
): Promise<Page<LoopSummary>> {
  const where = [query.status && eq(loops.status, query.status)];
  return org.page(loops, query, { by: "position", newestFirst: true, where, toItem: ({ summary }) => summary });
}

export const countedLoops: Counted = {
  quota: "active_loops",
  async active(org) {
    const isRunning = org.owns(loops, eq(loops.status, "running"));
    return (await org.db.select({ id: loops.id }).from(loops).where(isRunning)).map(({ id }) => id);
  },
};

export async function hasBusyLoop(org: Org): Promise<boolean> {
  return (await org.select(loops, eq(loops.isBusy, true)).limit(1)).length > 0;
}
