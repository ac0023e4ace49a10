import { labelOf } from "../../core/agents/spec.ts";
import { formatMean } from "../../core/reports/numbers.ts";
import { describeRun } from "../../core/sweeps/describe.ts";
import { upcomingSlots } from "../../core/sweeps/schedule.ts";
import type { Sweep, SweepRun } from "../../core/sweeps/sweep.ts";
import { listing, table } from "../terminal/print.ts";

function clockIn({ time_zone: timeZone }: Sweep, time: string | number): string {
  return new Date(time).toLocaleString("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" });
}

export function describeSweep(sweep: Sweep): string {
  const { name, cron, time_zone: timeZone, next_run_at, baseline, evaluation } = sweep;
  const slots = next_run_at === null ? [] : upcomingSlots({ cron, timeZone }, Date.parse(next_run_at) - 1000, 3);
  return table([
    ["Sweep", `${name}: ${evaluation.suite} with ${labelOf(evaluation.agent)}`],
    ["Schedule", `${cron} in ${timeZone}`],
    ["Next", sweep.paused ? "paused" : slots.map((slot) => clockIn(sweep, slot)).join(", ")],
    ["Baseline", baseline],
  ]);
}

export function describeSweeps(sweeps: Sweep[]): string {
  const lastOf = (run: SweepRun, baseline: string) =>
    [run.status, describeRun(run, baseline)].filter(Boolean).join(", ");
  return listing(sweeps, (sweep) => ({
    sweep: sweep.name,
    suite: sweep.evaluation.suite,
    agent: labelOf(sweep.evaluation.agent),
    schedule: `${sweep.cron} in ${sweep.time_zone}`,
    next: sweep.next_run_at === null ? "paused" : clockIn(sweep, sweep.next_run_at),
    last_run: sweep.last_run ? lastOf(sweep.last_run, sweep.baseline) : "no recorded runs",
  }));
}

export function describeRuns(sweep: Sweep, runs: SweepRun[]): string {
  return listing(runs, (each) => ({
    when: clockIn(sweep, each.scheduled_for),
    by: each.missed_slots > 0 ? `schedule (+${each.missed_slots} missed)` : each.trigger,
    status: each.status,
    reward: formatMean(each.summary),
    scored: each.summary && `${each.summary.scored}/${each.summary.planned}`,
    no_verdict: each.summary?.no_verdict ?? null,
    evaluation: each.evaluation_id,
    "against the baseline (95%)": describeRun(each, sweep.baseline),
  }));
}
