import { z } from "zod";
import { SweepRun } from "./sweep.ts";

const RunData = z.object({
  sweep_id: z.string(),
  sweep: z.string().describe("Its name."),
  suite: z.string(),
  run: SweepRun,
});

export const SWEEP_EVENTS = {
  "sweep.started": RunData.describe("A sweep has created an evaluation."),
  "sweep.skipped": RunData.describe("A slot was left out, because the run before it had not ended."),
  "sweep.failed": RunData.describe("A run could not start."),
  "sweep.finished": RunData.describe("A run has completed or was cancelled, and is compared with its baseline."),
  "sweep.regressed": RunData.describe("A run is worse than its baseline, by more than chance would explain."),
};
