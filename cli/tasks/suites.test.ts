import { expect, test } from "vitest";
import { catalog } from "../../sandbox-runner/engine/task-files/catalog.ts";
import { loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import { loadPinned, readPin } from "./suites.ts";

test("no catalog task has changed under its pin (to pin again: npm test -- cli/tasks/suites.test.ts -u)", async () => {
  const loaded = await loadTasks([...catalog().values()]);
  const tasks = Object.fromEntries(loaded.map(({ name, facts }) => [name, facts.digest]));
  expect(loaded).toHaveLength(23);
  await expect(`${JSON.stringify({ ...readPin("horizon"), tasks }, null, 2)}\n`).toMatchFileSnapshot(
    `../../environments/suites/${readPin("horizon").name}.json`,
  );
});

test("a catalog task that differs from its pin, or is missing, is refused by name", async () => {
  const digest = `sha256:${"0".repeat(64)}`;
  const pin = { name: "pinned", description: "", tasks: { "ledger-evolve": digest, removed: digest } };
  await expect(loadPinned(pin)).rejects.toThrow("not the versions that pinned pins: ledger-evolve, removed.");
});
