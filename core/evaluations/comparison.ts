import { z } from "zod";
import { Digest } from "../encoding/digest.ts";
import { Bounds } from "../statistics/bounds.ts";
import { Difference } from "../statistics/paired.ts";
import { Statistics } from "./statistics.ts";

const Side = z.object({
  evaluation_id: z.string(),
  agent: z.string(),
  statistics: Statistics.describe("Of the paired tasks only."),
});

export const Comparison = z
  .object({
    baseline: Side,
    candidate: Side,
    verdict: z.enum(["better", "worse", "no_detectable_difference", "not_comparable"]).describe("Of the candidate."),
    sentence: z.string(),
    paired_tasks: z.int().describe("Task versions that both ran, and that have a score in the baseline."),
    difference: Difference.nullable().describe("The candidate's lower bound minus the baseline's."),
    difference_bounds: Bounds.nullable().describe(
      "The least and the most that the trials with no score could make it.",
    ),
    more_tasks_needed: z.int().nullable().describe("To detect a difference of the size seen, 4 times in 5."),
    fell_on_these_tasks: z
      .boolean()
      .describe("By more than its repeats would by chance. Unlike `verdict`, it says nothing of other tasks."),
    flipped: z
      .array(z.object({ task: z.string(), to: z.enum(["pass", "fail"]), baseline: z.number(), candidate: z.number() }))
      .describe("Tasks that pass more than half of their trials in one run only, with their mean rewards."),
    left_out: z.object({
      unlike_versions: z.array(z.object({ task: z.string(), baseline: Digest, candidate: Digest })),
      only_in_baseline: z.array(z.string()),
      only_in_candidate: z.array(z.string()),
      unscored: z.array(z.object({ task: z.string(), in: z.enum(["baseline", "candidate", "both"]) })),
    }),
    is_complete: z.boolean().describe("Whether every trial of every shared task version has a score."),
    warnings: z.array(z.string()),
  })
  .meta({ id: "Comparison" });
export type Comparison = z.infer<typeof Comparison>;
