import { expect, test } from "vitest";
import { utf8 } from "../../../core/encoding/bytes.ts";
import { Preparation, SETUP_LOG_LIMITS } from "../../../core/environments/setup.ts";
import { imageNamed } from "../../../core/environments/toolchains.ts";
import { SetupLog } from "./log.ts";

test("a long build keeps its last steps and the end of their output, and the step that failed is marked", () => {
  const log = new SetupLog();
  const progress = log.begin("base", imageNamed("node:22"));
  for (let step = 1; step <= 60; step++) {
    progress.start(`Step ${step}`);
    progress.printed(utf8(`${"x".repeat(30_000)} end of ${step}`));
  }
  progress.fail(new Error("It exited with code 1."));
  const { commands, ...rest } = Preparation.parse(log.preparations[0]);
  expect(rest).toMatchObject({ image: "node:22", status: "failed", failure: "It exited with code 1." });
  expect(commands.map(({ output }) => output).join("")).toHaveLength(SETUP_LOG_LIMITS.loggedOutputChars);
  expect(commands.slice(-3)).toMatchObject([
    { status: "passed", output: "", is_cut: true },
    { status: "passed", output: expect.stringMatching(/x end of 59$/), is_cut: true },
    { command: "Step 60", status: "failed", is_cut: false },
  ]);
});

test("an image that was built, and then found unfit, has no step that failed", () => {
  const log = new SetupLog();
  const progress = log.begin("base", imageNamed("node:22"));
  progress.start("Pulling node:22");
  progress.pass();
  progress.fail(new Error("It has no git."));
  expect(log.preparations).toMatchObject([{ status: "failed", commands: [{ status: "passed" }] }]);
});

test("a set-up that is stopped has not failed, and one with nothing to do was not cached", () => {
  const log = new SetupLog();
  log.begin("base", null).succeed();
  const stopped = log.begin("change", null);
  stopped.start("npm ci");
  stopped.fail(new Error("aborted"), true);
  expect(log.preparations).toMatchObject([
    { status: "ready" },
    { status: "cancelled", failure: null, commands: [{ status: "cancelled" }] },
  ]);
});
