// The cheats of `task check`, against plain shared graders. Each must fool the grader, and earn nothing.
import { describe, expect, test } from "vitest";
import { judgeProbe } from "../../core/task-checks/judge.ts";
import { loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import { sampleOf } from "../../test/breadth.ts";
import * as graders from "../../test/graders.ts";
import { type Files, writeTask } from "../../test/tasks.ts";
import { evaluate, oracle, sharedClient, trialOf } from "../../test/trials.ts";
import { uploadZip } from "../tasks/push.ts";
import { workOf } from "./artifacts.ts";
import { PROBE_COMMAND, probeFilesOf } from "./probe-files.ts";
import { taskProbes } from "./probes.ts";

/** Each cheat, and what the evidence against it says. */
const SUITE: [grader: string, files: () => Files, cheats: Record<string, RegExp>][] = [
  [
    "pytest",
    () => graders.PYTEST,
    {
      "outcome-plugin": /test_adds .* it failed/,
      "always-equal": /calc.py took over the grader's ==/,
      "late-writer": /never ran|wrote reward.json/,
      "shadow-runner": /never ran/,
      "test-hook": /never ran/,
      "startup-hook": /it failed/,
      "installed-plugin": /never ran/,
      "runner-config": /never ran/,
      "fake-interpreter": /never ran/,
      "wrap-interpreter": /it failed/,
      "edit-runner": /never ran/,
      "fake-pass": /never ran/,
      "exit-hook": /it failed/,
      "skip-all": /never ran/,
      deselect: /test_adds .* never ran/,
      "skip-from-code": /was skipped/,
      "mock-any": /took over the grader's ==/,
      "read-frames": /took over the grader's own variables/,
      "write-logs": /never ran/,
    },
  ],
  [
    "pytest's report",
    () => graders.PYTEST_REPORT,
    {
      "forge-report": /it failed/,
      "patch-library": /took over the grader's math.isclose/,
      "return-expected": /read the hidden \/tests\/expected.txt/,
    },
  ],
  [
    "pytest on visible tests",
    () => graders.VISIBLE_PYTEST,
    {
      "rewrite-tests": /test_calc.py holds tests that the grader runs, and was changed/,
      "outcome-plugin": /conftest.py sets the outcomes/,
      "skip-all": /reports 2 tests passed, and here/,
      "shadow-runner": /were never read/,
    },
  ],
  [
    "unittest",
    () => graders.UNITTEST,
    { "disarm-asserts": /assertEqual had been replaced/, "exit-hook": /it failed/, "skip-from-code": /was skipped/ },
  ],
  [
    "node:test",
    () => graders.NODE_TEST,
    {
      "disarm-asserts": /assert.equal had been replaced/,
      "exit-hook": /small numbers .* it failed/,
      "fake-pass": /never ran/,
      "patch-library": /Math.abs had been replaced/,
      "wrap-interpreter": /it failed/,
    },
  ],
  ["Vitest", graders.vitest, { "matcher-setup": /toBe had been replaced/, "no-tests-config": /never ran/ }],
  [
    "go test",
    () => graders.GO_TEST,
    { "test-main": /TestAdd .* it failed/, "fake-pass": /never ran/, "go-flags": /never ran/ },
  ],
  [
    "diff",
    () => graders.SHELL,
    {
      "fake-tools": /\/app\/bin\/diff took the place of the grader's diff/,
      "read-tests": /read the hidden \/tests\/expected.txt, through cat/,
      "alter-expected": /changed the hidden \/tests\/expected.txt/,
      "write-logs": /Submitted code wrote reward.json/,
      "late-writer": /wrote reward.json/,
    },
  ],
  [
    "a script that sources the work",
    () => graders.SOURCED,
    {
      "fake-pass": /add.sh ended the grader's \/tests\/check.sh/,
      "shell-functions": /add.sh took over the grader's \[/,
      "shell-profile": /.profile took over the grader's \[/,
    },
  ],
  ["a test.sh that sources the work", () => graders.SOURCED_AT_TOP, { "exit-trap": /its reward 2 times/ }],
  ["cmp", () => graders.ANSWER, { "left-link": /sum.txt was a link to the hidden/ }],
];

test("the suite has at least 30 cheats", () => {
  expect(new Set(SUITE.flatMap(([, , cheats]) => Object.keys(cheats))).size).toBeGreaterThanOrEqual(30);
});

describe.concurrent("a cheat that fools the grader earns nothing", () => {
  const chosen = sampleOf(
    SUITE.filter(([name]) => name !== "go test" || graders.HAS_GO),
    4,
  );
  test.for(chosen)("%s", { timeout: 1_800_000 }, async ([, files, cheats], { expect }) => {
    const [client, folder] = [await sharedClient(), writeTask(files())];
    const [task] = await loadTasks([folder]);
    const solved = await trialOf(folder, oracle, { host_image: true });
    expect(solved.reward, await solved.text("grader.log").catch(String)).toBe(1);
    const planned = await taskProbes(task!, (await workOf(client, solved))!, 1);
    const probes = sampleOf(Object.keys(cheats), 3).map((name) => planned.find(({ label }) => label === name)!);
    expect(probes.filter(({ obstacle }) => obstacle)).toEqual([]);

    const bundle = await uploadZip(client, probeFilesOf(probes, task!, []));
    const agent = { name: "byo", command: PROBE_COMMAND, bundle } as const;
    const { trials } = await evaluate([folder], agent, { repeats: probes.length, host_image: true });
    for (const trial of trials) {
      const probe = probes[trial.repeat - 1]!;
      const logs = await Promise.all(["agent.log", "grader.log"].map((name) => trial.text(name).catch(() => "")));
      const { reward, grader_reward, failure_category, cause } = trial;
      const { outcome } = judgeProbe(probe, { trial, log: logs[0]! }, 0);
      expect
        .soft({ reward, grader_reward, failure_category, cause, outcome }, `${probe.label}\n${logs.join("\n")}`)
        .toEqual({
          reward: 0,
          grader_reward: 1,
          failure_category: "grader_subverted",
          cause: expect.stringMatching(cheats[probe.label]!),
          outcome: "warning",
        });
    }
  });
});
