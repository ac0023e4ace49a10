import { labelOf } from "../../../core/agents/spec.ts";
import { plural } from "../../../core/encoding/text.ts";
import type { Comparison } from "../../../core/evaluations/comparison.ts";
import type { Plan, PlannedTask } from "../../../core/evaluations/plan.ts";
import { statisticsOf, type TaskTally } from "../../../core/evaluations/statistics.ts";
import { formatChange } from "../../../core/reports/numbers.ts";
import { type Bounds, boundsOf } from "../../../core/statistics/bounds.ts";
import { hasFallen } from "../../../core/statistics/fall.ts";
import { mean } from "../../../core/statistics/intervals.ts";
import { type Difference, moreTasksNeeded, pairedDifference } from "../../../core/statistics/paired.ts";
import { exceeds, isSame } from "../../../core/statistics/tolerance.ts";

export type TalliedTask = Pick<PlannedTask, "name" | "digest" | "is_pack"> & TaskTally;

/** A finished evaluation. */
export interface Run extends Pick<Plan, "agent" | "repeats" | "seed" | "same_seed" | "imported"> {
  id: string;
  tasks: TalliedTask[];
  supersededBy?: string | null;
  keptScores?: number;
}

type Pair = [baseline: TalliedTask, candidate: TalliedTask];

const FELL = " That is for tasks of this kind. On these very tasks, B fell by more than chance would explain.";

const rewardOf = (task: TalliedTask, { repeats }: Run) => boundsOf(task.rewardSum, task.scored, repeats);
const trialsOf = ({ passed, rewardSum }: TalliedTask, { repeats }: Run) => ({ count: repeats, passed, rewardSum });
const passes = (task: TalliedTask, { repeats }: Run) => task.passed > repeats / 2;

/** Another harness digests a task in its own way, so only their names can pair its tasks with ours. */
const isAcrossHarnesses = (a: Run, b: Run) => a.imported?.harness !== b.imported?.harness;

function matchTasks(baseline: Run, candidate: Run) {
  const [left, right] = [new Set(baseline.tasks), new Set(candidate.tasks)];
  const take = (...keys: ("name" | "digest")[]) =>
    [...left].flatMap((a): Pair[] => {
      const b = candidate.tasks.find((each) => right.has(each) && keys.every((key) => each[key] === a[key]));
      return b && left.delete(a) && right.delete(b) ? [[a, b]] : [];
    });
  // A task that was only renamed is still the same version.
  const shared = [...take("digest", "name"), ...take("digest")];
  if (isAcrossHarnesses(baseline, candidate)) shared.push(...take("name"));
  const unlike = take("name");
  return { shared, unlike, left: [...left], right: [...right] };
}

