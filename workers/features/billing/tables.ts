import { sql } from "drizzle-orm";
import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { orgId } from "../../platform/tables.ts";
import type { UsageRow } from "./schemas.ts";

export const customers = sqliteTable("billing_customers", {
  orgId: orgId().primaryKey(),
  id: text("id").notNull().unique(),
  /** Counts the times that Stripe was asked about this customer. */
  reads: integer("reads").notNull().default(0),
});

export const subscriptions = sqliteTable(
  "billing_subscriptions",
  {
    id: text("id").primaryKey(),
    orgId: orgId(),
    status: text("status").notNull(),
    price: text("price"),
    periodEnd: integer("period_end"),
    cancelsAtPeriodEnd: integer("cancels_at_period_end", { mode: "boolean" }).notNull(),
    cancelsAt: integer("cancels_at"),
    createdAt: integer("created_at").notNull(),
    /** The read that wrote this row. An earlier one never overwrites it. */
    read: integer("read").notNull(),
  },
  (table) => [index("billing_subscriptions_org").on(table.orgId)],
);

export const usage = sqliteTable(
  "billing_usage",
  {
    evaluationId: text("evaluation_id").primaryKey(),
    orgId: orgId(),
    finishedAt: integer("finished_at").notNull(),
    scored: integer("scored").notNull(),
    noVerdict: integer("no_verdict").notNull(),
    durationMs: integer("duration_ms").notNull(),
    report: text("report").notNull().$type<UsageRow["report"]>(),
  },
  (table) => [
    index("billing_usage_org").on(table.orgId, table.evaluationId),
    index("billing_usage_time").on(table.orgId, table.finishedAt),
    index("billing_usage_pending").on(table.finishedAt).where(sql`report = 'pending'`),
  ],
);
