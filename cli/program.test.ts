// Walks every command, in this process. A new one is walked with no change here, unless a failure asks for a line in EXTRA.
import { Readable } from "node:stream";
import type { Command } from "commander";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { Problem, ProblemDocument } from "../core/problems.ts";
import { awakeNow } from "../sandbox-runner/engine/client/awake.ts";
import { type Answer, startReceiver } from "../test/receiver.ts";
import { tempFolder } from "../test/tasks.ts";
import { shared, sharedClient } from "../test/trials.ts";
import { Home } from "./local/home.ts";
import { buildProgram, runProgram } from "./program.ts";
import { output } from "./terminal/commands.ts";
import { exitCodeFor, fail } from "./terminal/exit.ts";
import { printJsonLine, printJsonWith } from "./terminal/print.ts";

vi.mock("../sandbox-runner/engine/client/awake.ts", { spy: true });

const UNKNOWN = "no-such-thing";
/** Their argument names something new. */
const MAKES = /\b(create|add|set|init|login|backup)$/;
/** What a command needs before it looks its first argument up. */
const EXTRA: Record<string, string[]> = {
  run: ["--agent", "nop"],
  "loop logs": ["--id", UNKNOWN],
  "task update": ["--notes", "text"],
  "project update": ["--name", "text"],
  "session prompt": ["text"],
  "sweep update": ["--cron", "@daily"],
  "webhook update": ["--disable"],
  "webhook redeliver": ["--all"],
};

/** They have an answer with no server, or wait for one for good. */
const NEED_NO_SERVER =
  /^(serve|runner|demo|doctor|logout|task (init|list)|suite list|contract (init|schema)|loop init|webhook events)$/;

const program = await buildProgram("all");
const under = (command: Command): Command[] => command.commands.flatMap((each) => [each, ...under(each)]);
const wordsOf = (command: Command): string[] => (command.parent ? [...wordsOf(command.parent), command.name()] : []);
const all = under(program).map((command) => ({ command, name: wordsOf(command).join(" ") }));
const leaves = all.filter(({ command }) => command.commands.length === 0);

/** Its required arguments and options, with `first` as its first argument. */
function lineOf(command: Command, first?: string): string[] {
  const valueOf = (name: string) => (name === "role" ? "member" : UNKNOWN);
  const given = command.registeredArguments.filter(({ required }, at) => required || (at === 0 && first !== undefined));
  return [
    ...wordsOf(command),
    ...given.map((each, at) => (at === 0 ? first : undefined) ?? valueOf(each.name())),
    ...command.options.flatMap((each) => (each.mandatory ? [each.long!, each.argChoices?.[0] ?? "text"] : [])),
  ];
}

async function run(words: string[]) {
  const output = { stdout: "", stderr: "" };
  const spies = (["stdout", "stderr"] as const).map((stream) =>
    vi.spyOn(process[stream], "write").mockImplementation((text) => Boolean((output[stream] += String(text)))),
  );
  try {
    await runProgram(program, words);
    return { code: process.exitCode ?? 0, ...output };
  } finally {
    process.exitCode = undefined;
    for (const spy of spies) spy.mockRestore();
  }
}

const refusal = (text: string | RegExp) => ({ code: 2, stdout: "", stderr: expect.stringMatching(text) });

/** The problem is the whole of standard output, and standard error has its sentence. */
async function problemOf(words: string[]) {
  const { code: exit, stdout, stderr } = await run([...words, "--json"]);
  const problem = ProblemDocument.parse(JSON.parse(stdout));
  expect(stderr).toContain(`assay: ${problem.detail}`);
  return { exit, code: problem.code, detail: problem.detail };
}

test("help groups the commands by job, with running a benchmark first", async () => {
  const { code, stdout } = await run(["--help"]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^Options:\n(.+\n)+\nRun a benchmark:\n {2}run /m);
  expect(stdout).not.toMatch(/^Commands:/m);
  expect((await run(["task", "help", "check"])).stdout).toMatch(/^Usage: assay task check/);
});

test("a command with many flags groups them, and every example parses", async () => {
  const examples = new Set<string>();
  for (const { name, command } of [{ name: "", command: program }, ...all]) {
    const { stdout } = await run([...wordsOf(command), "--help"]);
    expect.soft(stdout, name).not.toMatch(/\bbox(es)?\b/);
    for (const group of Map.groupBy(command.options, (each) => each.helpGroupHeading ?? "Options:").values())
      expect.soft(group.length, name).toBeLessThan(15);
    for (const [line] of stdout.matchAll(/(?<=^ {2})assay .*/gm)) examples.add(line);
  }
  expect(examples.size).toBeGreaterThan(25);
  for (const line of examples) {
    const { command } = leaves.find(({ name }) => `${line} `.startsWith(`assay ${name} `))!;
    const known = command.options.flatMap(({ long, short }) => [long, short]);
    expect.soft(known, line).toEqual(expect.arrayContaining(line.match(/(?<= )--?[a-z-]+/g) ?? []));
  }
});

