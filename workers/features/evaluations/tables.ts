import { type SQL, sql } from "drizzle-orm";
import { index, integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Evaluation, Trial } from "../../../core/evaluations/evaluation.ts";
import type { Envelope } from "../../../core/signing/envelope.ts";
import { TOLERANCE } from "../../../core/statistics/tolerance.ts";
import type { Usage } from "../../../core/trials/record.ts";
import type { ResultLocation } from "../../platform/queue/results.ts";
import { orgId } from "../../platform/tables.ts";
import { projectId } from "../projects/tables.ts";
import { planColumn } from "./packed.ts";

type ArchivedTally = [position: number, scored: number, noVerdict: number, rewardSum: number];

export const evaluations = sqliteTable(
  "evaluations",
  {
    id: text("id").primaryKey(),
    orgId: orgId(),
    projectId: projectId(),
    kind: text("kind").notNull().default("run").$type<Evaluation["kind"]>(),
    parentId: text("parent_id"),
    /** Null in the first evaluation of a line. */
    lineId: text("line_id"),
    /** The line's current evaluation. Null in that one. */
    supersededBy: text("superseded_by"),
    taskSet: text("task_set").notNull().default(""),
    cancelReason: text("cancel_reason").$type<Evaluation["cancel_reason"]>(),
    status: text("status").notNull().$type<Evaluation["status"]>(),
    createdAt: integer("created_at").notNull(),
    finishedAt: integer("finished_at"),
    keptScores: integer("kept_scores").notNull().default(0),
    /** In SQL, `tasks` is packed once the evaluation is archived, and `task_count` stands beside it. */
    plan: planColumn("plan").notNull(),
    /** Of the plan before it was packed. */
    planBytes: integer("plan_bytes"),
    /** In place of its rows of `tallies`, once it is archived. */
    archivedTallies: text("archived_tallies", { mode: "json" }).$type<ArchivedTally[]>(),
    /** Null once none of its trials is in the table. An archiver claims it by setting a later time, and 0 voids that claim. */
    archiveAfter: integer("archive_after").default(0),
    /** It has a row of `expiries`. */
    isExpired: integer("is_expired", { mode: "boolean" }).notNull().default(false),
  },
  (table) => [
    index("evaluations_task_set").on(table.orgId, table.taskSet, table.id),
    index("evaluations_org").on(table.orgId, table.id),
    index("evaluations_status").on(table.orgId, table.status, table.id),
    index("evaluations_kind").on(table.orgId, table.kind, table.id),
    index("evaluations_parent").on(table.parentId).where(sql`parent_id is not null`),
    index("evaluations_line").on(table.lineId).where(sql`line_id is not null`),
    index("evaluations_unarchived").on(table.finishedAt, table.archiveAfter).where(sql`archive_after is not null`),
    index("evaluations_unexpired").on(table.orgId, table.finishedAt).where(sql`not is_expired`),
  ],
);

/** As a list of ids, which SQLite looks up where it would scan the org's evaluations for an `or`. */
export function isInLine(lineId: SQL): SQL {
  return sql`${evaluations.id} in (select ${lineId} union all select id from evaluations where line_id = ${lineId})`;
}

/** The first evaluation of the line that `id` is in. */
export function lineIdOf(id: string): SQL {
  return sql`(select coalesce(line_id, id) from evaluations where id = ${id})`;
}

const evaluationId = () =>
  text("evaluation_id")
    .notNull()
    .references(() => evaluations.id);

/** The finished trials of one task in one evaluation, so that a summary never reads trials. Use `readTallies`. */
export const unarchivedTallies = sqliteTable(
  "tallies",
  {
    orgId: orgId(),
    evaluationId: evaluationId(),
    position: integer("position").notNull(),
    scored: integer("scored").notNull(),
    noVerdict: integer("no_verdict").notNull(),
    rewardSum: real("reward_sum").notNull(),
  },
  (table) => [primaryKey({ columns: [table.evaluationId, table.position] })],
);

/** `task_digest` is there only if the result came from another version than the plan's. */
export type TrialDetail = Partial<
  Usage &
    Pick<
      Trial,
      | "grader_reward"
      | "stages"
      | "cause"
      | "agent_digest"
      | "agent_version"
      | "agent_setup"
      | "attempt"
      | "task_digest"
      | "duration_ms"
      | "regrade_ms"
      | "regrade_failure"
      | "isolation"
      | "steps"
      | "artifacts"
      | "imported_as"
    >
>;

/** Spelt out, since SQLite uses a partial index only for a query that has its very words. */
export const hasEnded = sql`status in ('scored', 'no_verdict')`;

/**
 * A trial has no row until it is first leased. Until then the plan stands for it. Its row leaves when it is archived,
 * so read trials through `stored.ts`.
 */
export const unarchivedTrials = sqliteTable(
  "trials",
  {
    orgId: orgId(),
    evaluationId: evaluationId(),
    index: integer("idx").notNull(),
    /** The Queue's event that wrote this row. An older event never overwrites it. */
    version: integer("version").notNull(),
    status: text("status").notNull().$type<Exclude<Trial["status"], "cancelled">>(),
    reward: real("reward"),
    failureCategory: text("failure_category").$type<Trial["failure_category"]>(),
    carriedFrom: text("carried_from"),
    detail: text("detail", { mode: "json" }).notNull().$type<TrialDetail>(),
    location: text("location", { mode: "json" }).$type<ResultLocation>(),
    countersignature: text("countersignature", { mode: "json" }).$type<Envelope>(),
  },
  (table) => [
    primaryKey({ columns: [table.evaluationId, table.index] }),
    index("trials_ended").on(table.evaluationId, table.version, table.index).where(hasEnded),
  ],
);

/** Trials that have moved to R2: where in an archive they are, and an outline of each. A row is never deleted. */
export const archivedPages = sqliteTable(
  "archived_pages",
  {
    orgId: orgId(),
    evaluationId: evaluationId(),
    first: integer("first").notNull(),
    last: integer("last").notNull(),
    digest: text("digest").notNull(),
    offset: integer("offset").notNull(),
    length: integer("length").notNull(),
    /** Retention has noted which blobs these trials hold. */
    isNoted: integer("is_noted", { mode: "boolean" }).notNull(),
    /** Last, since SQLite reads through a long value to reach the columns after it. */
    outline: text("outline").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.evaluationId, table.first] }),
    index("archived_pages_unnoted").on(table.orgId).where(sql`not is_noted`),
  ],
);

/** An evaluation whose artifacts have expired. */
export const expiries = sqliteTable(
  "expiries",
  {
    evaluationId: text("evaluation_id").primaryKey(),
    orgId: orgId(),
    expiredAt: integer("expired_at").notNull(),
    /** The first trial that has yet to let go of its blobs. Null once all have. */
    nextIndex: integer("next_index"),
  },
  (table) => [index("expiries_unfinished").on(table.nextIndex)],
);

/** The least that SQL takes for a reward of 1, as `passes` does. */
export const FULL_REWARD = 1 - TOLERANCE;

export type EvaluationRow = typeof evaluations.$inferSelect;
/** An evaluation that is decided, with every reference pinned, but not yet stored. */
export type Draft = Pick<EvaluationRow, "id" | "kind" | "projectId" | "parentId" | "taskSet" | "createdAt" | "plan">;
export type TrialRow = typeof unarchivedTrials.$inferSelect;
export type ArchivedPage = typeof archivedPages.$inferSelect;
