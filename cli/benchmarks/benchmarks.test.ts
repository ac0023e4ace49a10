import { once } from "node:events";
import { globSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterEach, beforeEach, expect, inject, onTestFinished, test, vi } from "vitest";
import type { Choice } from "../../sandbox-runner/engine/benchmarks/context.ts";
import { benchmark, TWO_BAD, taskAt } from "../../test/benchmarks.ts";
import { TestHome } from "../../test/cli.ts";
import { commitAll, gitIn, newRepository } from "../../test/contracts.ts";
import { startGitServer } from "../../test/git-server.ts";
import { Person } from "../../test/people.ts";
import { GREETING_TASK, tempFolder, writeFiles } from "../../test/tasks.ts";
import { gatherTasks } from "./select.ts";

const home = new TestHome(inject("sharedHome"));

let cache = "";
beforeEach(() => {
  cache = tempFolder();
  vi.stubEnv("XDG_CACHE_HOME", cache);
  vi.stubEnv("TMPDIR", tempFolder());
});
afterEach(() => void vi.unstubAllEnvs());

const gather = (reference: string, options: Choice = {}) => gatherTasks([reference], options, "fetched");
const namesIn = async (reference: string, options?: Choice) =>
  (await gather(reference, options)).tasks.map(({ name }) => name);
const registryFile = (rows: unknown) =>
  join(
    writeFiles(tempFolder(), { "r.json": `\uFEFF${JSON.stringify(rows, null, 1).replaceAll("\n", "\r\n")}` }),
    "r.json",
  );

test("a run from git pins the commit in signed results, and a broken task stops no other", async () => {
  vi.unstubAllEnvs();
  const { root, url, commit } = benchmark(TWO_BAD);
  const run = await home.run(["run", `git+${url}#main`, "--agent", "oracle", "--json"]);
  const { evaluation_id: id, ...result } = run.json();
  const source = { url, commit, path: "tasks/a1" };
  expect(run.code).toBe(3);
  expect(result).toMatchObject({
    tasks: [{ name: "a1", source }, { name: "b1" }],
    trials: [{ reward: 1 }, { status: "no_verdict" }],
    left_out: [{ name: "a2", reason: expect.stringMatching(/^task.toml:1: /), source: { commit } }],
  });
  expect((await home.run(["results", id])).stdout).toMatch(
    new RegExp(`1 task could not be read.*a2: .*#${commit}`, "s"),
  );

  const { url: link } = (await home.run(["view", id, "--json"])).json();
  const visitor = new Person(new URL(link).origin);
  const page = await visitor.call(new URL((await visitor.call(link)).headers.get("location")!, link).href);
  expect(page.body).toMatch(new RegExp(`1 task could not be read.*>a2<.*task.toml:1: .*#${commit}`, "s"));

  const folder = join(tempFolder(), "export");
  await home.run(["export", id, "--out", folder]);
  const { payload } = JSON.parse(readFileSync(join(folder, "trials/00000-a1/result.json"), "utf8"));
  expect(JSON.parse(atob(payload)).predicate.record.task.source).toEqual(source);
  expect((await home.run(["verify", folder])).code).toBe(0);

  commitAll(writeFiles(root, { "tasks/a1/tests/more.txt": "" }));
  const { tasks } = (await home.run(["regrade", id, `git+${url}`, "--exclude", "b1", "--json"])).json();
  expect(tasks).toMatchObject([{ source: { commit: gitIn(root, "rev-parse", "HEAD") } }, { source: { commit } }]);
});

test("a check of a benchmark says in one table what runs here, and why the rest does not", async () => {
  vi.unstubAllEnvs();
  const { root } = benchmark({
    "tasks/a2/task.toml": "nonsense = [",
    "tasks/b1/task.toml": "[environment]\ngpus = 1\n",
    ...taskAt("tasks/c1", { "solution/solve.sh": "true" }),
  });
  const { code, stdout } = await home.run([
    "task",
    "check",
    root,
    "--path",
    "tasks",
    "--only",
    "oracle",
    "--runs",
    "1",
  ]);
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /^a1 +runs +passed\nc1 +fails +failed +.*scores 0.*\nb1 +refused .*GPU.*\na2 +unreadable .*task.toml:1/im,
  );
});

