import { createHash } from "node:crypto";
import { globSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { DAY_MS } from "../../core/accounts/limits.ts";
import { BACKUP_LIMITS } from "../../core/backups/limits.ts";
import { generateSigner } from "../../core/signing/keys.ts";
import { uploadBlob } from "../../sandbox-runner/engine/client/blobs.ts";
import { type Call } from "../../sandbox-runner/engine/client/connection.ts";
import { blobOf } from "../../sandbox-runner/engine/snapshots/snapshot.ts";
import { ask, itemsOf, listsOf, scoreAll, scoreSome, startDeployment } from "../../test/backups.ts";
import { leaseByHand, reportOf } from "../../test/by-hand.ts";
import { ROOT } from "../../test/cli.ts";
import { startReceiver } from "../../test/receiver.ts";
import { tempFolder, writeTask } from "../../test/tasks.ts";
import { OperatorConnection } from "../connection/operator.ts";
import { addOrg } from "../local/database.ts";
import { Client, verifyExport } from "../sdk/index.ts";
import { checkContents } from "./check.ts";
import { BackupFile, writeBackupFile } from "./file.ts";
import { requireFit, restoreInto } from "./load.ts";
import { takeBackup } from "./take.ts";

const [SECRET, apiKey, folder] = ["root", "assay_backup", tempFolder()];
const VARS = { LEASE_TTL_MS: "3600000", WEBHOOK_RETRY_SEC: Array(12).fill(3600).join() };
const path = join(folder, "backup");
const receiver = await startReceiver((response) => response.writeHead(503).end());
afterAll(receiver.stop);

/** Runs a step of the test before or after each call whose path ends so. */
class Stepping extends OperatorConnection {
  before: Record<string, () => unknown> = {};
  after: Record<string, () => unknown> = {};

  override async send<Value>(to: string, call: Call, read: (response: Response) => Promise<Value>) {
    const step = to.split("/").at(-1)!;
    await this.before[step]?.();
    const value = await super.send(to, call, read);
    await this.after[step]?.();
    return value;
  }
}

const RUN = { tasks: ["greeting"], agent: { name: "nop" }, pool: "hand", repeats: 12 } as const;
const SESSION = { model: "canned", repository_id: "assay-example" };
const large = blobOf(new Uint8Array(createHash("shake256", { outputLength: BACKUP_LIMITS.pieceBytes + 5 }).digest()));
const expiring = blobOf(new Uint8Array([1, 2, 3]));

// The server is filled and started again, so that every object is asleep.
const first = await startDeployment(join(folder, "source"), SECRET, VARS);
await addOrg(first.db, "ours", apiKey);
const filling = new Client({ url: first.url, apiKey });
await filling.uploadTask(writeTask());
const finished = await filling.createEvaluation(RUN, "key");
await scoreAll(filling.connection, finished);
await ask(filling.connection, "/reviews", { trial_id: `${finished.id}.0` });
const hook = await ask(filling.connection, "/webhooks", { url: receiver.url, events: ["evaluation.completed"] });
const recent = await filling.createEvaluation({ ...RUN, repeats: 1 });
await scoreAll(filling.connection, recent);
const deliveries = () => itemsOf(filling.connection, `/webhooks/${hook.id}/deliveries`);
await vi.waitFor(async () => expect(await deliveries()).toMatchObject([{ attempts: [{}] }]), { timeout: 60_000 });
const [talkative, woken] = [
  await ask(filling.connection, "/sessions", SESSION),
  await ask(filling.connection, "/sessions", SESSION),
];
await ask(filling.connection, `/sessions/${talkative.id}/turns`, { text: "Go." });
const asked = {
  runner: "by-hand",
  capabilities: ["job:turn"],
  public_keys: [(await generateSigner()).publicKey],
  wait_ms: 5000,
};
let turn;
while (!turn) [turn] = (await ask(filling.connection, "/runner/leases", asked)).leases;
const events = Array.from({ length: 50 }, (_, at) => ({
  late: false,
  body: { type: "notice", text: `${at}`.padEnd(16_000, 'é"') },
}));
await ask(filling.connection, "/runner/turn", { events }, turn.token);
for (const blob of [large, expiring]) await uploadBlob(filling.connection, blob);
await first.stop();

const source = await startDeployment(join(folder, "source"), SECRET, VARS);
const target = await startDeployment(join(folder, "target"), SECRET, VARS);
afterAll(() => Promise.all([source.stop(), target.stop()]));
const [from, to] = [new Client({ url: source.url, apiKey }), new Client({ url: target.url, apiKey })];
const sql = async (text: string, { db } = source) => (await db.batch([{ sql: text }]))[0]!.results;
const statusOf = async ({ url }: { url: string }, route: string) =>
  (await fetch(`${url}/api/v1${route}`, { headers: { authorization: `Bearer ${apiKey}` } })).status;

const archivedIn = async (server: typeof source) =>
  (await sql("select evaluation_id as id from archived_pages order by 1", server)).map(({ id }) => id);

/** The backup must not look abandoned at that time. */
async function cronIn(days: number): Promise<void> {
  await sql("update _backup set heard_at = 9e15");
  await source.fireCron(Date.now() + days * DAY_MS);
}

let [going, atCut, held]: any[] = [];

test("a backup is taken while the server works on, and archives trials before its cut and after", async () => {
  const stepping = new Stepping(source.url, SECRET);
  stepping.before.cut = async () => {
    stepping.before = {};
    await sql(`update evaluations set archive_after = ${Date.now() + 1.5 * DAY_MS} where id = '${recent.id}'`);
    await cronIn(1.25);
    expect(await archivedIn(source)).toEqual([finished.id]);
    await ask(from.connection, `/sessions/${woken.id}/turns`, { text: "After its first copy." });
    going = await from.createEvaluation(RUN);
    await scoreSome(from.connection, "hand", 5);
    [held] = await leaseByHand(from.connection, "hand");
    await expect.poll(async () => (await from.evaluation(going.id)).summary.scored).toBe(5);
    await expect.poll(() => sql("select 1 from trials where status = 'running'")).toHaveLength(1);
    atCut = await listsOf(from.connection);
  };
  stepping.after.cut = async () => {
    await ask(from.connection, "/runner/results", { reports: [await reportOf(held, 0)] }, held.token);
    await scoreAll(from.connection, going);
    await ask(from.connection, "/sessions", SESSION);
    await from.connection.send(`/webhooks/${hook.id}`, { method: "DELETE" }, (reply) => reply.text());
    await sql("delete from kept_blobs");
    await sql(`insert into released_blobs select id, '${expiring.digest}', 0 from orgs`);
    await cronIn(2);
    expect(await sql("select 1 from trials")).toEqual([]);
    expect(await statusOf(source, `/blobs/${expiring.digest}`)).toBe(404);
  };
  const { bytes, ...contents } = await takeBackup(stepping, path);
  expect(statSync(path)).toMatchObject({ size: bytes, mode: 0o100600 });
  expect(await checkContents(await BackupFile.open(path))).toEqual(contents);
  expect(await sql("select name from sqlite_master where name glob '_backup*'")).toEqual([]);
});

test("a file that is cut, changed, foreign or of a later Assay is refused", async () => {
  const whole = readFileSync(path);
  const open = (bytes: Uint8Array | string) => {
    writeFileSync(join(folder, "bad"), bytes);
    return BackupFile.open(join(folder, "bad"));
  };
  const flipped = (at: number) =>
    Buffer.from(whole).fill(
      whole.at(at)! ^ 1,
      (at + whole.length) % whole.length,
      ((at + whole.length) % whole.length) + 1,
    );
  const cuts = [20, 1000, -111, -1].map((end) => whole.subarray(0, end));
  for (const bytes of [...cuts, ...[19, 5000, -80, -2].map(flipped), Buffer.concat([whole, Buffer.of(0)])])
    await expect(open(bytes)).rejects.toThrow("is damaged");
  for (const text of ["", "PRAGMA defer_foreign_keys=TRUE;"])
    await expect(open(text)).rejects.toThrow("is not a backup");
  await expect(open("assay-backup 2\n")).rejects.toThrow("format 2, of a later Assay");

  const file = await BackupFile.open(path);
  const { manifest } = file;
  for (const older of [{ release: "0.1.9" }, { migrations: manifest.migrations.slice(0, -1) }, { classes: [] }])
    expect(() => requireFit(file, { ...manifest, ...older })).toThrow("is of a later Assay");
  async function* onlyManifest() {
    yield [{ ...manifest, kind: "manifest" as const, body: new Uint8Array() }];
  }
  await writeBackupFile(join(folder, "forged"), onlyManifest(), "a guess");
  await expect(restoreInto(target.operator, await BackupFile.open(join(folder, "forged")))).rejects.toThrow("its seal");
  expect(await statusOf(target, "/signing-keys")).toBe(200);
});

test("only the operator gets in, and a server that is in use stays as it is", async () => {
  for (const stranger of [from.connection, new OperatorConnection(source.url, "a guess")])
    await expect(takeBackup(stranger as OperatorConnection, join(folder, "none"))).rejects.toThrow("operator");
  const before = await itemsOf(from.connection, "/evaluations");
  await expect(restoreInto(source.operator, await BackupFile.open(path))).rejects.toThrow("is in use");
  expect(await itemsOf(from.connection, "/evaluations")).toEqual(before);
});

test("a restore that is cut off serves nobody, and the next gives the server as it was at the cut", async () => {
  const file = await BackupFile.open(path);
  const dying = new Stepping(target.url, SECRET);
  dying.before.finish = () => Promise.reject(new Error("The line went down."));
  await expect(restoreInto(dying, file)).rejects.toThrow("The restore did not finish");
  expect(await statusOf(target, "/evaluations")).toBe(503);

  expect(await restoreInto(target.operator, file)).toMatchObject({ hasSecrets: true, leftOut: 0 });
  expect(await listsOf(to.connection)).toEqual(atCut);
  expect(await archivedIn(target)).toEqual([finished.id]);
  expect(atCut[`/sessions/${talkative.id}/events`].length).toBeGreaterThan(50);
  for (const { digest } of [large, expiring])
    expect(
      await to.connection.send(
        `/blobs/${digest}`,
        {},
        async (reply) => blobOf(new Uint8Array(await reply.arrayBuffer())).digest,
      ),
    ).toBe(digest);
  expect((await to.createEvaluation(RUN, "key")).id).toBe(finished.id);
});

test("the run that was going on finishes, with each result counted once and every signature good", async () => {
  await ask(to.connection, "/runner/results", { reports: [await reportOf(held, 1)] }, held.token);
  await scoreAll(to.connection, going);
  expect((await to.evaluation(going.id)).summary).toMatchObject({ planned: 12, scored: 12 });
  const results = await itemsOf(to.connection, `/evaluations/${going.id}/results`);
  expect(results.slice(0, 5)).toEqual(atCut[`/evaluations/${going.id}/results`].slice(0, 5));
  const keys = (await ask(to.connection, "/signing-keys")).keys.map(({ public_key }) => public_key);
  // The bucket has the archive that was written after the cut, which no restored row names.
  await target.fireCron(Date.now() + 2 * DAY_MS);
  expect(await archivedIn(target)).toEqual([finished.id, recent.id, going.id]);
  for (const { id, summary } of [finished, recent, going]) {
    await to.export(id, join(folder, id));
    expect(await verifyExport(join(folder, id), keys)).toMatchObject({ ok: true, signed_results: summary.planned });
  }
});

test("a backup whose command died holds nothing up, and the server clears it away", async () => {
  for (const [step, method] of [
    ["", "PUT"],
    ["/cut", "POST"],
  ] as const)
    await source.operator.send(`/operator/backups/dead${step}`, { method }, (reply) => reply.arrayBuffer());
  await scoreAll(from.connection, await from.createEvaluation({ ...RUN, repeats: 1 }));
  await expect(takeBackup(source.operator, join(folder, "second"))).rejects.toThrow("Another backup is under way");
  await source.fireCron(Date.now() + BACKUP_LIMITS.abandonedMs + 1000);
  expect(await sql("select name from sqlite_master where name glob '_backup*'")).toEqual([]);
  expect(globSync("{none,second}*", { cwd: folder })).toEqual([]);
});

test("asking for an id that does not exist leaves no row", async () => {
  expect(await statusOf(source, "/sessions/ses_absent")).toBe(404);
  await expect.poll(() => sql("select 1 from durable_objects where name like '%/ses_absent'")).toEqual([]);
});

test("nothing deletes from R2 or replaces a row of D1 behind a backup's back", () => {
  const using = (pattern: RegExp) =>
    globSync("workers/**/*.{ts,tsx}", { cwd: ROOT })
      .filter((file) => !/\.test\.ts$|\/backups\//.test(file) && pattern.test(readFileSync(join(ROOT, file), "utf8")))
      .sort();
  // Besides `removeObject`, these remove only the parts of uploads, which no row names.
  const allowed = ["blobs", "r2", "staged"].map((name) => `workers/platform/${name}.ts`);
  expect(using(/(bucket|BLOBS)\s*\.delete\(/)).toEqual(allowed);
  expect(using(/(sql`|prepare\(\s*["`])\s*(insert or )?replace /i)).toEqual([]);
});
