import { z } from "zod";
import { clip } from "../encoding/text.ts";
import { LIMITS } from "../limits.ts";

/** Why a scored trial got less than 1. Each is the submission's own doing. */
const SCORED_FAILURES = [
  "tests_failed",
  "no_changes",
  "agent_error",
  "agent_timeout",
  "budget_spent",
  "step_limit",
  "out_of_memory",
  "process_limit",
  "disk_limit",
  "grader_disrupted",
  "grader_subverted",
] as const;

/** Why a trial has no score. None is the submission's doing. */
export const NO_VERDICT_CAUSES = [
  "reward_missing",
  "reward_invalid",
  "grader_timeout",
  "grader_needs_network",
  "needs_running_service",
  "host_image_mismatch",
  "no_container_engine",
  "build_failed",
  "setup_failed",
  "unsupported_feature",
  "no_solution",
  "tool_missing",
  "model_key_missing",
  "model_auth",
  "model_rate_limited",
  "model_unavailable",
  "model_rejected",
  "run_budget_spent",
  "agent_unreachable",
  "not_granted",
  "world_failed",
  "snapshot_missing",
  "upload_refused",
  "runner_error",
  "runner_lost",
] as const;

export type ScoredFailure = (typeof SCORED_FAILURES)[number];
export type NoVerdictCause = (typeof NO_VERDICT_CAUSES)[number];

export const Reward = z.number().min(0).max(1);
export const GraderReward = z
  .number()
  .nullable()
  .describe("What the task's own harness would report, on the grader's own scale. Null if it would report none.");
const Cause = z.string().max(2000);

export const Stage = z.object({
  name: z.string().max(200),
  score: Reward,
  weight: z.number().optional(),
  gate: z.boolean().optional(),
});
export type Stage = z.infer<typeof Stage>;

export const Scored = z.object({
  status: z.literal("scored"),
  reward: Reward,
  grader_reward: GraderReward.optional(),
  stages: z.array(Stage).max(LIMITS.stages),
  failure_category: z.enum(SCORED_FAILURES).nullable(),
  cause: Cause.nullable(),
});
export type Scored = z.infer<typeof Scored>;

export const NoVerdict = z.object({
  status: z.literal("no_verdict"),
  reward: z.null(),
  grader_reward: GraderReward.optional(),
  stages: z.array(Stage).max(LIMITS.stages),
  failure_category: z.enum(NO_VERDICT_CAUSES),
  cause: Cause,
});
export type NoVerdict = z.infer<typeof NoVerdict>;

export const Verdict = z.discriminatedUnion("status", [Scored, NoVerdict]);
export type Verdict = z.infer<typeof Verdict>;

/** A verdict that states none has its reward, unless the grader never finished. */
export function graderRewardOf(verdict: {
  reward: number | null;
  grader_reward?: number | null | undefined;
  failure_category: string | null;
}): number | null {
  if (verdict.grader_reward !== undefined) return verdict.grader_reward;
  return verdict.failure_category === "grader_disrupted" ? null : verdict.reward;
}

export function noVerdict(category: NoVerdictCause, cause: string): NoVerdict {
  return { status: "no_verdict", reward: null, stages: [], failure_category: category, cause: clip(cause, 2000) };
}

/** Starts the cause of a trial that has its verdict, and lacks artifacts which the server refused. */
export const EVIDENCE_MISSING = "Some evidence was not kept";

/** Thrown from deep in a trial, when it is clear that there can be no score. */
export class NoVerdictError extends Error {
  readonly verdict: NoVerdict;

  constructor(category: NoVerdictCause, cause: string) {
    super(cause);
    this.verdict = noVerdict(category, cause);
  }
}
