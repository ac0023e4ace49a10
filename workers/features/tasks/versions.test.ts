import { afterAll, expect, test } from "vitest";
import { pushTasks } from "../../../cli/tasks/push.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../../test/api.ts";
import { writeTask } from "../../../test/tasks.ts";

const api = await startApi();
afterAll(() => api.stop());
const { client, request } = api.ours;
const read = async (...call: Parameters<typeof request>): Promise<any> => (await request(...call)).json();
const push = async (name: string, files: Parameters<typeof writeTask>[0]) =>
  (await pushTasks(client, await loadTasks([writeTask(files, name)])))[0]!;

test("an org that has nothing imports from the catalog, and a repeat leaves its own later version alone", async () => {
  const key = "silent-wrong-total";
  const listed = (await read("/catalog")).items.find(({ name }: any) => name === key);
  const { tasks } = await read("/catalog/imports", { json: { tasks: [key] } });
  expect(tasks).toMatchObject([listed]);
  const own = await push(key, {});
  expect((await read("/catalog/imports", { json: { tasks: [key] } })).tasks).toEqual(tasks);
  expect((await read(`/tasks/${key}`)).latest.id).toBe(own.id);
  expect((await api.theirs.request(`/blobs/${tasks[0].archive}`)).status).toBe(404);
  expect((await read("/catalog/imports", { json: { tasks: ["silent-wrong-totl"] } })).detail).toContain(`"${key}"?`);
});

test("the changes between versions name the parts and the files, and say if a regrade is possible", async () => {
  const first = await push("edited", { "tests/same-size": "one\n", "tests/gone": "x\n" });
  const second = await push("edited", { "tests/same-size": "two\n", "tests/data": Buffer.from([0, 1]) });
  const changes = await read("/tasks/edited/changes");
  expect(changes).toMatchObject({ from: first.id, to: second.id, parts: ["tests"], can_regrade: true });
  expect(changes.files).toEqual([
    { path: "tests/data", status: "added" },
    { path: "tests/gone", status: "deleted" },
    { path: "tests/same-size", status: "modified" },
  ]);
  expect(changes.diff).toContain("-one\n+two\n");
  expect(changes.diff).toContain("Binary files /dev/null and b/tests/data differ");
  expect(await read(`/tasks/edited/changes?to=${first.digest}`)).toMatchObject({ from: null, can_regrade: false });
  expect((await request(`/tasks/edited/changes?from=${(await push("other", {})).id}`)).status).toBe(404);
});

test("a change of settings alone is named, with the old and the new value", async () => {
  const config = (seconds: number, more = "") => ({ "task.toml": `[agent]\ntimeout_sec = ${seconds}\n${more}` });
  await push("timed", config(60));
  await push("timed", config(90, "[environment]\ncpus = 3\n"));
  expect(await read("/tasks/timed/changes")).toMatchObject({
    parts: [],
    settings: [
      { name: "agent's time limit", from: "60 s", to: "90 s" },
      { name: "CPUs", to: "3" },
    ],
  });
});

test("a push of a stored version refreshes what an earlier release made of it, and keeps its digests", async () => {
  const { id, digests } = await push("stale", {});
  const { runtime: _, ...older } = digests;
  await api.db
    .prepare("update task_versions set facts = json_patch(facts, ?) where id = ?")
    .bind(JSON.stringify({ digests: { runtime: null }, unsupported: ["MCP servers"] }), id)
    .run();
  const again = await push("stale", {});
  expect([again.id, again.unsupported, again.digests]).toEqual([id, [], older]);
});

test("a check is kept for its version, and a run of other checks does not wipe out a finding", async () => {
  const { digest } = await push("checked", {});
  const record = (check: string, outcome: string) => {
    const probes = [{ check, label: check, outcome, detail: "a hole", reward: 1, trial_id: null }];
    return read("/tasks/checked/check", { method: "PUT", json: { digest, probes } });
  };
  await record("nop", "error");
  expect(await record("oracle", "passed")).toMatchObject({ status: "failed", findings: [{ check: "nop" }] });
  expect(await record("nop", "not_run")).toMatchObject({ status: "failed" });
  expect(await record("nop", "passed")).toMatchObject({ status: "passed", skipped: expect.arrayContaining(["wrong"]) });
  await push("checked", { "tests/new": "x" });
  expect(await read("/tasks/checked/check")).toEqual({ check: null });
  expect((await read(`/tasks/checked/check?version=${digest}`)).check.probes).toHaveLength(2);
});
