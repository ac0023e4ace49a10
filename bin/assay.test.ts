import { appendFileSync, cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runProgram } from "../sandbox-runner/engine/host/files.ts";
import { IS_FULL } from "../test/breadth.ts";
import { ROOT, TestHome } from "../test/cli.ts";
import { ALL_GATES, newRepository } from "../test/contracts.ts";
import { tempFolder, writeFiles } from "../test/tasks.ts";

const RECIPE = join(ROOT, "examples/assignment/recipe.json");

/** What Node 20 lacks, and our code may use elsewhere. */
const AS_NODE_20 = `
  for (const name of ["union", "intersection", "difference", "isSubsetOf", "isDisjointFrom"]) delete Set.prototype[name];
  const iterator = Object.getPrototypeOf(Object.getPrototypeOf([].values()));
  for (const name of Object.getOwnPropertyNames(iterator)) delete iterator[name];
  delete Object.groupBy, delete Map.groupBy, delete Promise.withResolvers, delete Array.fromAsync, delete RegExp.escape;
  delete globalThis.Iterator;`;

test("the quick commands need nothing that Node 20 lacks", async () => {
  const preload = join(writeFiles(tempFolder(), { "old.cjs": AS_NODE_20 }), "old.cjs");
  const cwd = writeFiles(tempFolder(), { "agent.contract.yaml": `allowed_paths: [src/**]\n${ALL_GATES}` });
  newRepository(cwd);
  writeFiles(cwd, { "src/a.ts": "", "package.json": '{"dependencies":{"a":"1"}}', "Cargo.toml": "[package]\n" });
  const assay = (...args: string[]) =>
    runProgram(process.execPath, ["-r", preload, join(ROOT, "bin/assay.cjs"), ...args], { cwd });

  expect(JSON.parse((await assay("assign", "--recipe", RECIPE)).stdout)).toHaveProperty("recipe_sha256");
  await expect(assay("contract", "check", "--sarif")).rejects.toMatchObject({ code: 1, stderr: "" });
  await expect(assay("contract", "check")).rejects.toMatchObject({
    stdout: expect.stringContaining("Blocked: 2 of 3"),
  });
});

test("commands that start at once share one build, which never outlives an edit", async () => {
  const copy = tempFolder();
  const sources = ["bin", "cli", "core", "environments/suites", "migrations", "sandbox-runner", "scripts", "workers"];
  for (const name of [...sources, "package.json", "package-lock.json"])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
  appendFileSync(join(copy, "scripts/build.js"), 'fs.appendFileSync("builds", "+");\n');
  const env = { ...process.env, XDG_CACHE_HOME: join(copy, "cache") };
  const help = async () => (await runProgram(process.execPath, [join(copy, "bin/assay.js"), "--help"], { env })).stdout;
  const [before, ...others] = await Promise.all([help(), help(), help()]);
  expect(others).toEqual([before, before]);

  // A damaged code cache is made again.
  const compiled = join(env.XDG_CACHE_HOME, "assay/compiled");
  const cache = join(compiled, readdirSync(compiled)[0]!);
  writeFileSync(cache, readFileSync(cache).subarray(0, 5000));
  expect(await help()).toBe(before);
  expect(readFileSync(cache).length).toBeGreaterThan(5000);
  expect(readFileSync(join(copy, "builds"), "utf8")).toBe("+");

  appendFileSync(join(copy, "cli/program.ts"), 'console.log(/^[é–]\\\\é$/.test("–\\\\é") && "edited");\n');
  expect(await help()).toBe(`edited\n${before}`);

  appendFileSync(join(copy, "cli/program.ts"), "const = 1;\n");
  await expect(help()).rejects.toMatchObject({ code: 3, stderr: expect.stringContaining("cli/program.ts") });
});

test("an install brings only the versions that the bundled Miniflare asks for, and what the types name", () => {
  const wantedBy = (folder: string) =>
    JSON.parse(readFileSync(join(ROOT, folder, "package.json"), "utf8")).dependencies;
  const { undici, workerd } = wantedBy("node_modules/miniflare");
  expect(wantedBy(".")).toEqual({ undici, workerd, yaml: expect.any(String), zod: expect.any(String) });
});

// It installs all the development tools, which is too slow for every run.
test.runIf(IS_FULL)(
  "the last commit installs globally from a git URL",
  async () => {
    const prefix = tempFolder();
    await runProgram("npm", ["install", "--global", "--prefer-offline", "--prefix", prefix, `git+file://${ROOT}`]);
    const home = new TestHome();
    onTestFinished(() => home.remove());
    const { stdout } = await runProgram(join(prefix, "bin/assay"), ["results", "--json"], { env: home.env });
    expect(JSON.parse(stdout)).toMatchObject({ evaluations: [] });
  },
  600_000,
);
