import { afterAll, expect, test } from "vitest";
import { Imports } from "../../../cli/client/imports.ts";
import { readJob } from "../../../cli/imports/harbor-job.ts";
import { uploadTrials } from "../../../cli/imports/upload.ts";
import { pushTasks } from "../../../cli/tasks/push.ts";
import { DAY_MS } from "../../../core/accounts/limits.ts";
import { digestOf } from "../../../core/encoding/digest.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../../test/api.ts";
import { harborResult, writeJob } from "../../../test/harbor-job.ts";
import { withKey } from "../../../test/people.ts";
import { playTrials } from "../../../test/played-trial.ts";
import { writeTask } from "../../../test/tasks.ts";

const api = await startApi({ RETENTION_DAYS: "100" });
afterAll(api.stop);
const [ours, theirs] = [withKey(api.url, api.ours.apiKey), withKey(api.url, api.theirs.apiKey)];

const HOUR_MS = DAY_MS / 24;
const inDays = (days: number) => Math.ceil(Date.now() / HOUR_MS) * HOUR_MS + days * DAY_MS;
const has = async (text: string, as = ours) => (await as(`/blobs/${await digestOf(text)}`)).status === 200;
const finishIn = (id: string, days: number) =>
  api.db.prepare("update evaluations set finished_at = ? where id = ?").bind(inDays(days), id).run();

async function storedBytes(): Promise<string> {
  const bucket = await api.miniflare.getR2Bucket("BLOBS");
  const { objects } = await bucket.list();
  return (await Promise.all(objects.map(async ({ key }: { key: string }) => (await bucket.get(key))!.text()))).join("");
}

const count = (table: string, id: string) =>
  api.db.prepare(`select count(*) as n from ${table} where evaluation_id = ?`).bind(id).first("n");

async function archiveKeys(): Promise<string[]> {
  const { objects } = await (await api.miniflare.getR2Bucket("BLOBS")).list();
  return objects.map(({ key }: { key: string }) => key).filter((key: string) => key.includes("/archives/"));
}

test("the chunks and parts of an abandoned upload go, while joined ones, and a blob of the same bytes, stay", async () => {
  const path = async (text: string) => `/chunks/${await digestOf(text)}`;
  const put = async (body: string, as = ours) => as(await path(body), { method: "PUT", body });
  const hasChunk = async (text: string, as = ours) => (await as(await path(text))).status === 200;
  const join = async (texts: string[], as = ours) => {
    const json = { chunks: await Promise.all(texts.map((text) => digestOf(text))) };
    return (await as(`/blobs/${await digestOf(texts.join(""))}/chunks`, { method: "PUT", json })).status;
  };
  for (const text of ["first ", "second", "left"]) await put(text);
  await put("left", theirs);
  await ours(`/blobs/${await digestOf("left")}`, { method: "PUT", body: "left" });
  expect([await join(["first ", "second"]), await join(["left", "left"], theirs)]).toEqual([200, 200]);
  await ours(`/blobs/${await digestOf("whole")}/uploads/${"u".repeat(16)}/1`, { method: "PUT", body: "a lone part" });
  const hasPart = async () => (await storedBytes()).includes("a lone part");
  await api.tick(inDays(6));
  expect([await hasChunk("left"), await hasPart()]).toEqual([true, true]);
  await api.tick(inDays(8));
  // Sending a joined chunk again must not put it at risk.
  await put("second");
  await api.tick(inDays(9));
  expect([await hasChunk("left"), await hasChunk("left", theirs), await has("left")]).toEqual([false, true, true]);
  expect([await hasChunk("first "), await hasChunk("second"), await hasPart()]).toEqual([true, true, false]);
  expect((await api.db.prepare("select digest from released_blobs").all()).results).toEqual([]);
});