test("help says what each command, argument and option is, in one style", () => {
  expect(leaves.length).toBeGreaterThan(90);
  for (const { name, command } of all) {
    const options = command.options.filter(({ hidden }) => !hidden);
    const parts = [...command.registeredArguments, ...options].map((each) => [each.name(), each.description]);
    for (const [part, text] of [["itself", command.description()], ...parts])
      expect.soft(text, `${name}: ${part}`).toMatch(/^(?![A-Z][a-z]).*[^.]$/);
  }
});

test("every command takes --json, but the one that speaks MCP", () => {
  const lacking = leaves.filter(({ command }) => !command.options.some(({ long }) => long === "--json"));
  expect(lacking.map(({ name }) => name)).toEqual(["mcp"]);
});

test("an unknown flag, a missing argument and an empty one are bad usage", async () => {
  for (const { name, command } of leaves) {
    expect.soft(await run([...lineOf(command), "--no-such-flag"]), name).toEqual(refusal(/^assay: .*--no-such-flag/));
    const [first] = command.registeredArguments;
    if (first) expect.soft(await run(lineOf(command, " ")), name).toEqual(refusal(/^assay: .* is empty/));
    if (first?.required) expect.soft(await run(wordsOf(command)), name).toEqual(refusal(/^assay: .*required/));
  }
});

test("a flag that is given twice is bad usage, unless it collects its values", async () => {
  const sampleOf = ({ argChoices, required }: Command["options"][number]) => (required ? [argChoices?.[0] ?? "1"] : []);
  const collecting = new Set<string>();
  for (const { name, command } of leaves) {
    for (const option of command.options) {
      const once = [option.long!, ...sampleOf(option)];
      // The unknown flag keeps the command from running.
      const { stderr } = await run([...wordsOf(command), ...once, ...once, "--no-such-flag"]);
      if (stderr.includes("--no-such-flag") || stderr.includes("required option")) collecting.add(option.long!);
      else expect.soft(stderr, name).toMatch(new RegExp(`${option.long} is given twice|argument '1' is invalid`));
    }
  }
  expect([...collecting]).toEqual(expect.arrayContaining(["--include", "--tag", "--env"]));
  for (const flag of ["--repeats", "--json", "--name", "--network", "--limit"]) expect(collecting).not.toContain(flag);
  expect(await run(["run", "x", "-k", "2", "--repeats=3"])).toEqual(refusal(/--repeats is given twice/));
});

test("under --json, bad usage is a problem on standard output", async () => {
  for (const { name, command } of leaves) {
    const problem = { exit: 2, code: "invalid_request", detail: expect.stringContaining("--no-such-flag") };
    expect.soft(await problemOf([...lineOf(command), "--no-such-flag"]), name).toEqual(problem);
  }
});

test("under --json, an unknown command is a problem, and so is a group with no command", async () => {
  for (const command of [program, ...under(program).filter(({ commands }) => commands.length > 0)]) {
    for (const words of [wordsOf(command), [...wordsOf(command), UNKNOWN], [...wordsOf(command), "help", UNKNOWN]])
      expect.soft(await problemOf(words), words.join(" ")).toMatchObject({ exit: 2, code: "invalid_request" });
  }
});