test("tasks are chosen by folder, name and count, and only their files are fetched", async () => {
  const { root, url } = benchmark();
  expect(await namesIn(`git+${url}`, { include: ["a*", "b?"], exclude: ["*1"] })).toEqual(["a2"]);
  const [mirror = ""] = globSync(`${cache}/assay/benchmarks/*.git`);
  const held = gitIn(mirror, "cat-file", "--batch-all-objects", "--batch-check");
  expect(["a1", "a2"].map((name) => held.includes(gitIn(root, "rev-parse", `HEAD:tasks/${name}/note.txt`)))).toEqual([
    false,
    true,
  ]);
  expect(await namesIn(`git+${url}`, { limit: 2 })).toEqual(["a1", "a2"]);
  expect(await namesIn(`git+${url}`, { path: "." })).toEqual(["a1", "a2", "b1", "t"]);
  expect(await namesIn(`git+${url}`, { path: "./tasks/b1/" })).toEqual(["b1"]);
  expect(await namesIn(root, { path: "tasks", include: ["[!a]*"] })).toEqual(["b1"]);
  await expect(gather(`git+${url}`, { include: ["a1", "z*"] })).rejects.toThrow("--include z*: no task");
  await expect(gather(`git+${url}`, { path: "docs" })).rejects.toThrow("has no task under docs");
  expect(await namesIn(`git+${newRepository(writeFiles(join(tempFolder(), "alone"), GREETING_TASK))}`)).toEqual([
    "alone",
  ]);
});

test("a branch follows its head, a tag or a commit stays, and a cached commit needs no server", async () => {
  const { root, url, commit } = benchmark();
  gitIn(root, "tag", "-a", "v1", "-m", "v1");
  const commitAt = async (ref: string) => (await gather(`git+${url}#${ref}`, { limit: 1 })).tasks[0]?.source?.commit;
  const second = gitIn(commitAll(root), "rev-parse", "HEAD");
  expect(await commitAt("main")).toBe(second);
  expect([await commitAt(commit.slice(0, 8)), await commitAt("v1")]).toEqual([commit, commit]);
  const third = gitIn(commitAll(root), "rev-parse", "HEAD");
  expect(await commitAt("main")).toBe(third);
  await expect(commitAt("mian")).rejects.toThrow('has no branch, tag or commit "mian"');
  rmSync(root, { recursive: true });
  expect(await commitAt(commit)).toBe(commit);
  await expect(commitAt("main")).rejects.toThrow("could not be fetched");
});

test("the user's git settings change no byte, and the repository's own attributes hold", async () => {
  const { root, url } = benchmark({
    ".gitattributes": "*.bat eol=crlf\n*.txt filter=shout\n",
    "tasks/a1/run.bat": "echo\n",
    "tasks/a1/link": { link: "note.txt" },
  });
  const settings = writeFiles(tempFolder(), { attributes: "* eol=crlf\n" });
  const config = `[core]\nautocrlf=true\neol=crlf\nsymlinks=false\nattributesFile=${settings}/attributes\n[filter "shout"]\nsmudge=tr a-z A-Z\n[url "${url}"]\ninsteadOf=https://bench.invalid/tasks\n`;
  writeFileSync(join(settings, "config"), config);
  vi.stubEnv("GIT_CONFIG_GLOBAL", join(settings, "config"));
  const [fetched] = (await gather("git+https://bench.invalid/tasks", { limit: 1 })).tasks;
  const script = fetched?.files.get("run.bat");
  expect(script?.type === "file" && (await text(script.read()))).toBe("echo\r\n");
  writeFileSync(join(root, "tasks/a1/run.bat"), "echo\r\n");
  expect(fetched?.facts.digest).toBe((await gather(join(root, "tasks/a1"))).tasks[0]?.facts.digest);
});

test("a pointer to Git LFS, a submodule or a lost file leaves out its own task alone", async () => {
  const { root, url, commit } = benchmark({
    ".gitattributes": "*.bin filter=lfs\n",
    "tasks/a2/data.bin": `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 9\n`,
    ...taskAt("tasks/c1"),
  });
  for (const path of ["tasks/b1/vendor", "tasks/d1"])
    gitIn(root, "update-index", "--add", "--cacheinfo", `160000,${commit},${path}`);
  gitIn(root, "commit", "-m", "Modules");
  rmSync(join(root, ".git/objects", gitIn(root, "rev-parse", "HEAD:tasks/c1/note.txt").replace(/^../, "$&/")));
  const { tasks, leftOut } = await gather(`git+${url}`);
  expect(tasks.map(({ name }) => name)).toEqual(["a1"]);
  expect(leftOut.map(({ name, reason }) => `${name}: ${reason}`)).toEqual([
    expect.stringMatching(/^a2: tasks\/a2\/data.bin is kept in Git LFS/),
    expect.stringMatching(/^b1: tasks\/b1\/vendor is a git submodule/),
    expect.stringMatching(/^c1: The repository lacks/),
    expect.stringMatching(/^d1: tasks\/d1 is a git submodule/),
  ]);
});

