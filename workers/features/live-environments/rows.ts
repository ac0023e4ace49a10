import { eq, sql } from "drizzle-orm";
import type { Page } from "../../../core/pages.ts";
import type { Counted } from "../../platform/access/room.ts";
import type { Org } from "../../platform/org.ts";
import type { LiveEnvironmentListing, LiveEnvironmentQuery } from "./schemas.ts";
import { environments } from "./tables.ts";

/** Once at the start and once at the end, so that a step costs no query. An ending is never written over. */
export async function writeRow(org: Org, listing: LiveEnvironmentListing): Promise<void> {
  const { status } = listing;
  await org.db
    .insert(environments)
    .values({ orgId: org.id, position: `${listing.created_at}_${listing.id}`, status, listing })
    .onConflictDoUpdate({
      target: [environments.orgId, environments.position],
      set: { status, listing },
      setWhere: eq(environments.status, "live"),
    });
}

/** Newest first. */
export function listEnvironments(org: Org, query: LiveEnvironmentQuery): Promise<Page<LiveEnvironmentListing>> {
  const where = [query.status && eq(environments.status, query.status)];
  return org.page(environments, query, { by: "position", newestFirst: true, where, toItem: ({ listing }) => listing });
}

export const countedEnvironments: Counted = {
  quota: "active_environments",
  async active(org) {
    const [id, isLive] = [sql<string>`${environments.listing} ->> 'id'`, eq(environments.status, "live")];
    const rows = await org.db.select({ id }).from(environments).where(org.owns(environments, isLive));
    return rows.map((row) => row.id);
  },
};

export async function hasLiveEnvironment(org: Org): Promise<boolean> {
  return (await listEnvironments(org, { status: "live", limit: 1 })).items.length > 0;
}
