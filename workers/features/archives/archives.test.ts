import { createHash, randomUUID } from "node:crypto";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { afterAll, expect, test } from "vitest";
import { Client } from "../../../cli/client/client.ts";
import { Experiments } from "../../../cli/client/experiments.ts";
import { Imports } from "../../../cli/client/imports.ts";
import { writeExport } from "../../../cli/exports/write.ts";
import { readJob } from "../../../cli/imports/harbor-job.ts";
import { uploadTrials } from "../../../cli/imports/upload.ts";
import { verifyExport } from "../../../cli/sdk/index.ts";
import { pushTasks } from "../../../cli/tasks/push.ts";
import { DAY_MS, MINUTE_MS } from "../../../core/accounts/limits.ts";
import { noVerdict } from "../../../core/trials/verdict.ts";
import { Connection } from "../../../sandbox-runner/engine/client/connection.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../../test/api.ts";
import { leaseByHand } from "../../../test/by-hand.ts";
import { ROOT } from "../../../test/cli.ts";
import { outcomeOf } from "../../../test/console/results.ts";
import { artifactsOf, say, sh } from "../../../test/findings/case.ts";
import { harborResult, writeJob } from "../../../test/harbor-job.ts";
import { operationsOf } from "../../../test/openapi.ts";
import { Person } from "../../../test/people.ts";
import { playPool, playTrials } from "../../../test/played-trial.ts";
import { tempFolder, writeTask } from "../../../test/tasks.ts";
import { wrapWorker } from "../../../test/wrap-worker.ts";
import { ARCHIVE_LIMITS } from "./limits.ts";

/** Runs once, when an archive is in R2 and D1 has yet to hear of it. If it throws, the archiver stops there. */
let meanwhile: (() => Promise<unknown>) | undefined;
async function afterWrite(): Promise<Response> {
  const act = meanwhile;
  meanwhile = undefined;
  const [outcome] = await Promise.allSettled([act?.()]);
  return new Response(null, { status: outcome.status === "fulfilled" ? 200 : 500 });
}

const api = await startApi({}, afterWrite, await wrapWorker("archiving-worker.js"));
afterAll(api.stop);
const { url, db } = api;
const owner = await new Person(url).signUp();
const { key } = await owner.makeKey("owner");
const client = new Client(new Connection({ url, apiKey: key }));
// Enough of them that the plan and the sums are packed.
const names = ["a", "b", "c", "d", "e", "f"];
const tasks = await loadTasks(names.map((name) => writeTask({ "instruction.md": `Do ${name}.` }, name)));
await Promise.all([pushTasks(client, tasks), pushTasks(api.theirs.client, tasks)]);

const later = (ms = 2 * DAY_MS) => api.tick(Date.now() + ms);
const rowsOf = (table: string, id: string) =>
  db.prepare(`select count(*) as n from ${table} where evaluation_id = ?`).bind(id).first<number>("n");
const small = (count = 2) => playTrials(client, "a", { "agent.log": "log" }, count);

/** In a page: a time that is relative to now, and a form's key against being sent twice. */
const DIFFERS_EACH_TIME = /just now|\d+ \w+ ago|name="once" value="[\w-]+"/g;

/** The status and the whole text, so that the order of fields and every digit count too. */
async function answerTo(path: string): Promise<string> {
  if (path.startsWith("/app/")) return owner.call(url + path).then(({ status, body }) => `${status} ${body}`);
  const response = await fetch(`${url}/api/v1${path}`, { headers: { authorization: `Bearer ${key}` } });
  return `${response.status} ${await response.text()}`;
}

/** Copies of its first trial, which stand for runs that would take too long. */
async function grow(id: string, count: number, detail = "detail"): Promise<void> {
  await db.batch([
    db
      .prepare(`with recursive n(i) as (select 1 union all select i + 1 from n where i < ?2 - 1)
        insert or replace into trials select org_id, evaluation_id, i, version, status, reward, failure_category, null, ${detail},
          location, countersignature from n cross join trials where evaluation_id = ?1 and idx = 0`)
      .bind(id, count),
    db
      .prepare("update evaluations set plan = json_set(plan, '$.repeats', cast(?2 as integer)) where id = ?1")
      .bind(id, count),
    db.prepare("update tallies set scored = ?2, reward_sum = ?2 where evaluation_id = ?1").bind(id, count),
  ]);
}