test("old artifacts go, while scores, signatures and shared blobs stay", async () => {
  const tasks = await loadTasks([writeTask({}, "greeting")]);
  await Promise.all([pushTasks(api.ours.client, tasks), pushTasks(api.theirs.client, tasks)]);
  const files = { "agent.log": "a private log", own: "only old", shared: "old and new", sent: "a user's too" };
  // More trials than one run of the cron takes.
  const old = await playTrials(api.ours.client, "greeting", files, 101);
  const recent = await playTrials(api.ours.client, "greeting", { shared: files.shared });
  const others = await playTrials(api.theirs.client, "greeting", { own: files.own });
  await ours(`/blobs/${await digestOf(files.sent)}`, { method: "PUT", body: files.sent });
  await finishIn(recent, 20);
  const imports = new Imports(api.ours.client.connection);
  const [run] = readJob(writeJob([harborResult("a__1", null)], { "a__1/trial.log": "imported" })).runs;
  await imports.create({ imported: run!.imported, trials: await uploadTrials(imports, run!.trials) });
  const signed = () => Promise.all([0, 100].map((index) => api.ours.client.trial(old, `${old}.${index}`)));
  const before = { evaluation: await api.ours.client.evaluation(old), trials: await signed() };
  const artifact = (id: string, name: string, as = ours) => as(`/evaluations/${id}/artifacts/${id}.0/${name}`);

  expect((await ours("/org", { method: "PATCH", json: { retention_days: 30 } })).body.retention_days).toBe(30);
  await api.tick(inDays(29));
  expect(await count("trials", old)).toBe(0);
  const archives = await archiveKeys();
  expect((await artifact(old, "agent.log")).body).toBe(files["agent.log"]);
  expect(await storedBytes()).toContain(btoa(files["agent.log"]));
  expect(await has("imported")).toBe(true);

  await Promise.all([api.tick(inDays(31)), api.tick(inDays(31))]);
  for (const days of [32, 33, 34]) await api.tick(inDays(days));
  const gone = { code: "gone", detail: expect.stringMatching(/expired on \d{4}-.*scores and signed results remain/) };
  for (const name of ["agent.log", "own"]) expect((await artifact(old, name)).body).toMatchObject(gone);
  expect((await ours(`/evaluations/${old}/export`)).body).toMatchObject(gone);
  expect((await ours(`/rollouts/${old}/export`)).body).toMatchObject(gone);
  expect((await ours(`/evaluations/${old}/regrade`, { json: {} })).body).toMatchObject(gone);
  expect({ evaluation: await api.ours.client.evaluation(old), trials: await signed() }).toEqual(before);
  expect(await storedBytes()).not.toContain(btoa(files["agent.log"]));
  expect([await has(files.own), await has(files.sent), await has(files.own, theirs)]).toEqual([false, true, true]);
  expect(await has("imported")).toBe(false);
  expect((await artifact(recent, "shared")).body).toBe(files.shared);

  // Its last holder expires, and then the other org's do, under the deployment's own limit.
  for (const days of [51, 52]) await api.tick(inDays(days));
  expect([await has(files.shared), (await artifact(others, "own", theirs)).status]).toEqual([false, 200]);
  await api.tick(inDays(101));
  expect((await artifact(others, "own", theirs)).status).toBe(410);
  expect(archives.length).toBeGreaterThan(0);
  expect(await archiveKeys()).toEqual(expect.arrayContaining(archives));
  expect((await api.ours.client.trial(old, `${old}.100`)).result).toEqual(before.trials[1]!.result);
});

test("a blob stays while a trial in D1 or a resume of the expired run holds it, and its index then empties", async () => {
  const held = () => api.db.prepare("select count(*) as n from held_blobs").first<number>("n");
  for (const days of [102, 103]) await api.tick(inDays(days));
  const [before, { client }] = [await held(), api.ours];
  const parent = await playTrials(client, "greeting", { "agent.log": "inline", carried: "carried", fresh: "fresh" });
  await finishIn(parent, 200);
  await api.tick(inDays(202));
  const child = (await client.resume(parent, {})).id;
  await expect.poll(async () => (await client.evaluation(child)).status).toBe("completed");
  await finishIn(child, 220);
  const unarchived = await playTrials(client, "greeting", { fresh: "fresh" });
  await finishIn(unarchived, 260);
  const signed = await client.trial(parent, `${parent}.0`);
  const artifact = (name: string) => ours(`/evaluations/${child}/artifacts/${child}.0/${name}`);

  for (const days of [231, 232, 233]) await api.tick(inDays(days));
  expect((await ours(`/evaluations/${parent}/export`)).status).toBe(410);
  expect([(await artifact("agent.log")).body, (await artifact("carried")).body]).toEqual(["inline", "carried"]);
  for (const days of [251, 252, 253]) await api.tick(inDays(days));
  expect([await count("trials", unarchived), await has("fresh"), await has("carried")]).toEqual([1, true, false]);
  expect(await storedBytes()).not.toContain(btoa("inline"));
  for (const id of [parent, child]) expect((await client.trial(id, `${id}.0`)).result).toEqual(signed.result);
  for (const days of [262, 291, 292, 293]) await api.tick(inDays(days));
  expect([await has("fresh"), await held()]).toEqual([false, before]);
});
