import { sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { TaskTally } from "../../../core/evaluations/statistics.ts";
import type { Failure, FunnelStage } from "../../../core/reports/report.ts";
import { orgId } from "../../platform/tables.ts";
import { packedJson } from "../evaluations/packed.ts";
import { evaluations } from "../evaluations/tables.ts";

/** A finished evaluation never changes, so its passes and usage are summed once, when first asked for or before it is archived. */
export const finalTallies = sqliteTable("final_tallies", {
  orgId: orgId(),
  evaluationId: text("evaluation_id")
    .primaryKey()
    .references(() => evaluations.id),
  tasks: packedJson<TaskTally[]>("tasks").notNull(),
});

export interface Breakdown {
  stages: (FunnelStage & { position: number })[];
  failures: Failure[];
}

/** Likewise its stages and failures, so that a report reads no trials after the first. */
export const finalBreakdowns = sqliteTable("final_breakdowns", {
  orgId: orgId(),
  evaluationId: text("evaluation_id")
    .primaryKey()
    .references(() => evaluations.id),
  /** One that is too large for a row is among the org's archives. */
  breakdown: packedJson<Breakdown | { digest: string }>("breakdown").notNull(),
});
