import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { DIFFICULTIES, seeded } from "../../test/simulation.ts";
import { exactChance, FALL_LIMITS, hasFallen, type Repeated } from "./fall.ts";
import { pairedDifference } from "./paired.ts";

const trials = (count: number, passed: number, rewardSum = passed) => ({ count, passed, rewardSum });
const tasksOf = (count: number, ...passes: [number, number][]) =>
  passes.map(([before, after]): Repeated => [trials(count, before), trials(count, after)]);
const times = <Item>(count: number, item: Item): Item[] => Array(count).fill(item);

test.each<[string, Repeated[], boolean]>([
  ["three tasks fall once each", tasksOf(1, [1, 0], [1, 0], [1, 0]), true],
  ["two do", tasksOf(1, [1, 0], [1, 0]), false],
  ["two of three do", tasksOf(1, [1, 0], [1, 0], [1, 1]), false],
  ["one of three falls five times", tasksOf(5, [5, 0], [5, 5], [0, 0]), true],
  ["one of three falls three times", tasksOf(3, [3, 0], [3, 3], [0, 0]), false],
  ["one falls and one rises", tasksOf(5, [5, 0], [0, 5]), false],
  ["all rise", tasksOf(5, [0, 5], [0, 5]), false],
  ["partial rewards fall, and nothing ever passed", times(3, [trials(5, 0, 4.5), trials(5, 0, 0.5)]), true],
  [
    "passes are lost, but the mean reward rises",
    [...tasksOf(5, [5, 0]), ...times<Repeated>(2, [trials(5, 0), trials(5, 0, 4)])],
    false,
  ],
  ["there are no tasks", [], false],
])("%s", (_, tasks, expected) => expect(hasFallen(tasks)).toBe(expected));

test("the exact chance is Fisher's, with unlike repeats and with very many", () => {
  expect(exactChance(tasksOf(4, [3, 1]))).toBeCloseTo(17 / 70, 12);
  expect(exactChance([[trials(5, 5), trials(2, 0)], ...tasksOf(1, [1, 0])])).toBeCloseTo(1 / 21 / 2, 12);
  expect(exactChance(tasksOf(2000, [1000, 1000]))).toBeCloseTo(0.5126, 4);
  expect(exactChance(times(FALL_LIMITS.exactPasses + 1, tasksOf(1, [1, 0])).flat())).toBeNull();
});

const RUNS = 2000;
const SIZES = [1, 3, 5, 10, 23, 50];
const SPREADS = [...Object.values(DIFFICULTIES), () => 0.5];

/** The highest percentage of runs, over the spreads of difficulty, in which an unchanged agent is called worse. */
function falseAlarms(size: number, repeats: number): { alone: number; sweep: number } {
  const random = seeded(size * repeats);
  const run = (chance: number) => trials(repeats, times(repeats, chance).filter((each) => random() < each).length);
  const rates = SPREADS.map((spread) => {
    let [alone, sweep] = [0, 0];
    for (let round = 0; round < RUNS; round++) {
      const tasks = times(size, 0)
        .map(() => spread(random()))
        .map((chance): Repeated => [run(chance), run(chance)]);
      const fell = hasFallen(tasks);
      const { high } = pairedDifference(
        tasks.map(([before, after]) => (after.passed - before.passed) / repeats),
      ).interval;
      if (fell) alone++;
      if (fell || high < 0) sweep++;
    }
    return { alone: (100 * alone) / RUNS, sweep: (100 * sweep) / RUNS };
  });
  return { alone: Math.max(...rates.map(({ alone }) => alone)), sweep: Math.max(...rates.map(({ sweep }) => sweep)) };
}

test.each([1, 3, 10])("with %i repeats false alarms are rare, and the manual states how rare", (repeats) => {
  const rates = SIZES.map((size) => falseAlarms(size, repeats));
  for (const { alone, sweep } of rates) expect([alone <= 2.5, sweep <= 3]).toEqual([true, true]);
  const cells = rates.map(({ alone, sweep }) => `${alone.toFixed(1)} / ${sweep.toFixed(1)}`);
  const manual = readFileSync(new URL("../../docs/reference/statistics.md", import.meta.url), "utf8");
  expect(manual.split("\n").find((line) => line.startsWith(`| × ${repeats} |`))).toBe(
    `| × ${repeats} | ${cells.join(" | ")} |`,
  );
});
