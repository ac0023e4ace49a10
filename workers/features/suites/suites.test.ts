import { afterAll, expect, test } from "vitest";
import { pushTasks } from "../../../cli/tasks/push.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../../test/api.ts";
import { writeTask } from "../../../test/tasks.ts";

const { ours, theirs, stop } = await startApi();
afterAll(stop);

const push = async (name: string, text: string) =>
  (await pushTasks(ours.client, await loadTasks([writeTask({ "instruction.md": text }, name)])))[0]!;
const [one, two] = [await push("one", "1"), await push("two", "2")];
const create = (json: object) => ours.request("/suites", { json });

test("a suite keeps its versions: the same content is a replay, and other content is refused", async () => {
  const replayed = async (tasks: string[]) =>
    (await create({ name: "pair", tasks })).headers.get("idempotent-replayed");
  expect([await replayed(["one", "two"]), await replayed([two.id, `one@${one.digest}`])]).toEqual(["false", "true"]);
  await push("one", "edited");
  expect(await (await create({ name: "pair", tasks: ["one", "two"], description: "new" })).json()).toMatchObject({
    status: 409,
    fields: ["tasks", "description"],
    detail: expect.stringContaining("other tasks (one)"),
  });
  const { tasks } = await ours.client.createEvaluation({ suite: "pair", agent: { name: "nop" } });
  expect(tasks.map(({ digest }) => digest)).toEqual([one.digest, two.digest]);
});

test("of two contents that race for a name, one wins", async () => {
  const responses = await Promise.all([one, two].map(({ id }) => create({ name: "race", tasks: [id] })));
  expect(new Set(responses.map(({ status }) => status))).toEqual(new Set([201, 409]));
});

test.each([
  [{ name: "horizon", tasks: ["one"] }, /built-in/],
  [{ name: "horizon-v1.0.0", tasks: ["one"] }, /built-in/],
  [{ name: "a/b", tasks: ["one"] }, /^name:/],
  [{ name: "bad", tasks: [] }, /^tasks:/],
  [{ name: "bad", tasks: ["two", "two"] }, /two is named twice/],
  [{ name: "bad", tasks: ["three"] }, /no task "three"/],
])("%j is refused", async (json, detail) => {
  await expect(ours.client.createSuite(json)).rejects.toThrow(detail);
});

test("suites are listed in pages, and only to their own org", async () => {
  for (const name of ["a", "b"]) await create({ name, tasks: ["two"] });
  expect(await (await ours.request("/suites?limit=1&cursor=a")).json()).toMatchObject({
    items: [{ name: "b", task_count: 1 }],
  });
  expect(await theirs.client.suites()).toEqual([]);
  for (const path of ["/suites/a", "/results/protocol?suite=a"]) {
    expect([(await ours.request(path)).status, (await theirs.request(path)).status]).toEqual([200, 404]);
  }
});
