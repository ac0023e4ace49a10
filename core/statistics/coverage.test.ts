import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { DIFFICULTIES, seeded } from "../../test/simulation.ts";
import { clusteredInterval, type Interval, mean } from "./intervals.ts";
import { pairedDifference } from "./paired.ts";

const RUNS = 2000;
const SIZES = [1, 3, 5, 10, 23, 50, 200];
const REPEATS = [1, 5];

const PLACES = Array.from({ length: 20_000 }, (_, index) => (index + 0.5) / 20_000);

function passRate(random: () => number, chance: number, repeats: number): number {
  let passed = 0;
  for (let repeat = 0; repeat < repeats; repeat++) if (random() < chance) passed++;
  return passed / repeats;
}

type Experiment = (chance: (place: number) => number) => {
  truth: number;
  observe: (random: () => number, repeats: number) => number;
  interval: (values: number[]) => Interval;
};

const difference =
  (improve: (chance: number) => number): Experiment =>
  (chance) => ({
    truth: mean(PLACES.map((place) => improve(chance(place)) - chance(place))),
    observe(random, repeats) {
      const before = chance(random());
      return passRate(random, improve(before), repeats) - passRate(random, before, repeats);
    },
    interval: (values) => pairedDifference(values).interval,
  });

const EXPERIMENTS: Record<string, Experiment> = {
  "pass rate": (chance) => ({
    truth: mean(PLACES.map(chance)),
    observe: (random, repeats) => passRate(random, chance(random()), repeats),
    interval: clusteredInterval,
  }),
  "partial credit": (chance) => ({
    truth: mean(PLACES.map(chance)),
    observe: (random, repeats) => passRate(random, chance(random()), 3 * repeats),
    interval: clusteredInterval,
  }),
  "difference, equal agents": difference((chance) => chance),
  "difference, one agent better": difference(Math.sqrt),
  "difference, easiest tasks broken": difference((chance) => (chance > 0.9 ? 0 : chance)),
};

/** The lowest and highest coverage, in percent, over every difficulty and number of repeats. */
function coverage(experiment: Experiment, tasks: number): [number, number] {
  const random = seeded(tasks);
  const measured = Object.values(DIFFICULTIES).flatMap((chance) => {
    const { truth, observe, interval } = experiment(chance);
    return REPEATS.map((repeats) => {
      let covered = 0;
      for (let run = 0; run < RUNS; run++) {
        const values: number[] = [];
        while (values.length < tasks) values.push(observe(random, repeats));
        const { low, high } = interval(values);
        if (low <= truth && truth <= high) covered++;
      }
      return (100 * covered) / RUNS;
    });
  });
  return [Math.min(...measured), Math.max(...measured)];
}

const ranges = new Map<string, [number, number][]>();
function rangesOf(name: string): [number, number][] {
  if (!ranges.has(name))
    ranges.set(
      name,
      SIZES.map((tasks) => coverage(EXPERIMENTS[name]!, tasks)),
    );
  return ranges.get(name)!;
}

test.each(Object.keys(EXPERIMENTS))("%s: coverage is 93 to 97 percent, or more with few tasks", (name) => {
  for (const [column, [lowest, highest]] of rangesOf(name).entries()) {
    const tasks = SIZES[column]!;
    expect(lowest, `${tasks} tasks`).toBeGreaterThanOrEqual(93);
    if (tasks >= (name.startsWith("difference") ? 50 : 23)) expect(highest, `${tasks} tasks`).toBeLessThanOrEqual(97);
  }
});

test("the manual states the measured coverage", () => {
  const rows = Object.keys(EXPERIMENTS).map((name) => {
    const cells = rangesOf(name).map((range) => [...new Set(range.map((each) => each.toFixed(1)))].join("–"));
    return `| ${[name, ...cells].join(" | ")} |\n`;
  });
  const manual = readFileSync(new URL("../../docs/reference/statistics.md", import.meta.url), "utf8");
  expect(manual.split(/^/m).filter((line) => /^\| [a-z][^|]+\| \d+\.\d/.test(line))).toEqual(rows);
});
