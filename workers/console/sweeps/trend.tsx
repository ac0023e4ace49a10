import { formatMean, formatTime } from "../../../core/reports/numbers.ts";
import { describeRun } from "../../../core/sweeps/describe.ts";
import { isAgainst, isPartial, type SweepRun } from "../../../core/sweeps/sweep.ts";

const [TOP, HEIGHT] = [12, 180];
const TICKS = [0, 0.25, 0.5, 0.75, 1];

const yOf = (reward: number) => TOP + (1 - reward) * HEIGHT;

/**
 * Lower bounds from old to new, always on a scale of 0 to 1, so that noise does not look like a fall. A run with no
 * score is a gap, and a partial one is off the line. Positions across are percentages, so the plot fits any width and its text keeps its size.
 */
export function Trend({ runs: newestFirst, baseline }: { runs: SweepRun[]; baseline: string }) {
  const runs = newestFirst.filter(({ summary }) => summary !== null).toReversed();
  const points = runs.map((run, position) => ({
    run,
    x: `${runs.length === 1 ? 50 : 2 + (96 * position) / (runs.length - 1)}%`,
    reward: run.summary?.scored ? run.summary.reward_bounds.low : null,
  }));
  const line = points.filter(({ run }) => !isPartial(run));
  const [first, last] = [runs[0], runs.at(-1)];
  if (!first || !last) return null;
  return (
    <figure class="card trend">
      <svg
        role="img"
        aria-label="Mean reward of each run, from old to new. The table of runs has the figures."
        height={TOP + HEIGHT + 28}
      >
        {TICKS.map((tick) => (
          <>
            <line class="rule" x1="0" x2="100%" y1={yOf(tick)} y2={yOf(tick)} />
            <text x="-8" y={yOf(tick) + 4} text-anchor="end">
              {tick.toFixed(2)}
            </text>
          </>
        ))}
        {line.map(({ x, reward }, position) => {
          const before = line[position - 1];
          if (reward === null || !before || before.reward === null) return null;
          return <line class="path" x1={before.x} y1={yOf(before.reward)} x2={x} y2={yOf(reward)} />;
        })}
        {points.map(({ run, x, reward }) => {
          const label = `${formatTime(run.scheduled_for)}: ${formatMean(run.summary)}, ${describeRun(run, baseline)}`;
          const isWorse = run.comparison?.verdict === "worse" && isAgainst(baseline, run.comparison);
          return (
            reward !== null && (
              <circle
                class={isWorse ? "bad" : isPartial(run) ? "hollow" : undefined}
                cx={x}
                cy={yOf(reward)}
                r={isWorse ? 6 : 4}
              >
                <title>{label}</title>
              </circle>
            )
          );
        })}
        <text x={points[0]?.x} y={TOP + HEIGHT + 22} text-anchor={first === last ? "middle" : "start"}>
          {formatTime(first.scheduled_for)}
        </text>
        {first !== last && (
          <text x="98%" y={TOP + HEIGHT + 22} text-anchor="end">
            {formatTime(last.scheduled_for)}
          </text>
        )}
      </svg>
      <figcaption class="muted">
        Mean reward of each run, with each trial that has no score as 0. A large red point is a regression against the
        baseline, and a hollow one is a partial run.
      </figcaption>
    </figure>
  );
}
