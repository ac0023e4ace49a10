import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { startApi } from "../../../test/api.ts";
import { benchmark, TWO_BAD, taskAt } from "../../../test/benchmarks.ts";
import { TestHome } from "../../../test/cli.ts";
import { startGitServer } from "../../../test/git-server.ts";
import { tempFolder, writeFiles } from "../../../test/tasks.ts";

const TOKEN = "token-of-the-benchmark";
const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 5\n`;
const { root, commit } = benchmark({
  ...TWO_BAD,
  "templates/t/.gitattributes": "large filter=lfs\n",
  "templates/t/large": POINTER,
});
/** Over 1 MiB, even in a ZIP. */
const NOISE = createHash("shake256", { outputLength: 1_200_000 }).digest("base64");
const [{ url, db, ours, theirs, stop }, open, closed, heavy] = await Promise.all([
  startApi(),
  startGitServer(`${root}/.git`, null),
  startGitServer(`${root}/.git`, TOKEN),
  startGitServer(`${benchmark({ "tasks/a1/noise": NOISE }).root}/.git`, null),
]);

const heard: string[] = [];
const hidden = createServer((request, response) => response.end(String(heard.push(request.url!))));
const front = createServer((request, response) => {
  const rows = [
    { name: "ours", version: "1", tasks: [open.url, root].map((git_url) => ({ git_url, path: "tasks/a1" })) },
  ];
  if (request.url === "/registry.json") response.end(JSON.stringify(rows));
  else response.writeHead(301, { location: hiddenUrl + request.url! }).end();
});
const [hiddenUrl, frontUrl] = (await Promise.all(
  [hidden, front].map(async (server) => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }),
)) as [string, string];

// The runner's user has the token in every place where git looks for one.
const HOME = writeFiles(tempFolder(), {
  ".netrc": `default login x-access-token password ${TOKEN}\n`,
  ".gitconfig": `[http]\nextraHeader = Authorization: Basic ${btoa(`x-access-token:${TOKEN}`)}\n`,
});
const grants = [open.url, closed.url, heavy.url, frontUrl].flatMap((each) => ["--allow-host", new URL(each).host]);
const runner = new TestHome(tempFolder()).start(["runner", ...grants], {
  // A folder there has a dataset's name.
  cwd: writeFiles(tempFolder(), taskAt("ours@1")),
  env: { ASSAY_URL: url, ASSAY_API_KEY: ours.apiKey, HOME, XDG_CACHE_HOME: cacheHome(), no_proxy: "*" },
});
afterAll(async () => {
  runner.child.kill();
  await runner.done;
  for (const server of [hidden, front]) server.close().closeAllConnections();
  for (const git of [open, closed, heavy]) git.stop();
  await stop();
});

function cacheHome() {
  return process.env.XDG_CACHE_HOME ?? `${process.env.HOME}/.cache`;
}

const read = async (path: string, json?: object) => (await ours.request(path, { json })).json() as Promise<any>;

async function fetched(json: object) {
  const { id } = await read("/benchmarks", json);
  await expect.poll(async () => (await read(`/benchmarks/${id}`)).status).not.toBe("fetching");
  return read(`/benchmarks/${id}`);
}

test("a runner stores a repository's tasks, and says why some cannot run", async () => {
  expect(await fetched({ source: `${open.url}#main`, path: "." })).toMatchObject({
    status: "ready",
    tasks: [
      { name: "a1", obstacle: null, source: { url: open.url, commit, path: "tasks/a1" } },
      { name: "b1", obstacle: expect.stringContaining("GPU") },
    ],
    left_out: [
      { name: "a2", reason: expect.stringMatching(/^task.toml:1: /) },
      { name: "t", reason: expect.stringContaining("Git LFS") },
    ],
  });
  expect((await read("/tasks/a1")).latest.uploaded_by.type).toBe("key");
  expect((await theirs.request("/tasks/a1")).status).toBe(404);
  expect((await fetched({ source: open.url, include: ["a3"] })).failure).toContain("no task has such a name");
});

test("a registry's dataset is fetched, but no folder of the runner's machine that it names", async () => {
  expect(await fetched({ source: "ours@1", registry: `${frontUrl}/registry.json` })).toMatchObject({
    tasks: [{ name: "a1", source: { dataset: "ours@1" } }],
    left_out: [{ reason: expect.stringContaining("may not name files") }],
  });
});

test("a private host that is not granted hears nothing, by name, by a redirect or as a registry", async () => {
  const requests = [
    { source: `${hiddenUrl}/r` },
    { source: `${frontUrl}/r` },
    { source: "a@1", registry: `${hiddenUrl}/r` },
  ];
  for (const { status, failure } of await Promise.all(requests.map(fetched)))
    expect([status, failure]).toEqual(["failed", expect.stringContaining(`--allow-host ${new URL(hiddenUrl).host}`)]);
  expect(heard).toEqual([]);
});

test("a private repository opens to the org's credential, and never to those of the runner's user", async () => {
  expect((await fetched({ source: closed.url })).failure).toContain("git credential");
  await ours.request("/credentials/bench", { method: "PUT", json: { kind: "git", url: closed.url, value: TOKEN } });
  const benchmark = await fetched({ source: closed.url, limit: 1 });
  expect(benchmark.tasks).toMatchObject([{ name: "a1" }]);
  expect(JSON.stringify(benchmark)).not.toContain(TOKEN);
});

test("a fetch that is past the runners' quota fails with that reason", async () => {
  const setQuotas = (quotas: object) => db.prepare("update orgs set quotas = ?").bind(JSON.stringify(quotas)).run();
  await setQuotas({ runner_upload_mib_per_day: 1 });
  onTestFinished(() => setQuotas({}).then(() => {}));
  expect((await fetched({ source: heavy.url, limit: 1 })).failure).toContain("runner_upload_mib_per_day");
});

test("fetches that wait are limited in number, and can be cancelled", async () => {
  const json = { source: open.url, pool: "idle" };
  const waiting = await Promise.all(Array.from({ length: 10 }, () => read("/benchmarks", json)));
  expect((await read("/status")).work).toEqual(["benchmarks"]);
  expect((await read("/benchmarks", json)).detail).toContain("the limit");
  expect((await read(`/benchmarks/${waiting[0].id}/cancel`, {})).status).toBe("cancelled");
  expect((await read("/benchmarks", json)).status).toBe("fetching");
});
