import { z } from "zod";
import { closedObject } from "../encoding/shapes.ts";
import { Comparison } from "../evaluations/comparison.ts";
import { Summary } from "../evaluations/evaluation.ts";
import { CreateEvaluation } from "../evaluations/requests.ts";

export const SWEEP_LIMITS = {
  sweeps: 100,
  /** For all orgs together. An invocation may make 1,000 queries, and the rest wait a minute. */
  firedAtOnce: 30,
  resumedAtOnce: 15,
  listedFlips: 50,
  comparedAgain: 50,
} as const;

const evaluationSettings = CreateEvaluation.omit({
  name: true,
  tasks: true,
  suite: true,
  sources: true,
  left_out: true,
}).shape;

/** What each run evaluates. */
const SweepSettings = z.object({ suite: z.string().min(1).max(128), ...evaluationSettings });
export type SweepSettings = z.infer<typeof SweepSettings>;

const schedule = {
  cron: z
    .string()
    .max(200)
    .overwrite((text) => text.trim().replace(/\s+/g, " "))
    .describe("Five fields, such as `0 3 * * 1-5`, or @hourly, @daily, @weekly or @monthly."),
  time_zone: z.string().max(64).describe("An IANA name, such as Europe/Berlin."),
  baseline: z
    .string()
    .min(1)
    .max(100)
    .describe("What a run is compared with: `first`, `previous`, or an evaluation's id."),
};

export const SweepName = z
  .string()
  .regex(
    /^(?!sw_)[a-z0-9][a-z0-9._-]{0,63}$/,
    "expected up to 64 small letters, digits, dots and dashes, such as nightly",
  );

export const CreateSweep = closedObject({
  name: SweepName,
  cron: schedule.cron,
  time_zone: schedule.time_zone.default("UTC"),
  baseline: schedule.baseline.default("first"),
  ...SweepSettings.shape,
}).meta({ id: "CreateSweep" });
export type CreateSweep = z.infer<typeof CreateSweep>;

export const UpdateSweep = closedObject(
  z.object({ ...schedule, paused: z.boolean().describe("Slots that pass during a pause are not made up.") }).partial()
    .shape,
).meta({ id: "UpdateSweep" });
export type UpdateSweep = z.infer<typeof UpdateSweep>;

export const RunComparison = Comparison.pick({
  paired_tasks: true,
  difference: true,
  difference_bounds: true,
  is_complete: true,
}).extend({
  verdict: Comparison.shape.verdict.describe("As `assay compare` gives it, but `worse` too if it fell on these tasks."),
  baseline: z.string().optional().describe("The sweep's `baseline` when it was compared."),
  baseline_evaluation_id: z.string(),
  newly_failing: z
    .array(z.string())
    .describe(`The first ${SWEEP_LIMITS.listedFlips} tasks that pass in the baseline only.`),
});
export type RunComparison = z.infer<typeof RunComparison>;

export const SweepRun = z
  .object({
    id: z.string(),
    trigger: z.enum(["schedule", "manual"]),
    scheduled_for: z.iso.datetime().describe("Its slot, or when it was asked for."),
    missed_slots: z.int().describe("Later slots that had passed too, and that it stands for. Counted up to 100."),
    status: z.enum(["starting", "running", "completed", "cancelled", "skipped", "failed"]),
    reason: z.string().nullable().describe("Why it was skipped, or could not start."),
    evaluation_id: z.string().nullable(),
    summary: Summary.nullable().describe("Once it has ended."),
    comparison: RunComparison.nullable().describe("Null until it has ended, and if there is no baseline yet."),
  })
  .meta({ id: "SweepRun" });
export type SweepRun = z.infer<typeof SweepRun>;

export const Sweep = z
  .object({
    id: z.string(),
    name: z.string(),
    ...schedule,
    paused: z.boolean(),
    next_run_at: z.iso.datetime().nullable(),
    evaluation: SweepSettings,
    last_run: SweepRun.nullable(),
    created_at: z.iso.datetime(),
  })
  .meta({ id: "Sweep" });
export type Sweep = z.infer<typeof Sweep>;

export const isPinned = (baseline: string) => baseline !== "first" && baseline !== "previous";

/** Whether it is against this baseline, and not one that the sweep had before. */
export function isAgainst(baseline: string, comparison: RunComparison): boolean {
  return baseline === (isPinned(baseline) ? comparison.baseline_evaluation_id : (comparison.baseline ?? baseline));
}

/** It was cancelled before every trial had run, so its mean is not the suite's. */
export function isPartial({ status, summary }: SweepRun): boolean {
  return status === "cancelled" && summary !== null && summary.scored + summary.no_verdict < summary.planned;
}

/** Trials that somebody `stopped` say nothing of the agent. */
export function toRunComparison(comparison: Comparison, rule: string, stopped: boolean): RunComparison {
  const { baseline, paired_tasks, difference, difference_bounds, is_complete, flipped } = comparison;
  const { scored, planned } = comparison.candidate.statistics;
  const isCutShort = stopped && scored < planned;
  const verdict = isCutShort ? "not_comparable" : comparison.fell_on_these_tasks ? "worse" : comparison.verdict;
  const newly_failing = flipped
    .flatMap(({ task, to }) => (to === "fail" && !isCutShort ? task : []))
    .slice(0, SWEEP_LIMITS.listedFlips);
  return {
    baseline: rule,
    baseline_evaluation_id: baseline.evaluation_id,
    verdict,
    paired_tasks,
    difference,
    difference_bounds,
    is_complete,
    newly_failing,
  };
}
