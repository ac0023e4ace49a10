import { formatChange, formatFraction } from "../reports/numbers.ts";
import { isAgainst, isPartial, type RunComparison, type SweepRun } from "./sweep.ts";

const BARS = "▁▂▃▄▅▆▇█";

/** Why a run has no verdict against the sweep's baseline, if it has none. */
export function whyUncompared(run: SweepRun, baseline: string): string | null {
  const { reason, summary, comparison, evaluation_id } = run;
  if (!summary) return reason ?? "";
  if (evaluation_id === baseline) return "the baseline";
  if (isPartial(run) && comparison?.verdict !== "worse")
    return `partial: ${summary.scored} of ${summary.planned} scored`;
  if (summary.scored === 0) return "no trial has a score";
  return comparison ? null : "no baseline yet";
}

/** What follows a verdict. The interval is about other tasks too, so it is left out where these alone decided. */
export function describeDifference(comparison: RunComparison, baseline: string): string {
  if (!comparison.difference) return "";
  const { value, interval } = comparison.difference;
  const isOfTheseTasks = comparison.verdict === "worse" && interval.high >= 0;
  const range = isOfTheseTasks ? "on these tasks" : `(${formatChange(interval.low)} to ${formatChange(interval.high)})`;
  return `${formatChange(value)} ${range}${isAgainst(baseline, comparison) ? "" : ", against an earlier baseline"}`;
}

/** How a run stands against the sweep's baseline, or why it does not. */
export function describeRun(run: SweepRun, baseline: string): string {
  const [{ comparison }, why] = [run, whyUncompared(run, baseline)];
  if (why !== null || !comparison) return why ?? "";
  const words = comparison.verdict === "worse" ? "REGRESSED" : comparison.verdict.replaceAll("_", " ");
  return [words, describeDifference(comparison, baseline)].filter(Boolean).join(": ");
}

/** Lower bounds of whole runs from old to new, always on a scale of 0 to 1, so that noise does not look like a fall. Null with none. */
export function trendOf(newestFirst: SweepRun[]): string | null {
  const rewards = newestFirst
    .filter((run) => !isPartial(run))
    .flatMap(({ summary }) => (summary?.scored ? summary.reward_bounds.low : []))
    .toReversed();
  if (rewards.length === 0) return null;
  const bars = rewards.map((reward) => BARS[Math.round(reward * (BARS.length - 1))]).join("");
  return `${formatFraction(rewards[0] ?? null)} ${bars} ${formatFraction(rewards.at(-1) ?? null)}`;
}
