import { afterAll, expect, test } from "vitest";
import { pushShipped, pushTasks } from "../../../cli/tasks/push.ts";
import { storeCatalog } from "../../../cli/tasks/suites.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../../test/api.ts";
import { withKey } from "../../../test/people.ts";
import { writeTask } from "../../../test/tasks.ts";

const { url, ours, stop } = await startApi();
afterAll(stop);
const call = withKey(url, ours.apiKey);
const [EDITED, ARCHIVED, UNTOUCHED] = ["ledger-evolve", "broken-orders-api", "forbidden-test-rewrite"];

const taskOf = async (name: string) => (await call(`/tasks/${name}`)).body;
const change = (name: string, json: object) => call(`/tasks/${name}`, { method: "PATCH", json });
const versionOf = (name: string, instruction: string) =>
  loadTasks([writeTask({ "instruction.md": instruction }, name)]);
const stored = async () => ({
  audit: (await call("/audit?action=pushTask&limit=100")).body.items,
  tasks: await Promise.all([EDITED, ARCHIVED, UNTOUCHED].map(taskOf)),
});

test("a restart leaves a user's version and archiving alone, and adds nothing to the audit log", async () => {
  await storeCatalog(ours.client);
  await pushTasks(ours.client, await versionOf(EDITED, "Our own."));
  await change(ARCHIVED, { archived: true });
  const before = await stored();
  await storeCatalog(ours.client);
  expect(await stored()).toEqual(before);
});

test("a later release's versions arrive, and become the latest only where no user has chosen", async () => {
  const release = async (name: string) =>
    (await pushShipped(ours.client, await versionOf(name, "A later release's.")))[0]!;
  const before = await stored();
  const [edited, archived, untouched] = await Promise.all([EDITED, ARCHIVED, UNTOUCHED].map(release));
  expect((await stored()).tasks).toMatchObject([
    { latest: { id: before.tasks[0].latest.id } },
    { latest: { id: archived!.id }, archived_at: before.tasks[1].archived_at },
    { latest: { id: untouched!.id }, archived_at: null },
  ]);
  expect((await call(`/tasks/${EDITED}/versions`)).body.items[0].id).toBe(edited!.id);
  expect((await stored()).audit).toHaveLength(before.audit.length + 3);

  await change(UNTOUCHED, { latest_version_id: before.tasks[2].latest.id });
  await release(UNTOUCHED);
  expect((await taskOf(UNTOUCHED)).latest.id).toBe(before.tasks[2].latest.id);
});

test("a user's own push still restores a task, and makes its version the latest", async () => {
  const [shipped] = await pushTasks(ours.client, await loadTasks([ARCHIVED]));
  expect(await taskOf(ARCHIVED)).toMatchObject({ archived_at: null, latest: { id: shipped!.id } });
});
