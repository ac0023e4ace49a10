import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { orgId } from "../../platform/tables.ts";

/** Blobs that an expired trial let go of, and new chunks. Each is deleted once nothing else holds it. */
export const releasedBlobs = sqliteTable(
  "released_blobs",
  { orgId: orgId(), digest: text("digest").notNull(), dueAt: integer("due_at").notNull() },
  (table) => [primaryKey({ columns: [table.orgId, table.digest] }), index("released_blobs_due").on(table.dueAt)],
);

/** Joined chunks, and blobs that no trial uploaded. Their holders are not all in D1, so they are never deleted. */
export const keptBlobs = sqliteTable("kept_blobs", { orgId: orgId(), digest: text("digest").notNull() }, (table) => [
  primaryKey({ columns: [table.orgId, table.digest] }),
]);

/**
 * Which blobs archived trials hold, for orgs that have a retention. There are several for each trial, so a row is only
 * three numbers: see `holds.ts`.
 */
export const heldBlobs = sqliteTable("held_blobs", {
  /** From a hash of the org and the digest. */
  key: integer("key").primaryKey(),
  /** From a hash of the org. */
  owner: integer("owner").notNull(),
  /** When the latest evaluation that holds it finished, in seconds. */
  until: integer("until").notNull(),
});
