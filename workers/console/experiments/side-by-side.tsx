import type { Child } from "hono/jsx";
import { cellOf } from "../../../core/evaluations/plan.ts";
import type { ExperimentReport } from "../../../core/experiments/experiment.ts";
import { Problem } from "../../../core/problems.ts";
import { formatAmount, formatFraction } from "../../../core/reports/numbers.ts";
import { type Cell, readCells } from "../../features/evaluations/cells.ts";
import type { EvaluationRow } from "../../features/evaluations/tables.ts";
import type { Org } from "../../platform/org.ts";
import { readTrial } from "../evidence/artifacts.ts";
import { why } from "../evidence/why.tsx";
import { Cells, TrialBadge } from "../kit/cells.tsx";
import { Link, Section, useVisit } from "../kit/index.ts";
import { withQuery } from "../kit/visit.ts";
import { trajectory } from "../trials/trajectory.tsx";
import { fromStart, type GridQuery } from "./grid.tsx";

/** On either side of the chosen one. */
const NEAR_REPEATS = 4;

type Side = "left" | "right";
type Choice = Cell & { letter: string; label: string };

/** Of the other arms' trials, the one whose reward is furthest from this one's. Among equals, the same repeat. */
function contrastTo(chosen: Choice, choices: Choice[]): Choice | undefined {
  const contrast = ({ reward }: Choice) => (reward === null ? -1 : Math.abs(reward - (chosen.reward ?? 0)));
  const distance = ({ repeat }: Choice) => Math.abs(repeat - chosen.repeat);
  const others = choices.filter(({ letter }) => letter !== chosen.letter);
  return others.sort((a, b) => contrast(b) - contrast(a) || distance(a) - distance(b))[0];
}

/** Changes one side, and keeps the other. */
function Picker({ side, choices, pair }: { side: Side; choices: Choice[]; pair: Record<Side, Choice> }) {
  const { url } = useVisit();
  const kept = { left: pair.left.letter + pair.left.index, right: pair.right.letter + pair.right.index };
  return (
    <div class="row">
      {[...Map.groupBy(choices, ({ letter }) => letter)].map(([letter, cells]) => (
        <div class="row" role="group" aria-label={`Arm ${letter}, for the ${side} side`}>
          <strong>{letter}</strong>
          <Cells
            cells={cells}
            current={pair[side].id}
            hrefOf={({ index }) =>
              `${withQuery(url, { ...kept, [side]: letter + index, ...fromStart(side) })}#side-by-side`
            }
          />
        </div>
      ))}
    </div>
  );
}

/** Null unless the query names a trial. */
export async function sideBySide(
  org: Org,
  { experiment }: ExperimentReport,
  arms: EvaluationRow[],
  query: GridQuery,
): Promise<{ section: Child; trialIds: string[] } | null> {
  const plan = arms[0]?.plan;
  if (query.left === undefined || !plan) return null;
  const { position, task, repeat } = cellOf(plan, Number(query.left.slice(1)));
  const read = (first: number, count: number) =>
    Promise.all(
      arms.map(async (arm, at) => {
        const [cells = []] = await readCells(org, arm, [position], Math.max(first, 0), count);
        const { letter = "", label = "" } = experiment.arms[at] ?? {};
        return cells.map((cell): Choice => ({ ...cell, letter, label }));
      }),
    );
  const choices = (await read(repeat - 1 - NEAR_REPEATS, 2 * NEAR_REPEATS + 1)).flat();
  const find = (place: string | undefined, among: Choice[]) =>
    among.find(({ letter, index }) => letter + index === place);
  const left = find(query.left, choices);
  const far = async (place: string) => find(place, (await read(Number(place.slice(1)) % plan.repeats, 1)).flat());
  const right =
    query.right === undefined
      ? left && contrastTo(left, choices)
      : (find(query.right, choices) ?? (await far(query.right)));
  if (!left || !right) throw new Problem("not_found", "The experiment has no such two trials of one task.");

  const pair = { left, right };
  const column = async (side: Side) => {
    const { id, letter, label, repeat: own } = pair[side];
    const { trial } = await readTrial(org, id);
    const place = { file: query[`${side}_file`], step: query[`${side}_step`] };
    return (
      <div>
        <div class="stack">
          <Picker side={side} choices={choices} pair={pair} />
          <div class="card stack">
            <h3>
              <Link to={`/trials/${id}`}>
                {letter}: {label}, repeat {own}
              </Link>
            </h3>
            <p class="row">
              <TrialBadge trial={trial} /> reward {formatFraction(trial.reward)} ·{" "}
              {formatAmount("duration_ms", trial.duration_ms)}
              {trial.cost_usd !== null && ` · ${formatAmount("cost_usd", trial.cost_usd)}`}
            </p>
          </div>
          {await why(org, trial, { id: `${side}-why` })}
        </div>
        <div class="stack">
          {await trajectory(org, trial, { ...place, prefix: `${side}_`, anchor: "side-by-side" })}
        </div>{" "}
      </div>
    );
  };
  const section = (
    <Section title={`Side by side: ${task.name}`} id="side-by-side">
      <div class="columns sides">
        {await column("left")}
        {await column("right")}
      </div>
    </Section>
  );
  return { section, trialIds: [left.id, right.id] };
}
