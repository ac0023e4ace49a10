import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Actor } from "../../../core/accounts/actor.ts";
import type { BenchmarkChoice, BenchmarkListing, FetchRecord } from "../../../core/benchmarks/benchmark.ts";
import { orgId } from "../../platform/tables.ts";

/** One row for each fetch. */
export const benchmarks = sqliteTable(
  "benchmarks",
  {
    orgId: orgId(),
    id: text("id").notNull(),
    /** Its slug. */
    project: text("project").notNull(),
    pool: text("pool").notNull(),
    choice: text("choice", { mode: "json" }).notNull().$type<BenchmarkChoice>(),
    status: text("status").notNull().$type<BenchmarkListing["status"]>(),
    record: text("record", { mode: "json" }).$type<FetchRecord>(),
    /** The blob that lists its tasks, once it is ready. */
    tasks: text("tasks"),
    evaluationId: text("evaluation_id"),
    /** Its tasks are stored in this name. */
    createdBy: text("created_by", { mode: "json" }).notNull().$type<Actor>(),
    createdAt: integer("created_at").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.orgId, table.id] }),
    index("benchmarks_by_status").on(table.orgId, table.status),
  ],
);

export type BenchmarkRow = typeof benchmarks.$inferSelect;
