import { eq, notExists, sql } from "drizzle-orm";
import { differingFields } from "../../../core/assignments/compare.ts";
import { digestOf } from "../../../core/encoding/digest.ts";
import { isFinished } from "../../../core/evaluations/evaluation.ts";
import { refuseImported } from "../../../core/evaluations/plan.ts";
import { newId } from "../../../core/ids.ts";
import { PRIVATE_POOL_PREFIX } from "../../../core/jobs/protocol.ts";
import { Problem } from "../../../core/problems.ts";
import { checkSchedule, nextSlot } from "../../../core/sweeps/schedule.ts";
import {
  type CreateSweep,
  isPinned,
  SWEEP_LIMITS,
  type Sweep,
  type SweepRun,
  type SweepSettings,
  type UpdateSweep,
} from "../../../core/sweeps/sweep.ts";
import type { Org } from "../../platform/org.ts";
import { draftEvaluation } from "../evaluations/draft.ts";
import { findEvaluation } from "../evaluations/read.ts";
import { compareAgain } from "./baseline.ts";
import { findSweep, getSweep, lookUpSweep, toRun } from "./read.ts";
import { advanceRun, insertRun, runUnderWay } from "./runs.ts";
import { sweepRuns, sweeps } from "./tables.ts";

/** Plans an evaluation and stores nothing, so that a mistake shows now and not at three in the morning. */
async function rehearse(org: Org, settings: SweepSettings, baseline: string): Promise<void> {
  if (settings.pool.startsWith(PRIVATE_POOL_PREFIX)) {
    throw new Problem("invalid_request", "pool: a private pool ends with its run. Name a standing one.", ["pool"]);
  }
  const { plan } = await draftEvaluation(org, { operation: "run", tasks: [], ...settings });
  if (!isPinned(baseline)) return;
  const refusal = (detail: string) => new Problem("invalid_request", `baseline: ${detail}`, ["baseline"]);
  if (!baseline.startsWith("ev_")) throw refusal("expected first, previous, or an evaluation's id.");
  const pinned = await findEvaluation(org, baseline);
  refuseImported(pinned, "it is unsigned, and cannot be a sweep's baseline.");
  if (!isFinished(pinned))
    throw new Problem("not_finished", `${baseline} is still running. Wait for it, or cancel it.`);
  const digests = new Set(plan.tasks.map(({ digest }) => digest));
  if (!pinned.plan.tasks.some(({ digest }) => digests.has(digest))) {
    throw refusal(`${baseline} ran none of the task versions in ${settings.suite}, so nothing could be compared.`);
  }
}

/** The same name and content again is a replay. */
export async function createSweep(org: Org, request: CreateSweep): Promise<{ sweep: Sweep; isReplay: boolean }> {
  const { name, cron, time_zone: timeZone, baseline, ...settings } = request;
  const now = Date.now();
  checkSchedule({ cron, timeZone }, now);
  await rehearse(org, settings, baseline);
  const id = newId("sw", now);
  await org.db
    .insert(sweeps)
    .select(
      sql`select ${id}, ${org.id}, ${name}, ${cron}, ${timeZone}, ${baseline}, ${JSON.stringify(settings)},
        ${nextSlot({ cron, timeZone }, now)}, ${now} where ${org.count(sweeps)} < ${SWEEP_LIMITS.sweeps}`,
    )
    .onConflictDoNothing();
  const row = await lookUpSweep(org, name);
  if (!row) throw new Problem("conflict", `An org may have ${SWEEP_LIMITS.sweeps} sweeps. Remove one first.`);
  const fields = differingFields(
    { name, cron: row.cron, time_zone: row.timeZone, baseline: row.baseline, ...row.settings },
    request,
  );
  if (fields.length > 0) {
    throw new Problem(
      "conflict",
      `The sweep ${name} exists, with another ${fields.join(", ")}. Update it, or choose another name.`,
      fields,
    );
  }
  return { sweep: await getSweep(org, row.id), isReplay: row.id !== id };
}

export async function updateSweep(org: Org, reference: string, change: UpdateSweep): Promise<Sweep> {
  const row = await findSweep(org, reference);
  const { cron = row.cron, time_zone: timeZone = row.timeZone, baseline = row.baseline, paused } = change;
  checkSchedule({ cron, timeZone }, Date.now());
  if (baseline !== row.baseline) await rehearse(org, row.settings, baseline);
  const next = nextSlot({ cron, timeZone }, Date.now());
  // Decided in the statement, since the cron may have moved the slot on since the row was read.
  const whileScheduled = cron === row.cron && timeZone === row.timeZone ? sweeps.nextAt : next;
  const nextAt = paused
    ? null
    : sql`iif(${sweeps.nextAt} is null, ${paused === false ? next : null}, ${whileScheduled})`;
  await org.update(sweeps, { cron, timeZone, baseline, nextAt }, eq(sweeps.id, row.id));
  if (baseline !== row.baseline) await compareAgain(org, { ...row, baseline });
  return getSweep(org, row.id);
}

/** It works during a pause too, and leaves the schedule as it is. */
export async function runSweep(org: Org, reference: string, key: string = crypto.randomUUID()): Promise<SweepRun> {
  const sweep = await findSweep(org, reference);
  const cause = await digestOf(key);
  const wanted = { cause, trigger: "manual", scheduledFor: Date.now(), missedSlots: 0 } as const;
  const [fresh] = await insertRun(org, sweep, wanted, notExists(runUnderWay(org, sweep)));
  if (fresh) await advanceRun(org, sweep, fresh);
  const isAskedFor = org.owns(sweepRuns, eq(sweepRuns.sweepId, sweep.id), eq(sweepRuns.cause, cause));
  const run = await org.db.select().from(sweepRuns).where(isAskedFor).get();
  if (run) return toRun(run);
  const running = (await runUnderWay(org, sweep).get())?.evaluationId ?? "an evaluation";
  throw new Problem("conflict", `${sweep.name} is still running ${running}. Wait for it, or cancel it.`);
}

/** Its evaluations stay, and one that is running goes on. */
export async function removeSweep(org: Org, reference: string): Promise<Sweep> {
  const sweep = await getSweep(org, reference);
  await org.delete(sweeps, eq(sweeps.id, sweep.id));
  return sweep;
}
