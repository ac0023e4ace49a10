import { expect, test } from "vitest";
import { CHECK_NAMES } from "../../core/task-checks/checks.ts";
import { catalog } from "../../sandbox-runner/engine/task-files/catalog.ts";
import { sampleOf } from "../../test/breadth.ts";
import { checksOf } from "../../test/checks.ts";
import { shared } from "../../test/trials.ts";

const SLOW = { timeout: 900_000 };
const KEYS = [...catalog().keys()];

test("in the catalog, each wrong solution scores below 1 and each correct one scores 1", SLOW, async () => {
  const reports = await checksOf(sampleOf(KEYS, 2), ["correct", "wrong"]);
  expect(reports.flatMap(({ probes }) => probes).filter(({ outcome }) => outcome !== "passed")).toEqual([]);
  for (const { task, probes } of reports)
    expect(new Set(probes.map(({ check }) => check)), task).toEqual(new Set(["correct", "wrong"]));
});

test("the catalog passes the other checks", SLOW, async () => {
  const checks = CHECK_NAMES.filter((name) => name !== "correct" && name !== "wrong");
  const keys = sampleOf(KEYS);
  expect(await checksOf(keys, checks)).toMatchObject(keys.map(() => ({ status: "passed", findings: [] })));
});

test("assay task list shows each one's kind", async () => {
  const { stdout } = await shared.run(["task", "list"]);
  expect(stdout).toMatch(/^ledger-evolve +task +\w/m);
  expect(stdout).toMatch(/^wave-pricing +pack +\w/m);
});