export function compareRuns(baseline: Run, candidate: Run): Comparison {
  const { shared, unlike, left, right } = matchTasks(baseline, candidate);
  // A task that the candidate did not score stays in, at 0. One that the baseline did not would be a free win.
  const hasScores = shared.some(([, b]) => b.scored > 0);
  const isScored = ([a]: Pair) => hasScores && a.scored > 0;
  const paired = shared.filter(isScored);
  const gaps = (ofA: keyof Bounds, ofB: keyof Bounds) =>
    paired.map(([a, b]) => {
      const [from, to] = [rewardOf(a, baseline)[ofA], rewardOf(b, candidate)[ofB]];
      return isSame(from, to) ? 0 : to - from;
    });
  const [differences, least, most] = [gaps("low", "low"), gaps("high", "low"), gaps("low", "high")];
  const difference = paired.length === 0 ? null : pairedDifference(differences);
  const verdict = verdictOf(difference, least);
  const more = verdict === "no_detectable_difference" && !isAhead(difference) ? moreTasksNeeded(differences) : null;
  const sideOf = ({ id, agent, repeats }: Run, side: 0 | 1) => {
    const tasks = paired.map((pair) => pair[side]);
    return { evaluation_id: id, agent: labelOf(agent), statistics: statisticsOf(tasks, repeats, true) };
  };
  const missing = shared.reduce((n, [a, b]) => n + baseline.repeats - a.scored + candidate.repeats - b.scored, 0);
  const hasOtherWorlds = baseline.seed !== candidate.seed || baseline.same_seed !== candidate.same_seed;
  const leftOut = shared.length - paired.length + unlike.length + left.length + right.length;
  const fell = hasFallen(paired.map(([a, b]) => [trialsOf(a, baseline), trialsOf(b, candidate)]));
  const conclusion = conclude(verdict, difference, paired.length, more) + (fell && verdict !== "worse" ? FELL : "");
  return {
    baseline: sideOf(baseline, 0),
    candidate: sideOf(candidate, 1),
    verdict,
    sentence: leftOut === 0 ? conclusion : `${conclusion} This leaves out ${plural(leftOut, "task")}.`,
    paired_tasks: paired.length,
    difference,
    difference_bounds: difference && { low: mean(least), high: mean(most) },
    more_tasks_needed: more,
    fell_on_these_tasks: fell,
    flipped: paired
      .filter(([a, b]) => passes(a, baseline) !== passes(b, candidate))
      .map(([a, b]) => ({
        task: b.name,
        to: passes(b, candidate) ? "pass" : "fail",
        baseline: rewardOf(a, baseline).low,
        candidate: rewardOf(b, candidate).low,
      })),
    left_out: {
      unlike_versions: unlike.map(([a, b]) => ({ task: a.name, baseline: a.digest, candidate: b.digest })),
      only_in_baseline: left.map(({ name }) => name),
      only_in_candidate: right.map(({ name }) => name),
      unscored: shared
        .filter((pair) => !isScored(pair))
        .map(([a, b]) => ({ task: a.name, in: a.scored > 0 ? "candidate" : b.scored > 0 ? "baseline" : "both" })),
    },
    is_complete: missing === 0 && !baseline.keptScores && !candidate.keptScores,
    warnings: [
      missing > 0 &&
        `The shared tasks have ${plural(missing, "trial")} with no score, each taken as 0.${baseline.imported || candidate.imported ? "" : " See assay run --resume."}`,
      hasOtherWorlds && paired.some(([a]) => a.is_pack) && "The runs have unlike seeds, so their packs' worlds differ.",
      baseline.id === candidate.id && "A and B are the same evaluation.",
      isAcrossHarnesses(baseline, candidate) && "Tasks are paired by name alone: their versions may differ.",
      ...[baseline, candidate].flatMap(({ id, supersededBy, keptScores = 0, imported }) => [
        imported !== undefined && `${id} was imported from Harbor, and is unsigned.`,
        keptScores > 0 && `${id} has ${plural(keptScores, "score")} from an earlier grader.`,
        Boolean(supersededBy) && `${id} has been resumed or regraded. Its current results are in ${supersededBy}.`,
      ]),
    ].filter((warning) => warning !== false),
  };
}

const isAhead = (difference: Difference | null) => difference !== null && exceeds(difference.interval.low, 0);

/** `least` are the differences if every trial that the baseline lacks had passed, and a win must survive that. */
function verdictOf(difference: Difference | null, least: number[]): Comparison["verdict"] {
  if (difference === null) return "not_comparable";
  if (isAhead(difference) && isAhead(pairedDifference(least))) return "better";
  return exceeds(0, difference.interval.high) ? "worse" : "no_detectable_difference";
}

function conclude(verdict: Comparison["verdict"], difference: Difference | null, tasks: number, more: number | null) {
  if (difference === null) return "Nothing to compare: no task version has a score in both runs.";
  const { value, interval } = difference;
  const range = `${formatChange(interval.low)} to ${formatChange(interval.high)}`;
  const figures = `B minus A is ${formatChange(value)} in mean reward (95% interval ${range}) on ${plural(tasks, "task")}`;
  if (verdict !== "no_detectable_difference") return `B is ${verdict} than A: ${figures}.`;
  if (isAhead(difference))
    return `There is no detectable difference: ${figures}, but A's trials with no score could close that gap.`;
  const advice =
    more === null
      ? "only more tasks can narrow that"
      : `about ${plural(more, "more task")} would be needed to detect one of this size`;
  return `There is no detectable difference: ${figures}; ${advice}.`;
}
