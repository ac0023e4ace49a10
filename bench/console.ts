// How long a large evaluation and a long trajectory take to open in Chromium, against small ones.
import { Client } from "../cli/client/client.ts";
import { pushTasks } from "../cli/tasks/push.ts";
import { Connection } from "../sandbox-runner/engine/client/connection.ts";
import { catalog } from "../sandbox-runner/engine/task-files/catalog.ts";
import { loadTasks } from "../sandbox-runner/engine/task-files/load.ts";
import { openWindow, startBrowser } from "../test/browser.ts";
import { outcomeOf, trajectoryOf } from "../test/console/results.ts";
import { Person } from "../test/people.ts";
import { playTrials } from "../test/played-trial.ts";
import { figure, type Row, ratio, rounds, timed } from "./frame.ts";
import { type Server, startServer } from "./server.ts";

const [TASKS, PLAYED_REPEATS] = [10, 5];
const SERVER_MS = `performance.getEntriesByType("navigation").map((each) => each.responseStart - each.requestStart)[0]`;
const SAID = "The total is rounded twice, once for each line and again for the order, so I will read how it is used.";

type Opened = Record<"ms" | "server", number>;

/** A copy of a played evaluation with another number of repeats, which nobody has opened yet. */
async function copy({ db }: Server, original: string, repeats: number): Promise<string> {
  const id = `ev_${crypto.randomUUID().slice(-12)}`;
  const statements = [
    `insert into evaluations (id, org_id, project_id, kind, task_set, status, created_at, finished_at, plan)
      select ?1, org_id, project_id, kind, task_set, status, created_at, finished_at, json_set(plan, '$.repeats', ${repeats})
      from evaluations where id = ?2`,
    `with recursive n(i) as (select 0 union all select i + 1 from n where i < ${TASKS * repeats - 1})
      insert into trials (org_id, evaluation_id, idx, version, status, reward, failure_category, detail, location, countersignature)
      select org_id, ?1, i, version, status, reward, failure_category, detail, location, countersignature
      from n cross join trials where evaluation_id = ?2 and idx = i / ${repeats} * ${PLAYED_REPEATS} + i % ${PLAYED_REPEATS}`,
  ];
  await db.batch(statements.map((sql) => ({ sql, values: [id, original] })));
  return id;
}

export const measure: Row = async function* ({ quick }) {
  const browser = await startBrowser();
  const server = await startServer();
  try {
    const { url } = server;
    const owner = await new Person(url).signUp();
    const client = new Client(new Connection({ url, apiKey: (await owner.makeKey("owner")).key }));
    const tasks = (await pushTasks(client, await loadTasks([...catalog().keys()].slice(0, TASKS)))).map(({ id }) => id);
    const played = await playTrials(client, tasks, {}, PLAYED_REPEATS, {
      record: (at) => outcomeOf(at % 5, "played", 0.01),
    });
    const page = await openWindow(browser, url, owner);
    const open = async (path: string, proof: string) => {
      const ms = await timed(async () => {
        await page.goto(`/app/${owner.org}${path}`);
        await page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))");
      });
      if (!(await page.content()).includes(proof)) throw new Error(`${path} does not say "${proof}".`);
      return { ms, server: await page.evaluate<number>(SERVER_MS) };
    };
    const count = quick ? 2 : 5;
    function* report(name: string, times: (readonly [Opened, Opened])[]) {
      yield figure(
        name,
        times.map(([large]) => large.ms),
      );
      yield ratio(
        `${name}, against 10`,
        times.map(([large, small]) => large.ms / small.ms),
        3,
      );
      yield figure(
        `${name}, the server's part`,
        times.map(([large]) => large.server),
      );
      yield ratio(
        `${name}, the server's part against 10`,
        times.map(([large, small]) => large.server / small.server),
      );
    }

    const trials = quick ? 1000 : 10_000;
    await rounds(3, () => open(`/evaluations/${played}`, "50 of 50"));
    const times = await rounds(count, async () => {
      const [large, small] = [await copy(server, played, trials / TASKS), await copy(server, played, 1)];
      const pair = async () =>
        [
          await open(`/evaluations/${large}`, `${trials} of ${trials}`),
          await open(`/evaluations/${small}`, "10 of 10"),
        ] as const;
      return { first: await pair(), again: await pair() };
    });
    yield* report(
      `${trials} trials, opened first`,
      times.map(({ first }) => first),
    );
    yield* report(
      `${trials} trials, opened again`,
      times.map(({ again }) => again),
    );

    const steps = quick ? 500 : 5000;
    const trajectory = async (length: number) =>
      `/trials/${await playTrials(client, tasks.slice(0, 1), { "trajectory.json": trajectoryOf(length, SAID) })}.0?tab=trajectory`;
    const [long, short] = [await trajectory(steps), await trajectory(10)];
    await open(short, "step-10");
    yield* report(
      `${steps} steps`,
      await rounds(count, async () => [await open(long, `of ${steps}`), await open(short, "step-10")] as const),
    );
  } finally {
    await Promise.all([browser.close(), server.stop()]);
  }
};