test.for<[string, Answer, RegExp]>([
  ["hangs up", (response) => response.destroy(), /reach/],
  ["is not Assay", (response) => response.writeHead(502).end("<h1>Bad gateway</h1>"), /answered 502/],
])("under --json, every command prints a problem when its server %s", async ([, answer, detail]) => {
  const [server, before] = [await startReceiver(answer), process.cwd()];
  // Time leaps, so that no command waits for the server to come back.
  let now = 0;
  vi.mocked(awakeNow).mockImplementation(() => (now += 1e9));
  for (const [name, value] of Object.entries({ ASSAY_URL: server.url, ASSAY_API_KEY: "k", ASSAY_HOME: tempFolder() }))
    vi.stubEnv(name, value);
  process.chdir(tempFolder());
  const input = vi
    .spyOn(process, "stdin", "get")
    .mockImplementation(() => Readable.from([Buffer.from("text")]) as never);
  onTestFinished(() => {
    server.stop();
    process.chdir(before);
    input.mockRestore();
    vi.mocked(awakeNow).mockRestore();
    vi.unstubAllEnvs();
  });
  let reached = 0;
  for (const { name, command } of leaves.filter(({ name }) => !NEED_NO_SERVER.test(name))) {
    server.requests.length = 0;
    const problem = await problemOf([...lineOf(command), ...(EXTRA[name] ?? [])]).catch((error) => ({
      code: `${error}`,
    }));
    // The others refuse their made-up arguments first.
    const isReached = server.requests.length > 0;
    reached += Number(isReached);
    const expected = isReached ? { exit: 3, code: "unavailable", detail: expect.stringMatching(detail) } : { exit: 2 };
    expect.soft(problem, `${name}: ${JSON.stringify(problem)}`).toMatchObject(expected);
  }
  expect(reached).toBeGreaterThan(leaves.length / 2);
});

test("a list that breaks off ends in a problem, on a line of its own", async () => {
  let text = "";
  using _ = vi
    .spyOn(process.stdout, "write")
    .mockImplementation((chunk, done: any) => ((text += String(chunk)), done?.(), true));
  using __ = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  Object.assign(output, { isJson: true, hasDocument: false });
  async function* trials() {
    yield { id: 1 };
    throw new Problem("unavailable", "The server went away.");
  }
  await printJsonWith({}, "trials", trials()).catch(fail);
  process.exitCode = undefined;
  expect(JSON.parse(text.trimEnd().split("\n").at(-1)!)).toMatchObject({ code: "unavailable" });
});

test("a failure of this machine or of Assay is a problem too, and is incomplete", async () => {
  const failing = (error: Error) =>
    vi.spyOn(process, "cwd").mockImplementationOnce(() => {
      throw error;
    });
  failing(Object.assign(new Error("the folder is gone"), { syscall: "uv_cwd" }));
  expect(await problemOf(["contract", "check"])).toEqual({
    exit: 3,
    code: "unavailable",
    detail: "the folder is gone",
  });
  output.handlesSignals = true;
  failing(AbortSignal.abort().reason);
  expect(await problemOf(["contract", "check"])).toMatchObject({ exit: 3, code: "interrupted" });
  failing(new RangeError("a bug"));
  const { code, stdout, stderr } = await run(["contract", "check", "--json"]);
  expect([code, JSON.parse(stdout).code]).toEqual([3, "internal"]);
  expect(stderr).toMatch(/^assay: RangeError: a bug\n +at /);
});

test("a server or a runner that fails once it is ready prints no second JSON value", () => {
  using written = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  using _ = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  Object.assign(output, { isJson: true, hasDocument: false });
  printJsonLine({ pool: "default" });
  fail(new Problem("unauthorized", "The key was revoked."));
  process.exitCode = undefined;
  expect(written.mock.calls).toEqual([['{"pool":"default"}\n']]);
});

test.for([
  ["invalid_request", 2],
  ["idempotency_conflict", 1],
  ["not_finished", 3],
  ["quota_exceeded", 3],
  ["unavailable", 3],
] as const)("%s exits %i", ([code, exit]) => {
  expect(exitCodeFor(new Problem(code, ""))).toBe(exit);
});

describe("with a server", () => {
  beforeAll(async () => {
    vi.stubEnv("ASSAY_URL", (await sharedClient()).connection.url);
    vi.stubEnv("ASSAY_API_KEY", new Home(shared.path).apiKey);
    vi.stubEnv("ASSAY_HOME", tempFolder());
  });

  test("an unknown id is bad input, and is named", async () => {
    for (const { name, command } of leaves) {
      if (command.registeredArguments.length === 0 || MAKES.test(name)) continue;
      const words = [...lineOf(command, UNKNOWN), ...(EXTRA[name] ?? [])];
      expect.soft(await problemOf(words), name).toMatchObject({ exit: 2, detail: expect.stringContaining(UNKNOWN) });
    }
  });

  test("a list is one object with one array, so that it can gain fields", async () => {
    for (const { name, command } of leaves.filter(({ name }) => name.endsWith(" list"))) {
      const { code, stdout } = await run([...wordsOf(command), "--json"]);
      const shape = Object.entries(JSON.parse(stdout)).map(([key, value]) => [key, Array.isArray(value)]);
      expect.soft([code, shape], name).toEqual([0, [[expect.stringMatching(/^[a-z_]+s$/), true]]]);
    }
  });
});
