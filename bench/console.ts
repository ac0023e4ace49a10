// How long a large evaluation and a long trajectory take to become usable in Chromium, against ones a hundredth the size.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pushTasks } from "../cli/tasks/push.ts";
import type { Evaluation } from "../core/evaluations/evaluation.ts";
import { loadTasks } from "../sandbox-runner/engine/task-files/load.ts";
import { outcomeOf, trajectoryOf } from "../test/console/results.ts";
import { startTeam } from "../test/console/team.ts";
import { playPool, playTrials } from "../test/played-trial.ts";
import { figure, type Row, ratio, rounds, timed } from "./frame.ts";
import { startServer, TASK } from "./server.ts";

const TARGET = 2;
/** A step says it five times, and so has about 2 KB. */
const SAID =
  "The total is rounded twice, once for each line and again for the order, so I will read how it is used. ".repeat(3);
/** Loaded, with its script, and drawn. */
const DRAWN = "new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))";

type Pair = readonly [large: number, small: number];

function* report(name: string, pairs: Pair[]) {
  yield figure(
    name,
    pairs.map(([large]) => large),
  );
  yield ratio(
    `${name}, against a hundredth`,
    pairs.map(([large, small]) => large / small),
    TARGET,
  );
}

function writeTasks(root: string, count: number): string[] {
  return Array.from({ length: count }, (_, at) => {
    const folder = join(root, `task-${at}`);
    mkdirSync(join(folder, "tests"), { recursive: true });
    for (const [path, text] of Object.entries(TASK)) writeFileSync(join(folder, path), text);
    writeFileSync(join(folder, "instruction.md"), `Do nothing, ${at} times.\n`);
    return folder;
  });
}

export const measure: Row = async function* ({ quick }) {
  const server = await startServer();
  const { page, base, client, stop } = await startTeam(server.url);
  const folder = mkdtempSync(join(tmpdir(), "assay-bench-"));
  try {
    const open = async (path: string, proof: string) => {
      const ms = await timed(() => page.goto(base + path).then(() => page.evaluate(DRAWN)));
      if (!(await page.content()).includes(proof)) throw new Error(`${path} does not say "${proof}".`);
      return ms;
    };
    const [trials, steps, count] = quick ? [1000, 500, 3] : [10_000, 2000, 9];
    // The large one has ten times the tasks and ten times the repeats, then a hundred times the tasks, then the repeats.
    const shapes = [
      [100, 10],
      [500, 5],
      [10, 10],
    ].slice(0, quick ? 1 : 3);
    const versions = await pushTasks(client, await loadTasks(writeTasks(folder, quick ? 100 : 500)));
    const tasks = versions.map(({ id }) => id);
    const record = (at: number) => outcomeOf(at % 5, "played", 0.01);
    const warm = await playTrials(client, tasks.slice(0, 10), {}, 10, { record });
    await rounds(5, () => open(`/evaluations/${warm}`, "100 of 100"));

    /** All its trials but the last have ended. */
    const start = async (taskCount: number, size: number) => {
      const request = { tasks: tasks.slice(0, taskCount), repeats: size / taskCount, pool: crypto.randomUUID() };
      const { id } = await client.createEvaluation({ ...request, agent: { name: "nop" } });
      const until = async (holds: (evaluation: Evaluation) => boolean) => {
        while (!holds(await client.evaluation(id))) await sleep(100);
      };
      await playPool(client, request.pool, size - 1, {}, record);
      await until(({ summary }) => summary.scored === size - 1);
      return {
        open: (left: number) => open(`/evaluations/${id}`, `${size - left} of ${size}`),
        finish: async () => {
          await playPool(client, request.pool, 1, {}, record);
          await until(({ status }) => status === "completed");
        },
      };
    };
    const [running, first, again]: [Pair[], Pair[], Pair[]] = [[], [], []];
    for (const [many = 0, few = 0] of shapes) {
      const [large, small] = [await start(many, trials), await start(few, trials / 100)];
      const pair = async (left: number): Promise<Pair> => [await large.open(left), await small.open(left)];
      running.push(...(await rounds(3, () => pair(1))));
      await large.finish();
      await small.finish();
      first.push(await pair(0));
      again.push(...(await rounds(5, () => pair(0))));
    }
    yield* report(`${trials} trials, opened first`, first);
    yield* report(`${trials} trials, opened again`, again);
    yield* report(`${trials} trials, still running`, running);

    const trajectory = async (length: number) =>
      `/trials/${await playTrials(client, tasks.slice(0, 1), { "trajectory.json": trajectoryOf(length, SAID) })}.0?tab=trajectory`;
    const [long, short] = [await trajectory(steps), await trajectory(steps / 100)];
    const openShort = () => open(short, `step-${steps / 100}`);
    await rounds(3, openShort);
    for (const step of [1, steps * 0.75])
      yield* report(
        `${steps} steps, at step ${step}`,
        await rounds(
          count,
          async (): Promise<Pair> => [await open(`${long}&step=${step}`, `step-${step}`), await openShort()],
        ),
      );
  } finally {
    await stop();
    await server.stop();
    rmSync(folder, { recursive: true });
  }
};