test("every read gives the same answer once the trials are archived", async () => {
  const files = (index: number) => ({
    ...artifactsOf({
      name: "",
      causes: [],
      prompt: "Fix it.",
      moves: index % 7 ? [sh("cat a.py", "Zebra"), say("Done.")] : [sh("pytest", "1 failed"), say("All tests pass.")],
    }),
    "agent.log": `log ${index % 3}`,
  });
  const record = (index: number) =>
    index % 11 === 5
      ? { verdict: noVerdict("model_auth", 'Line one,\n"two" \u2028 \u{1f600}') }
      : outcomeOf(index % 5, "why", index % 4 ? index / 7 : null);
  await client.createSuite({ name: "all", tasks: names });
  const agent = { name: "byo", command: "work" } as const;
  // More than a page, and then one that a cancel cut off with trials running and queued.
  const id = await playTrials(client, names, files, 18, { agent, record });
  const pool = randomUUID();
  const cut = (await client.createEvaluation({ tasks: names, agent, pool, repeats: 2 })).id;
  await playPool(client, pool, 7, files, record);
  await leaseByHand(client.connection, pool, 2);
  await client.cancel(cut);
  const resumed = (await client.resume(cut, {})).id;
  await playPool(client, pool, 1, files, record);
  await client.cancel(resumed);
  const arms = ["x", "y"].map((label) => ({ agent: { ...agent, label } }));
  const experiment = await new Experiments(client.connection).create({ tasks: names, arms, pool });
  await playPool(client, pool, 12, files, record);
  const imports = new Imports(client.connection);
  const [job] = readJob(writeJob([harborResult("a__1", null)], { "a__1/trial.log": "imported" })).runs;
  const request = { imported: job!.imported, trials: await uploadTrials(imports, job!.trials) };
  await imports.create(request);
  await expect.poll(async () => (await owner.call("/evaluations?status=running")).body.items).toEqual([]);
  const all: string[] = (await owner.call("/evaluations")).body.items.map((each) => each.id);
  const imported = all[0]!;
  const review = (await owner.call("/reviews", { json: { trial_id: `${id}.101` } })).body.id;
  await owner.call(`/evaluations/${id}/judgements`, {
    json: { model: "m", judgements: [{ trial_id: `${id}.0`, findings: [] }] },
  });

  const ofEach = (of: string) => [
    "",
    "/results",
    "/results?cursor=5&limit=100",
    `/results/${of}.0`,
    "/artifacts",
    "/activity",
    "/events",
    `/compare/${id}`,
    ...["json", "csv", "junit", "markdown", "html"].map((format) => `/report?format=${format}`),
    "/search?text=zebra&limit=3",
    "/search?text=zebra&outcome=failed&limit=3",
    "/findings",
    "/briefs?model=m&limit=7",
  ];
  const paths = [
    ...[id, cut, resumed, imported].flatMap((of) => ofEach(of).map((path) => `/evaluations/${of}${path}`)),
    ...[`/results/${id}.107`, "/export", "/export?cursor=1", `/trajectory?trial_id=${id}.100`].map(
      (path) => `/evaluations/${id}${path}`,
    ),
    ...["agent.log", "trajectory.json"].map((name) => `/evaluations/${id}/artifacts/${id}.103/${name}`),
    `/evaluations/${cut}/export`,
    `/evaluations/${resumed}/export`,
    `/evaluations/${cut}/results/${cut}.11`,
    "/evaluations",
    `/evaluations?line=${cut}`,
    "/results/protocol?suite=all",
    `/rollouts/${id}/export?cursor=98`,
    "/billing/usage",
    "/billing",
    "/org",
    `/reviews/${review}`,
    ...["", "/report"].map((path) => `/experiments/${experiment.id}${path}`),
    ...[
      ...["", "?outcome=no_verdict", "?category=tests_failed&task=f", "/search?text=zebra", "/findings"].map(
        (path) => `/evaluations/${id}${path}`,
      ),

      `/evaluations/${cut}`,
      `/trials/${id}.101`,
      `/trials/${resumed}.0`,
      `/compare?baseline=${id}&candidate=${cut}`,
      `/experiments/${experiment.id}`,
      `/reviews/${review}`,
      "/results/protocol?suite=all",
    ].map((path) => `/app/${owner.org}${path}`),
  ];
  const { body: document } = await owner.call("/openapi.json");
  const unasked = operationsOf(document)
    .filter(({ method, path }) => method === "GET" && /^\/(evaluations|experiments)\/\{id\}/.test(path))
    .filter(({ path }) => !paths.some((each) => new RegExp(`^${path.replace(/\{\w+\}/g, "[^/]+")}(\\?|$)`).test(each)));
  expect(
    unasked.map(({ path }) => path),
    "Each route that reads trials belongs in this test.",
  ).toEqual([]);
  const answers = async () => {
    const got: Record<string, string> = {};
    for (const path of paths) got[path] = (await answerTo(path)).replace(DIFFERS_EACH_TIME, "");
    return got;
  };
  const before = await answers();
  expect(Object.entries(before).filter(([, answer]) => !answer.startsWith("200 "))).toEqual([]);

  // What those reads stored goes, so that the archiver makes the sums, and the search reads archived trials.
  await db.batch(
    ["final_tallies", "final_breakdowns", "transcript_segments"].map((table) => db.prepare(`delete from ${table}`)),
  );
  await later(ARCHIVE_LIMITS.ageMs - 60 * MINUTE_MS);
  expect(await rowsOf("trials", id)).toBe(108);
  await Promise.all([later(), later()]);
  await imports.create(request);
  for (const each of all) expect([await rowsOf("trials", each), await rowsOf("tallies", each)]).toEqual([0, 0]);
  expect(await answers()).toEqual(before);

  const folder = tempFolder();
  await writeExport(client, id, folder);
  const { keys } = (await owner.call("/signing-keys")).body;
  expect(await verifyExport(folder, [keys[0].public_key])).toMatchObject({ ok: true, signed_results: 108 });
  expect((await owner.call("/reviews", { json: { trial_id: `${id}.102` } })).status).toBe(201);
  for (const path of [`/evaluations/${id}/results`, `/evaluations/${id}/results/${id}.0`])
    expect((await api.theirs.request(path)).status).toBe(404);
});