test("a token in the address is used, and is neither shown nor kept", async () => {
  const server = await startGitServer(join(benchmark().root, ".git"), "hush-hush");
  onTestFinished(server.stop);
  const withToken = (token: string) => `git+${server.url.replace("//", `//x-access-token:${token}@`)}`;
  expect((await gather(withToken("hush-hush"), { limit: 1 })).tasks[0]?.source?.url).toBe(server.url);
  await expect(gather(withToken("hush-wrong"))).rejects.toThrow(/^(?!.*hush).*could not be fetched/s);
  const files = globSync(`${cache}/**`).filter((path) => statSync(path).isFile());
  expect(files.length).toBeGreaterThan(0);
  expect(files.filter((path) => readFileSync(path).includes("hush"))).toEqual([]);
});

test.for([
  ["git+ext::true", {}, "starts with https://"],
  ["git+--upload-pack=true", {}, "starts with https://"],
  ["git+ssh://-oBatchMode=yes/x", {}, "no valid host"],
  ["git+file:///absent\n", {}, "control character"],
  ["git+file:///absent#--all", {}, "not the name of a branch"],
  ["git+file:///absent#main:refs/other", {}, "not the name of a branch"],
  ["git+file:///absent#", {}, "not the name of a branch"],
  ["git+file:///absent", { path: "../up" }, "not a folder inside"],
  ["file:///absent", {}, "Put git+ before"],
] as const)("%j is refused before git starts", async ([reference, options, cause]) => {
  await expect(gather(reference, options)).rejects.toThrow(cause);
  expect(globSync(`${cache}/assay/benchmarks/*`)).toEqual([]);
});

test("a registry's dataset is read in Harbor's form and in Terminal-Bench's", async () => {
  const { url, commit } = benchmark();
  const listed = (path: string, git_commit_id: string | null = commit) => ({
    name: path,
    git_url: url,
    git_commit_id,
    path,
  });
  const tasks = [listed("tasks/b1"), listed("templates/t", null), listed("tasks/gone"), listed("tasks/a1", "--all")];
  const old = { name: "old", github_url: url, dataset_path: "./tasks", branch: "main", commit_hash: "head" };
  const registry = registryFile([
    { name: "set", version: "1.0", description: "", tasks },
    { name: "set", version: "2.0", tasks: 7 },
    { ...old, version: "all", task_id_subset: null },
    { ...old, version: "some", task_id_subset: ["a2"] },
  ]);
  expect(await gather("set@1.0", { registry })).toMatchObject({
    tasks: [{ name: "b1", source: { url, commit, path: "tasks/b1", dataset: "set@1.0" } }, { source: { commit } }],
    leftOut: [{ name: "a1" }, { name: "gone", reason: "The commit has no folder tasks/gone." }],
  });
  expect(await namesIn("old@all", { registry })).toEqual(["a1", "a2", "b1"]);
  expect(await namesIn("old@some", { registry })).toEqual(["a2"]);
  await expect(gather("set@3", { registry })).rejects.toThrow("Its versions are: 1.0, 2.0.");
  await expect(gather("set@2.0", { registry })).rejects.toThrow("set@2.0: tasks");
});

test("a remote registry may not name local files, and its copy serves when it is away", async () => {
  const { root, url, commit } = benchmark();
  const git = await startGitServer(join(root, ".git"), "token");
  const tasks = [
    { git_url: git.url.replace("//", "//x-access-token:token@"), git_commit_id: commit, path: "tasks/a1" },
    { git_url: url, path: "tasks/a2" },
    { path: join(root, "tasks/b1") },
  ];
  const server = createServer((_, response) => response.end(JSON.stringify([{ name: "set", version: "1", tasks }])));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const registry = `http://127.0.0.1:${(server.address() as AddressInfo).port}/registry.json`;
  const reason = expect.stringContaining("may not name files on this one");
  const expected = { tasks: [{ name: "a1" }], leftOut: [{ reason }, { reason }] };
  expect(await gather("set@1", { registry })).toMatchObject(expected);
  server.close().closeAllConnections();
  git.stop();
  expect(await gather("set@1", { registry })).toMatchObject(expected);
});
