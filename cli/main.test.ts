// How a whole process fails under --json: in the launcher, and by a signal. program.test.ts walks the commands.
import { spawnSync } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { cpSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ensureBuilt } from "../bin/setup.js";
import { Problem, ProblemDocument } from "../core/problems.ts";
import { ROOT, TestHome } from "../test/cli.ts";
import { startReceiver } from "../test/receiver.ts";
import { tempFolder, writeFiles, writeTask } from "../test/tasks.ts";

/** It is all of standard output, and is worded as the rest of Assay would. */
function problemIn(stdout: string) {
  const document = ProblemDocument.parse(JSON.parse(stdout));
  expect(document).toEqual(new Problem(document.code, document.detail).toDocument());
  return document;
}

/** The launcher alone, in a package that holds these files. */
function launch(files: Record<string, string>, words: string[], env = {}) {
  const root = writeFiles(tempFolder(), { "package.json": '{"type": "module"}', ...files });
  cpSync(join(ROOT, "bin"), join(root, "bin"), { recursive: true });
  const preload = "old.cjs" in files ? ["-r", join(root, "old.cjs")] : [];
  const options = { encoding: "utf8", env: { ...process.env, XDG_CACHE_HOME: root, ...env } } as const;
  return spawnSync(process.execPath, [...preload, join(root, "bin/assay.cjs"), ...words], options);
}

const AS_OLD_NODE = { "old.cjs": 'Object.defineProperty(process, "version", { value: "v18.0.0" });' };
const withBuild = (script: string) => ({ "scripts/build.js": script, "package-lock.json": '{"packages": {}}' });

test.for([
  ["is not built", {}, {}, "unavailable", /is not built/],
  ["fails to build", withBuild("process.exit(1)"), {}, "unavailable", /The build failed/],
  ["finds no recent Node", AS_OLD_NODE, { PATH: "" }, "unavailable", /needs Node 22/],
  ["has lost a file", { "dist/cli.cjs": "" }, {}, "internal", /start\.cjs/],
  ["has a damaged lockfile", { ...withBuild(""), "package-lock.json": "{" }, {}, "internal", /JSON/],
] as const)("a launcher that %s prints a problem, and is incomplete", ([, files, env, code, detail]) => {
  const { status, stdout, stderr } = launch(files, ["results", "--json"], env);
  expect([status, problemIn(stdout)]).toMatchObject([3, { code, detail: expect.stringMatching(detail) }]);
  expect(stderr).toMatch(detail);
});

test("a launcher prints no problem unless it is asked for JSON", () => {
  expect(launch({}, ["results"])).toMatchObject({ status: 3, stdout: "" });
});

test("a launcher says so when it is interrupted, or the Node that it started is killed", () => {
  const stopped = launch(withBuild('process.kill(process.ppid, "SIGTERM")'), ["results", "--json"]);
  expect([stopped.signal, problemIn(stopped.stdout).code]).toEqual(["SIGTERM", "interrupted"]);
  const files = { ...AS_OLD_NODE, "dist/start.cjs": 'process.kill(process.pid, "SIGKILL")' };
  const PATH = tempFolder();
  symlinkSync(process.execPath, join(PATH, "node"));
  const killed = launch(files, ["results", "--json"], { PATH });
  expect([killed.status, problemIn(killed.stdout).detail]).toEqual([137, expect.stringContaining("SIGKILL")]);
});

/** Starts a command, and waits until its server leaves a request unanswered. */
async function stuck(words: string[], more = {}) {
  await ensureBuilt();
  const asked = new EventEmitter();
  const server = await startReceiver(() => asked.emit("request"));
  onTestFinished(server.stop);
  const env = { ASSAY_URL: server.url, ASSAY_API_KEY: "k", ...more };
  const command = new TestHome(tempFolder()).start([...words, "--json"], { env });
  await once(asked, "request");
  return command;
}

test.for(["SIGINT", "SIGTERM", "SIGHUP"] as const)(
  "a command prints a problem, and then dies of %s",
  async (signal) => {
    const TMPDIR = tempFolder();
    const { child, done } = await stuck(["task", "push", writeTask()], { TMPDIR });
    child.kill(signal);
    expect([problemIn((await done).stdout).code, child.signalCode]).toEqual(["interrupted", signal]);
    expect(readdirSync(TMPDIR).filter((name) => name.startsWith("assay-"))).toEqual([]);
  },
);

test("a command that handles the signal itself, and has no answer to give, prints its own problem", async () => {
  const { child, done } = await stuck([
    "assign",
    "--recipe",
    join(ROOT, "examples/assignment/recipe.json"),
    "--submit",
  ]);
  child.kill("SIGINT");
  const { code, stdout } = await done;
  expect([code, problemIn(stdout).detail]).toEqual([3, expect.stringContaining("Submit the same recipe again")]);
});

test("a second signal ends a command at once, with one problem", async () => {
  const program = `
    const { output } = await import("./terminal/commands.ts");
    output.isJson = true;
    (await import("./terminal/exit.ts")).onInterrupt();
    setInterval(() => process.kill(process.pid, "SIGINT"), 100);`;
  const options = { cwd: import.meta.dirname, encoding: "utf8" } as const;
  const { status, stdout } = spawnSync(process.execPath, ["--input-type=module", "-e", program], options);
  expect([status, problemIn(stdout).code]).toEqual([3, "interrupted"]);
});