test("an archive is gzipped JSON lines of one org, and one that is lost, damaged or newer is named", async () => {
  await later();
  const [id, other] = [await small(), await playTrials(api.theirs.client, "a", {})];
  const before = await answerTo(`/evaluations/${id}/results`);
  await later();
  const page = (await db.prepare("select * from archived_pages where evaluation_id = ?").bind(id).first<any>())!;
  const bucket = await api.miniflare.getR2Bucket("BLOBS");
  const name = `orgs/${page.org_id}/archives/blobs/${page.digest.slice("sha256:".length)}`;
  const bytes = Buffer.from(await (await bucket.get(name))!.arrayBuffer());
  expect(`sha256:${createHash("sha256").update(bytes).digest("hex")}`).toBe(page.digest);
  const text = gunzipSync(bytes).toString();
  expect(
    text
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toEqual([
    { format: "assay-trials", version: 1, org: page.org_id, evaluation_id: id, first: 0, last: 1 },
    ...[0, 1].map((index) => ({
      index,
      version: expect.any(Number),
      status: "scored",
      reward: 1,
      failure_category: null,
      carried_from: null,
      detail: expect.objectContaining({ duration_ms: 1 }),
      location: expect.objectContaining({ blob: expect.any(String) }),
      countersignature: expect.objectContaining({ signatures: expect.any(Array) }),
    })),
  ]);
  expect(await rowsOf("archived_pages", other)).toBe(1);
  expect(await answerTo(`/blobs/${page.digest}`)).toMatch(/^404 /);

  const answerWith = async (stored: Buffer | null) => {
    await (stored ? bucket.put(name, new Uint8Array(stored)) : bucket.delete(name));
    await db
      .prepare("update archived_pages set length = ? where evaluation_id = ?")
      .bind(stored?.length ?? 1, id)
      .run();
    return answerTo(`/evaluations/${id}/results`);
  };
  expect(await answerWith(null)).toMatch(/^503 .*Trials 0 to 1 of .* is missing from R2/);
  expect(await answerWith(Buffer.from(bytes.map((byte, at) => (at === 200 ? ~byte : byte))))).toMatch(
    /^503 .*is damaged/,
  );
  expect(await answerWith(gzipSync(text.replace('"version":1', '"version":2')))).toMatch(/^503 .*later release/);
  expect(await answerWith(bytes)).toBe(before);
});

test("an archiver that stops between R2 and D1 changes nothing, and a later one finishes", async () => {
  const id = await small();
  const before = await answerTo(`/evaluations/${id}/results`);
  meanwhile = () => Promise.reject(new Error("It stops here."));
  await later();
  expect([await rowsOf("trials", id), await rowsOf("archived_pages", id)]).toEqual([2, 0]);
  expect(await answerTo(`/evaluations/${id}/results`)).toBe(before);
  await later(2 * DAY_MS + 31 * MINUTE_MS);
  expect([await rowsOf("trials", id), await rowsOf("archived_pages", id)]).toEqual([0, 1]);
  expect(await answerTo(`/evaluations/${id}/results`)).toBe(before);
});

test("an archiver that is overtaken by another, or by a resume, moves nothing", async () => {
  const id = await small();
  meanwhile = () => later(3 * DAY_MS);
  await later();
  expect([await rowsOf("trials", id), await rowsOf("archived_pages", id)]).toEqual([0, 1]);

  const record = (index: number) => (index === 1 ? { verdict: noVerdict("model_auth", "No key.") } : {});
  const parent = await playTrials(client, "a", {}, 2, { record });
  let child = "";
  meanwhile = async () => (child = (await client.resume(parent, {})).id);
  await later();
  await later(3 * DAY_MS);
  expect([await rowsOf("trials", parent), await rowsOf("archived_pages", parent)]).toEqual([2, 0]);
  await client.cancel(child);
  await later();
  expect([await rowsOf("trials", parent), await rowsOf("trials", child)]).toEqual([0, 0]);
  expect(await client.trials(child)).toMatchObject([{ reward: 1, carried_from: parent }, { cause: "No key." }]);
});

test("large trials move in several rounds, read whole meanwhile, and are resumed within D1's limits", async () => {
  const id = await small(1);
  // With so many stages, whose names do not compress, the report's sums are too large for a row.
  const stages = `json_set(detail, '$.stages', (select json_group_array(json_object('name', hex(randomblob(100)), 'score', 1 + 0 * i * key))
    from json_each('${JSON.stringify(Array(200).fill(0))}')))`;
  await grow(id, 130, stages);
  const read = () =>
    Promise.all(
      ["results?limit=500", "report"].map(async (path) =>
        createHash("sha256")
          .update(await answerTo(`/evaluations/${id}/${path}`))
          .digest("hex"),
      ),
    );
  const before = await read();
  expect(
    await db.prepare("select breakdown from final_breakdowns where evaluation_id = ?").bind(id).first("breakdown"),
  ).toContain("digest");
  let midway: unknown;
  meanwhile = async () => {
    meanwhile = async () => (midway = [await rowsOf("archived_pages", id), await read()]);
  };
  await later();
  expect(midway).toEqual([1, before]);
  expect([await rowsOf("trials", id), await read()]).toEqual([0, before]);
  expect((await client.resume(id, {})).summary.scored).toBe(130);
  expect((await read())[0]).toBe(before[0]);
  expect((await (await fetch(`${url}/meter`)).json()).valueBytes).toBeLessThan(2_000_000);
});

test("a crowded D1 does not wait for a day, and a minute's work stays within D1's limit on queries", async () => {
  const count = ARCHIVE_LIMITS.trialsInD1 + 1;
  await later();
  const crowd = await small(1);
  await db
    .prepare("update trials set location = null, countersignature = null where evaluation_id = ?")
    .bind(crowd)
    .run();
  await grow(crowd, count + ARCHIVE_LIMITS.rounds * ARCHIVE_LIMITS.roundTrials, "'{}'");
  await later(ARCHIVE_LIMITS.crowdedAgeMs / 2);
  expect(await rowsOf("archived_pages", crowd)).toBe(0);
  await later(ARCHIVE_LIMITS.crowdedAgeMs * 2);
  expect(await rowsOf("trials", crowd)).toBe(count);
  expect((await (await fetch(`${url}/meter`)).json()).queries).toBeLessThan(300);
});

test("nothing else reads the tables that archived trials have left", () => {
  const use = /\bunarchived(Trials|Tallies)\b|\b(from|join) (trials|tallies)\b/;
  const users = globSync("workers/**/*.{ts,tsx}", { cwd: ROOT })
    .filter((file) => !file.endsWith(".test.ts"))
    .filter((file) => use.test(readFileSync(join(ROOT, file), "utf8").replace(/^\s*(\/\/|\/?\*).*$/gm, "")))
    .map((file) => file.replace("workers/features/", ""));
  expect(users.sort(), "Read trials through evaluations/stored.ts, and tallies through readTallies.").toEqual([
    "archives/archive.ts",
    "archives/claim.ts",
    "billing/usage.ts",
    "evaluations/carry.ts",
    "evaluations/read.ts",
    "evaluations/stored.ts",
    "evaluations/tables.ts",
    "evaluations/write.ts",
    "reports/sums.ts",
    "retention/sweep.ts",
    "transcripts/ahead.ts",
  ]);
});
