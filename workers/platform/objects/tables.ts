import { sqliteTable, text } from "drizzle-orm/sqlite-core";

/** Every object that has been used, since a Worker cannot list a namespace. It is the deployment's, and no org's. */
export const durableObjects = sqliteTable("durable_objects", {
  id: text("id").primaryKey(),
  binding: text("binding").notNull(),
  name: text("name"),
  /** The backup that has its present state. The object clears this before it does anything. */
  copiedIn: text("copied_in"),
});
