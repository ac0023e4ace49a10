import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { orgId } from "../../platform/tables.ts";

/** The images that microVMs made for a task version. Only `usedAt` is ever updated. */
export const storedImages = sqliteTable(
  "stored_images",
  {
    orgId: orgId(),
    taskDigest: text("task_digest").notNull(),
    key: text("key").notNull(),
    name: text("name").notNull(),
    imageId: text("image_id").notNull(),
    archive: text("archive").notNull(),
    size: integer("size").notNull(),
    usedAt: integer("used_at").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.orgId, table.taskDigest, table.key] }),
    index("stored_images_used").on(table.usedAt),
  ],
);
