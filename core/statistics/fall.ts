// Whether an agent did worse on a fixed set of tasks. Only its repeats vary then, so a few tasks can be enough.
import { mean, sum } from "./intervals.ts";
import { reaches } from "./tolerance.ts";

export const FALL_LIMITS = {
  /** Passes that could have been in either run. The exact test's work grows with their square. */
  exactPasses: 2000,
} as const;

/** The two tests share 1 false alarm in 40. Three tasks that each pass once and then fail have the chance 1 in 64. */
const BOUND_LEVEL = 1 / 64;
const EXACT_LEVEL = 1 / 40 - BOUND_LEVEL;

/** One task's trials in one run. */
export interface Trials {
  count: number;
  passed: number;
  rewardSum: number;
}

export type Repeated = [before: Trials, after: Trials];

/** Hoeffding's bound on the chance of such a fall in mean reward: no reward varies more than a fair coin does. */
function boundedChance(tasks: readonly Repeated[], fall: number): number {
  const trials = sum(tasks.map(([before, after]) => Math.min(before.count, after.count)));
  const part = (share: number) => (share > 0 ? share * Math.log(2 * share) : 0);
  return Math.exp(-2 * trials * (part((1 + fall) / 2) + part((1 - fall) / 2)));
}

/** The fewest and the most of a task's passes that the second run could have had. */
function rangeOf([before, after]: Repeated): [least: number, most: number] {
  const passed = before.passed + after.passed;
  return [Math.max(passed - before.count, 0), Math.min(passed, after.count)];
}

/** The hypergeometric chance of each number in that range. In logarithms, since the ends can be below any float. */
function chancesOf(task: Repeated): number[] {
  const [[before, after], [least, most]] = [task, rangeOf(task)];
  const passed = before.passed + after.passed;
  const logs = [0];
  for (let had = least, log = 0; had < most; had++) {
    log += Math.log(((passed - had) * (after.count - had)) / ((had + 1) * (before.count - passed + had + 1)));
    logs.push(log);
  }
  const peak = Math.max(...logs);
  const weights = logs.map((log) => Math.exp(log - peak));
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}

/** Fisher's exact test, by task: the chance of so few passes afterwards, were each task's trials shuffled between the runs. */
export function exactChance(tasks: readonly Repeated[]): number | null {
  const open = tasks.filter((task) => rangeOf(task)[0] < rangeOf(task)[1]);
  if (sum(open.map(rangeOf).map(([least, most]) => most - least)) > FALL_LIMITS.exactPasses) return null;
  const seen = sum(open.map((task) => task[1].passed - rangeOf(task)[0]));
  // The chance of each total up to the one seen.
  let totals = Array.from({ length: seen + 1 }, (_, total): number => (total === 0 ? 1 : 0));
  for (const chances of open.map(chancesOf)) {
    const earlier = totals;
    totals = earlier.map((_, total) =>
      chances.reduce((all, chance, own) => all + chance * (earlier[total - own] ?? 0), 0),
    );
  }
  return sum(totals);
}

/** For an unchanged agent whose trials are independent, this holds at most 1 time in 40. */
export function hasFallen(tasks: readonly Repeated[]): boolean {
  const fall = mean(tasks.map(([before, after]) => before.rewardSum / before.count - after.rewardSum / after.count));
  if (tasks.length === 0 || reaches(0, fall)) return false;
  return reaches(BOUND_LEVEL, boundedChance(tasks, fall)) || reaches(EXACT_LEVEL, exactChance(tasks) ?? 1);
}
