import { expect, test } from "vitest";
import { follow } from "../../../cli/evaluations/follow.ts";
import { Home } from "../../../cli/local/home.ts";
import { pushTasks } from "../../../cli/tasks/push.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { COUNTER_WORLD, writePack } from "../../../test/packs.ts";
import { nop, oracle, shared, sharedClient } from "../../../test/trials.ts";

const client = await sharedClient();
const API = `${client.connection.url}/api/v1`;
const headers = { authorization: `Bearer ${new Home(shared.path).apiKey}`, "content-type": "application/json" };
const send = async (path: string, json?: object): Promise<any> =>
  (await fetch(API + path, { headers, ...(json && { method: "POST", body: JSON.stringify(json) }) })).json();

const world = (text: string) => ({ "environment/world.mjs": text });
// Its trajectory is too large to travel with the result, and is streamed from a blob.
const wordy = writePack({ "instruction.md": `${"Bring the count to its target.\n".repeat(1500)}` }, "rollout-wordy");
const packs = [writePack(world(COUNTER_WORLD), "rollout-plain"), wordy, writePack(world("("), "rollout-broken")];
const versions = await pushTasks(client, await loadTasks(packs));
const tasks = versions.map(({ id }) => id);

async function exported(request: object, limit: number) {
  const { id } = await follow(client, await send("/rollouts", request), new AbortController().signal);
  const pages: any[][] = [];
  for (let next: string | undefined = `${API}/rollouts/${id}/export?limit=${limit}`; next; ) {
    const response: Response = await fetch(next, { headers });
    const lines = (await response.text()).split("\n");
    expect(lines.pop()).toBe("");
    pages.push(lines.map((line) => JSON.parse(line)));
    next = /<(.+)>; rel="next"/.exec(response.headers.get("link") ?? "")?.[1];
  }
  return { id, pages, lines: pages.flat() };
}

test("a batch is listed, and exported with one line for each trial", async () => {
  const { id, pages, lines } = await exported({ tasks, agent: oracle, repeats: 2, seed: 7 }, 4);
  expect(pages.map(({ length }) => length)).toEqual([4, 2]);
  const scored = { status: "scored", reward: 1, stages: [{ name: "reached", score: 1 }] };
  const failed = { status: "no_verdict", reward: null, failure_category: "world_failed" };
  expect(lines).toMatchObject(
    versions.flatMap(({ name, digest }) =>
      [7, 8].map((seed) => ({ task: name, task_digest: digest, seed, ...(name.endsWith("broken") ? failed : scored) })),
    ),
  );
  for (const { trial_id, trajectory } of lines.slice(0, 4)) {
    const stored = Buffer.from(await client.artifact(id, trial_id, "trajectory.json")).toString();
    expect(trajectory).toEqual(JSON.parse(stored));
    const calls = trajectory.steps.flatMap((step: any) => step.tool_calls ?? []);
    expect(calls.map((call: any) => call.function_name)).toEqual(["look", "add"]);
  }

  const plain = await client.createEvaluation({ tasks: tasks.slice(0, 1), agent: nop });
  const listed = (await send("/rollouts")).items.map((item: any) => item.id);
  expect([listed.includes(id), listed.includes(plain.id)]).toEqual([true, false]);
  expect(await send(`/rollouts/${id}`)).toMatchObject({ kind: "rollout", summary: { scored: 4, no_verdict: 2 } });
});

test("same_seed gives every repeat one world", async () => {
  const { lines } = await exported({ tasks: tasks.slice(0, 1), agent: nop, repeats: 2, seed: 7, same_seed: true }, 9);
  expect(lines).toMatchObject(Array(2).fill({ seed: 7, reward: 0 }));
});

test("a batch is exported only once it is over, and trials that never ran keep their lines", async () => {
  const { id } = await send("/rollouts", { tasks: tasks.slice(0, 1), agent: nop, pool: "nobody" });
  expect(await send(`/rollouts/${id}/export`)).toMatchObject({ code: "not_finished" });
  await client.cancel(id);
  expect(await send(`/rollouts/${id}/export`)).toMatchObject({ status: "cancelled", reward: null, trajectory: null });
});
