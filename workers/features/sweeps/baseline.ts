import { and, asc, desc, eq, gt, isNotNull, lt, type SQL, sql } from "drizzle-orm";
import { isPinned, type RunComparison, SWEEP_LIMITS, toRunComparison } from "../../../core/sweeps/sweep.ts";
import type { Org } from "../../platform/org.ts";
import { findEvaluation } from "../evaluations/read.ts";
import { compareEvaluations } from "../reports/compare.ts";
import { type RunRow, type SweepRow, sweepRuns } from "./tables.ts";

/** Only what came before a run is its baseline. Ids sort by time. */
async function baselineOf(org: Org, sweep: SweepRow, run: RunRow): Promise<string | null> {
  if (isPinned(sweep.baseline)) return sweep.baseline === run.evaluationId ? null : sweep.baseline;
  // A first run that mostly failed to run would otherwise narrow every later comparison for good.
  const order = sweep.baseline === "first" ? [desc(sweepRuns.scoredTasks), asc(sweepRuns.id)] : [desc(sweepRuns.id)];
  const isUsable = [eq(sweepRuns.status, "completed"), gt(sweepRuns.scoredTasks, 0), lt(sweepRuns.id, run.id)];
  const [found] = await org
    .select(sweepRuns, eq(sweepRuns.sweepId, sweep.id), ...isUsable)
    .orderBy(...order)
    .limit(1);
  return found?.evaluationId ?? null;
}

/** Of a run that has ended. Null if it has no baseline. */
export async function compareRun(org: Org, sweep: SweepRow, run: RunRow): Promise<RunComparison | null> {
  const baseline = await baselineOf(org, sweep, run);
  if (baseline === null || run.evaluationId === null) return null;
  const { cancelReason } = await findEvaluation(org, run.evaluationId);
  const comparison = await compareEvaluations(org, baseline, run.evaluationId);
  return toRunComparison(comparison, sweep.baseline, cancelReason === "requested");
}

/** After the baseline has moved. Older runs keep the comparison that they had, which names its own baseline. */
export async function compareAgain(org: Org, sweep: SweepRow): Promise<void> {
  const isLater = isPinned(sweep.baseline) ? gt(sweepRuns.evaluationId, sweep.baseline) : undefined;
  const runs = await org
    .select(sweepRuns, eq(sweepRuns.sweepId, sweep.id), isNotNull(sweepRuns.summary), isLater)
    .orderBy(desc(sweepRuns.id))
    .limit(SWEEP_LIMITS.comparedAgain);
  for (const run of runs) {
    const comparison = await compareRun(org, sweep, run);
    if (comparison) await org.update(sweepRuns, { comparison }, eq(sweepRuns.id, run.id));
  }
}

/** As `isAgainst` says of one comparison. */
export function isCompared({ baseline }: SweepRow): SQL | undefined {
  const named = isPinned(baseline)
    ? sql`${sweepRuns.comparison} ->> 'baseline_evaluation_id'`
    : sql`coalesce(${sweepRuns.comparison} ->> 'baseline', ${baseline})`;
  return and(sql`${sweepRuns.comparison} ->> 'verdict' != 'not_comparable'`, eq(named, baseline));
}

export function isRegression(sweep: SweepRow): SQL | undefined {
  return and(isCompared(sweep), sql`${sweepRuns.comparison} ->> 'verdict' = 'worse'`);
}
