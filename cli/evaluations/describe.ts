import { describeLeftOut, describeSources } from "../../core/benchmarks/source.ts";
import { plural } from "../../core/encoding/text.ts";
import {
  type Evaluation,
  isCutRegrade,
  isFinished,
  type Summary,
  type Trial,
} from "../../core/evaluations/evaluation.ts";
import type { Statistics } from "../../core/evaluations/statistics.ts";
import {
  formatBounded,
  formatEstimate,
  formatFraction,
  formatGraderReward,
  formatMean,
  formatTotal,
} from "../../core/reports/numbers.ts";
import { BOUNDS_MEAN, CANCEL_REASONS, caveatsOf, describeCounts } from "../../core/reports/outline.ts";
import { EVIDENCE_MISSING } from "../../core/trials/verdict.ts";
import type { Client } from "../client/client.ts";
import { output } from "../terminal/commands.ts";
import { formatSeconds, listing, print, printJsonWith } from "../terminal/print.ts";

const MOST_ROWS = 60;

export function describeSummary(summary: Summary): string {
  return `Mean reward ${formatMean(summary)}: ${describeCounts(summary)}.`;
}

function describeStatistics(statistics: Statistics, repeats: number): string[] {
  const { mean_reward, reward_bounds, pass_rate, pass_rate_bounds, scored_tasks, pass_k, usage } = statistics;
  const lines: string[] = [];
  if (mean_reward && pass_rate) {
    const estimates = `mean reward ${formatEstimate(mean_reward, reward_bounds)}, pass rate ${formatEstimate(pass_rate, pass_rate_bounds)}`;
    lines.push(`With 95% intervals over ${plural(scored_tasks, "task")}: ${estimates}.`);
  }
  const most = pass_k.findLast(({ k, pass_at_k }) => k <= repeats && pass_at_k !== null);
  if (most && most.k > 1) {
    const some = formatBounded(most.pass_at_k, most.pass_at_k_bounds);
    lines.push(`pass@${most.k} ${some}, pass^${most.k} ${formatBounded(most.pass_all_k, most.pass_all_k_bounds)}.`);
  }
  if (statistics.scored < statistics.planned) lines.push(BOUNDS_MEAN);
  if (usage.tokens !== null || usage.cost_usd !== null) {
    lines.push(`Tokens ${formatTotal(statistics, "tokens")}, cost ${formatTotal(statistics, "cost_usd")}.`);
  }
  return lines;
}

/** One form for `run`, `regrade` and `results`. */
export async function printEvaluation(client: Client, evaluation: Evaluation): Promise<void> {
  const { id, ...rest } = evaluation;
  const { statistics } = await client.report(id);
  if (output.isJson) return printJsonWith({ evaluation_id: id, ...rest, statistics }, "trials", client.eachTrial(id));
  const { first, noVerdict, lacking, notRegraded, failed } = await skim(client.eachTrial(id));
  print(evaluation.summary.planned <= MOST_ROWS ? byTrial(first) : byTask(evaluation));
  printCauses("No verdict", noVerdict);
  printCauses("Scored, with evidence missing", lacking);
  printCauses("Not regraded", notRegraded);
  const { left_out = [] } = evaluation;
  if (left_out.length > 0) print(`\n${describeLeftOut(left_out)}:`);
  for (const { name, reason } of left_out) print(`  ${name}: ${reason}`);
  print(`\n${id} ${evaluation.status}. ${describeSummary(evaluation.summary)}`);
  for (const line of describeStatistics(statistics, evaluation.repeats)) print(line);
  for (const source of describeSources(evaluation.tasks)) print(`From ${source}`);
  if (evaluation.network === "none") {
    const hosts = evaluation.model_settings.allow_hosts;
    print(`Network: none${hosts.length > 0 ? ` but ${hosts.join(", ")}` : ""}.`);
  }
  if (evaluation.experiment) print(`It is an arm of an experiment: assay results ${evaluation.experiment.id}`);
  if (evaluation.cancel_reason) print(CANCEL_REASONS[evaluation.cancel_reason]);
  for (const caveat of caveatsOf(evaluation)) print(caveat);
  if (evaluation.current_id === id && isFinished(evaluation) && !evaluation.imported) {
    if (isCutRegrade(evaluation)) print(`To finish the regrade, with no agent: assay run --resume ${id}`);
    else if (evaluation.summary.scored < evaluation.summary.planned)
      print(`To run the trials with no score again: assay run --resume ${id}`);
  }
  if (failed) print(`To see why a trial failed: assay results ${failed.id}`);
}

/** Keeps only what is shown, however many trials there are. */
async function skim(trials: AsyncIterable<Trial>) {
  const [first, noVerdict, notRegraded] = [[] as Trial[], new Set<string>(), new Set<string>()];
  const lacking = new Set<string>();
  let failed: Trial | undefined;
  for await (const trial of trials) {
    const add = (causes: Set<string>, cause: string | null | undefined) =>
      cause && causes.size < MOST_ROWS && causes.add(`  ${trial.task}: ${cause}`);
    if (first.length < MOST_ROWS) first.push(trial);
    if (trial.status === "no_verdict") add(noVerdict, trial.cause);
    else if (trial.cause?.startsWith(EVIDENCE_MISSING)) add(lacking, trial.cause);
    add(notRegraded, trial.regrade_failure?.cause);
    if (trial.failure_category !== null) failed ??= trial;
  }
  return { first, noVerdict, lacking, notRegraded, failed };
}

function printCauses(title: string, causes: Set<string>): void {
  if (causes.size > 0) print(`\n${title}:\n${[...causes].join("\n")}`);
}

function byTrial(trials: Trial[]): string {
  const differs = trials.some((trial) => formatGraderReward(trial) !== null);
  return listing(trials, (trial) => ({
    "#": trial.index,
    task: trial.task,
    status: trial.status,
    reward: formatFraction(trial.reward),
    ...(differs && { grader: formatGraderReward(trial) ?? "" }),
    failure: trial.failure_category ?? "",
    time: formatSeconds(trial.duration_ms),
  }));
}

function byTask({ tasks }: Evaluation): string {
  return listing(tasks, ({ name, summary }) => ({
    task: name,
    scored: `${summary.scored}/${summary.planned}`,
    no_verdict: summary.no_verdict,
    mean_reward: formatMean(summary),
  }));
}
