import { eq, inArray, type SQL, sql } from "drizzle-orm";
import { isFinished } from "../../../core/evaluations/evaluation.ts";
import { newId } from "../../../core/ids.ts";
import type { SWEEP_EVENTS } from "../../../core/sweeps/webhooks.ts";
import { toProblem } from "../../platform/http/problems.ts";
import { logError } from "../../platform/log.ts";
import type { Org } from "../../platform/org.ts";
import { submitEvaluation } from "../evaluations/commands.ts";
import { getEvaluation } from "../evaluations/read.ts";
import { announce } from "../webhooks/announce.ts";
import { compareRun } from "./baseline.ts";
import { toRun } from "./read.ts";
import { isOpen, type RunRow, type SweepRow, sweepRuns, sweeps } from "./tables.ts";

type NewRun = Pick<RunRow, "cause" | "trigger" | "scheduledFor" | "missedSlots">;

/** It is tried again each minute for this long while the server fails, or the org has too much under way. */
const START_WITHIN_MS = 3_600_000;

export function runUnderWay(org: Org, sweep: SweepRow) {
  const isUnderWay = inArray(sweepRuns.status, ["starting", "running"]);
  return org.select(sweepRuns, eq(sweepRuns.sweepId, sweep.id), isOpen, isUnderWay);
}

/** One statement decides whether the run starts or is skipped, so no two runs of a sweep ever overlap. */
export function insertRun(org: Org, sweep: SweepRow, run: NewRun, condition: SQL) {
  return org.db
    .insert(sweepRuns)
    .select(
      sql`select ${newId("run", Date.now())}, ${org.id}, ${sweep.id}, ${run.cause}, ${run.trigger}, ${run.scheduledFor},
        ${run.missedSlots}, iif(exists ${runUnderWay(org, sweep)}, 'skipped', 'starting'), 1, null, null, null, null, null
      from ${sweeps} where ${org.owns(sweeps, eq(sweeps.id, sweep.id), condition)}`,
    )
    .onConflictDoNothing()
    .returning();
}

/** Undefined if another caller has moved the run on, and so carries on with it. */
function move(org: Org, run: RunRow, change: Partial<RunRow>): Promise<RunRow | undefined> {
  const isUnmoved = org.owns(sweepRuns, eq(sweepRuns.id, run.id), eq(sweepRuns.status, run.status));
  return org.db.update(sweepRuns).set(change).where(isUnmoved).returning().get();
}

function tell(org: Org, sweep: SweepRow, run: RunRow, types: (keyof typeof SWEEP_EVENTS)[]): Promise<void> {
  const data = { sweep_id: sweep.id, sweep: sweep.name, suite: sweep.settings.suite, run: toRun(run) };
  return announce(
    org,
    types.map((type) => ({ id: run.id, type, data })),
  );
}

async function start(org: Org, sweep: SweepRow, run: RunRow): Promise<Partial<RunRow>> {
  let evaluationId: string;
  try {
    const request = { operation: "run" as const, tasks: [], ...sweep.settings };
    evaluationId = (await submitEvaluation(org, request, `sweep:${run.id}`)).evaluation.id;
  } catch (error) {
    const problem = toProblem(error);
    const mayPass = problem.toDocument().status >= 500 || (problem.retryAfterSec ?? Infinity) * 1000 < START_WITHIN_MS;
    // Ids sort by time.
    if (mayPass && run.id > newId("run", Date.now() - START_WITHIN_MS)) throw error;
    return { status: "failed", reason: problem.message };
  }
  const change = { status: "running", evaluationId } as const;
  await tell(org, sweep, { ...run, ...change }, ["sweep.started"]);
  return change;
}

/** Null while its evaluation is running. */
async function judge(org: Org, sweep: SweepRow, run: RunRow, evaluationId: string): Promise<Partial<RunRow> | null> {
  const evaluation = await getEvaluation(org, evaluationId);
  if (!isFinished(evaluation)) return null;
  return {
    status: evaluation.status === "completed" ? "completed" : "cancelled",
    summary: evaluation.summary,
    scoredTasks: evaluation.tasks.filter(({ summary }) => summary.scored > 0).length,
    comparison: await compareRun(org, sweep, run),
  };
}

function lastEventsOf({ status, comparison }: RunRow): (keyof typeof SWEEP_EVENTS)[] {
  if (status === "skipped" || status === "failed") return [`sweep.${status}`];
  return comparison?.verdict === "worse" ? ["sweep.finished", "sweep.regressed"] : ["sweep.finished"];
}

/** Takes a run as far as it can go now. Each step is safe to repeat, and the cron repeats one that fails. */
export async function advanceRun(org: Org, sweep: SweepRow, from: RunRow): Promise<void> {
  try {
    let run = from.status === "starting" ? await move(org, from, await start(org, sweep, from)) : from;
    if (run?.status === "running" && run.evaluationId !== null) {
      const outcome = await judge(org, sweep, run, run.evaluationId);
      run = outcome ? await move(org, run, outcome) : undefined;
    }
    if (!run) return;
    await tell(org, sweep, run, lastEventsOf(run));
    await move(org, run, { isOpen: false });
  } catch (error) {
    logError("A sweep's run could not be advanced.", error, { sweep: sweep.id, run: from.id });
  }
}

/** So that a regression is heard of when the evaluation ends, and not at the next minute. */
export async function settleRunOf(org: Org, evaluationId: string): Promise<void> {
  const found = await org.db
    .select({ run: sweepRuns, sweep: sweeps })
    .from(sweepRuns)
    .innerJoin(sweeps, eq(sweeps.id, sweepRuns.sweepId))
    .where(org.owns(sweepRuns, isOpen, eq(sweepRuns.evaluationId, evaluationId)))
    .get();
  if (found) await advanceRun(org, found.sweep, found.run);
}
