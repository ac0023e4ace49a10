import { desc, eq, inArray, isNotNull, or, sql } from "drizzle-orm";
import { timeOf } from "../../../core/accounts/org.ts";
import type { Page, PageQuery } from "../../../core/pages.ts";
import { Problem } from "../../../core/problems.ts";
import type { Sweep, SweepRun } from "../../../core/sweeps/sweep.ts";
import { among, type Org } from "../../platform/org.ts";
import { isCompared, isRegression } from "./baseline.ts";
import { isOpen, type RunRow, type SweepRow, sweepRuns, sweeps } from "./tables.ts";

export function toRun(row: RunRow): SweepRun {
  const { id, trigger, status, summary, comparison } = row;
  const reason = status === "skipped" ? "The run before it had not ended." : row.reason;
  const when = { scheduled_for: timeOf(row.scheduledFor), missed_slots: row.missedSlots };
  return { id, trigger, ...when, status, reason, evaluation_id: row.evaluationId, summary, comparison };
}

function toSweep(row: SweepRow, runs: RunRow[]): Sweep {
  const last = runs.find(({ sweepId }) => sweepId === row.id);
  return {
    id: row.id,
    name: row.name,
    cron: row.cron,
    time_zone: row.timeZone,
    baseline: row.baseline,
    paused: row.nextAt === null,
    next_run_at: timeOf(row.nextAt),
    evaluation: row.settings,
    last_run: last ? toRun(last) : null,
    created_at: timeOf(row.createdAt),
  };
}

function lastRuns(org: Org, rows: SweepRow[]): Promise<RunRow[]> {
  const ids = rows.map(({ id }) => id);
  const latest = org.db
    .select({ id: sql`(select max(run.id) from ${sweepRuns} as run where run.sweep_id = sweeps.id)` })
    .from(sweeps)
    .where(among(sweeps.id, ids));
  return org.select(sweepRuns, inArray(sweepRuns.id, latest));
}

export function lookUpSweep(org: Org, reference: string): Promise<SweepRow | undefined> {
  return org.select(sweeps, or(eq(sweeps.id, reference), eq(sweeps.name, reference))).get();
}

/** By id or by name. */
export async function findSweep(org: Org, reference: string): Promise<SweepRow> {
  const row = await lookUpSweep(org, reference);
  if (!row) throw new Problem("not_found", `There is no sweep "${reference}". \`assay sweep list\` lists them.`);
  return row;
}

export async function getSweep(org: Org, reference: string): Promise<Sweep> {
  const row = await findSweep(org, reference);
  return toSweep(row, await lastRuns(org, [row]));
}

/** By name. */
export async function listSweeps(org: Org, query: PageQuery): Promise<Page<Sweep>> {
  const page = await org.page(sweeps, query, { by: "name", toItem: (row) => row });
  const runs = await lastRuns(org, page.items);
  return { ...page, items: page.items.map((row) => toSweep(row, runs)) };
}

/** Newest first. */
export async function listRuns(
  org: Org,
  reference: string,
  query: PageQuery & { regressed?: boolean },
): Promise<Page<SweepRun>> {
  const sweep = await findSweep(org, reference);
  const where = [eq(sweepRuns.sweepId, sweep.id), query.regressed ? isRegression(sweep) : undefined];
  return org.page(sweepRuns, query, { by: "id", newestFirst: true, where, toItem: toRun });
}

/** Of all its runs: the last that completed, and how many were compared with its present baseline, and were worse. */
export async function recordOf(org: Org, reference: string) {
  const sweep = await findSweep(org, reference);
  const isIts = eq(sweepRuns.sweepId, sweep.id);
  const [[latest], compared, regressions] = await Promise.all([
    org.select(sweepRuns, isIts, eq(sweepRuns.status, "completed")).orderBy(desc(sweepRuns.id)).limit(1),
    org.count(sweepRuns, isIts, isCompared(sweep)),
    org.count(sweepRuns, isIts, isRegression(sweep)),
  ]);
  return { latest: latest && toRun(latest), compared, regressions };
}

/** Whether a sweep is scheduled, or a run of one is under way. */
export async function hasSweepWork(org: Org): Promise<boolean> {
  const scheduled = await org.count(sweeps, isNotNull(sweeps.nextAt));
  return scheduled > 0 || (await org.count(sweepRuns, isOpen)) > 0;
}
