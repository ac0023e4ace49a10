import { afterAll, afterEach, expect, onTestFinished, test } from "vitest";
import { Client } from "../../../cli/sdk/index.ts";
import { DAY_MS } from "../../../core/accounts/limits.ts";
import { GiB } from "../../../core/limits.ts";
import { generateSigner } from "../../../core/signing/keys.ts";
import { digestBytes } from "../../../sandbox-runner/engine/host/files.ts";
import { startFleet } from "../../../test/fleet.ts";
import { writeTask } from "../../../test/tasks.ts";
import { bootTokenOf } from "../../../test/vercel.ts";

const { vercel, url, db, ours, theirs, client, tick, stop } = await startFleet({ MICROVM_CONCURRENCY: "20" });
const stranger = new Client({ url, apiKey: theirs.apiKey });
const started: [Client, string][] = [];
vercel.executes = false;
afterAll(stop);
afterEach(async () => {
  for (const [owner, id] of started.splice(0)) await owner.cancel(id);
  await expect.poll(() => vercel.running).toEqual([]);
});

const KEY = "a".repeat(40);
const as =
  (token: string) =>
  (path: string, init: Parameters<typeof ours.request>[1] = {}) =>
    ours.request(path, { ...init, headers: { authorization: `Bearer ${token}` } });

/** What a runner would ask with this attempt's token. */
function runnerOf(token: string) {
  const call = as(token);
  const settle = async (image: object | null, key = KEY) =>
    (await call("/runner/images", { json: { key, image } })).status;
  return {
    claim: async (key = KEY) => (await call("/runner/image-claims", { json: { key } })).json(),
    async store(body: string, key = KEY) {
      const archive = digestBytes(body);
      await call(`/blobs/${archive}`, { method: "PUT", body });
      return settle({ name: "image", id: archive, archive }, key);
    },
    upload: async (body: string) => (await call(`/blobs/${digestBytes(body)}`, { method: "PUT", body })).status,
    name: (archive: string) => settle({ name: "image", id: archive, archive }),
    giveUp: () => settle(null),
    seal: () => call("/runner/seals", { method: "POST" }),
    lose: () => call("/runner/heartbeats", { json: { tokens: [token], release: "failed" } }),
  };
}
type Runner = ReturnType<typeof runnerOf>;

const turnsOf = (runners: Runner[]): Promise<string[]> =>
  Promise.all(runners.map(async (each) => (await each.claim()).turn));

async function loaded(runner: Runner, key = KEY): Promise<string | undefined> {
  const { image, token } = await runner.claim(key);
  return image && (await as(token)(`/blobs/${image.archive}`)).text();
}

/** The runners of that many microVMs, for a task version of this name. */
async function boot(name: string, repeats = 1, { owner = client, ...settings }: any = {}): Promise<Runner[]> {
  const before = vercel.vms.length;
  await owner.uploadTask(writeTask({ "environment/Dockerfile": `FROM base\nWORKDIR /${name}\n` }, name));
  const { id } = await owner.createEvaluation({
    tasks: [name],
    agent: { name: "nop" },
    repeats,
    concurrency: repeats,
    ...settings,
  });
  started.push([owner, id]);
  const tokens = () => vercel.vms.slice(before).flatMap((vm) => bootTokenOf(vm) ?? []);
  await expect.poll(() => tokens().length).toBe(repeats);
  return Promise.all(
    tokens().map(async (token) => {
      const json = { public_key: (await generateSigner()).publicKey };
      return runnerOf((await (await as(token)("/runner/boot", { json })).json()).lease.token);
    }),
  );
}

test("of ten microVMs one builds, another takes over when that one is lost, and the rest load", async () => {
  const runners = await boot("ten", 10);
  const first = await turnsOf(runners);
  expect(first.toSorted()).toEqual(["build", ...Array(9).fill("wait")]);
  const [lost] = runners.splice(first.indexOf("build"), 1);
  expect(await runners[0]!.store("out of turn")).toBe(403);
  await lost!.lose();
  await expect.poll(() => turnsOf(runners)).toContain("build");
  const second = await turnsOf(runners);
  expect(second.toSorted()).toEqual(["build", ...Array(8).fill("wait")]);
  const [builder] = runners.splice(second.indexOf("build"), 1);
  expect([await lost!.store("too late"), await builder!.store("built")]).toEqual([403, 200]);
  expect(await Promise.all(runners.map((each) => loaded(each)))).toEqual(Array(8).fill("built"));
});

test("when a builder gives up, those who waited build side by side, and the first image stands", async () => {
  const [first, ...others] = await boot("broken", 3);
  expect([...(await turnsOf([first!])), ...(await turnsOf(others))]).toEqual(["build", "wait", "wait"]);
  await first!.giveUp();
  expect(await turnsOf(others)).toEqual(["build", "build"]);
  expect([await others[0]!.store("sooner"), await others[1]!.store("later")]).toEqual([200, 200]);
  expect([await loaded(first!), (await ours.request(`/blobs/${digestBytes("later")}`)).status]).toEqual([
    "sooner",
    404,
  ]);
});

test("a microVM that names a task's ZIP as its image does not get it deleted", async () => {
  const [first, ...others] = await boot("named", 3);
  await turnsOf([first!]);
  await turnsOf(others);
  await first!.giveUp();
  await turnsOf(others);
  const { archive } = (await (await ours.request("/tasks/named")).json()).latest;
  expect([await others[0]!.store("first of all"), await others[1]!.name(archive)]).toEqual([200, 200]);
  expect((await ours.request(`/blobs/${archive}`)).status).toBe(200);
});

test("no image is taken from a microVM in which an agent may have run, or from a runner of the org's own", async () => {
  const [sealed, honest] = await boot("guarded", 2);
  await sealed!.claim();
  await sealed!.seal();
  const [onToolchain] = await boot("guarded", 1, { host_image: true });
  const own = await client.createEvaluation({ tasks: ["guarded"], agent: { name: "nop" }, pool: "own" });
  started.push([client, own.id]);
  const json = {
    runner: "own",
    pool: "own",
    capabilities: ["job:trial"],
    public_keys: [(await generateSigner()).publicKey],
  };
  const [{ token }] = (await (await ours.request("/runner/leases", { json })).json()).leases;
  for (const runner of [sealed!, onToolchain!, runnerOf(token)]) {
    await runner.claim();
    expect(await runner.store("tampered")).toBe(403);
  }
  expect(await honest!.claim()).toEqual({ turn: "build" });
});

test("an image belongs to one task version of one org", async () => {
  const [[builder], [otherOrg], [otherTask]] = [
    await boot("same"),
    await boot("same", 1, { owner: stranger }),
    await boot("other"),
  ];
  expect(await turnsOf([builder!, otherOrg!, otherTask!])).toEqual(["build", "build", "build"]);
  await builder!.store("ours");
  expect([await loaded(builder!), await loaded(otherOrg!), await loaded(otherTask!)]).toEqual([
    "ours",
    undefined,
    undefined,
  ]);
  expect((await theirs.request(`/blobs/${digestBytes("ours")}`)).status).toBe(404);
});

test("a stored image gives its bytes back to the runners' quota, once", async () => {
  const setQuotas = (quotas: object) => db.prepare("update orgs set quotas = ?").bind(JSON.stringify(quotas)).run();
  await setQuotas({ runner_upload_mib_per_day: 1 });
  onTestFinished(() => setQuotas({}).then(() => {}));
  const [runner] = await boot("heavy");
  const [image, evidence, more] = ["i", "e", "m"].map((letter) => letter.repeat(700_000));
  const store = async (key: string) => (await runner!.claim(key)) && runner!.store(image!, key);
  expect([await store(KEY), await runner!.upload(evidence!)]).toEqual([200, 200]);
  expect([await store("d".repeat(40)), await runner!.upload(more!)]).toEqual([200, 429]);
});

test("images that are over an org's limit or long unused are deleted, and built again", async () => {
  const [runner] = await boot("kept");
  const [second, third] = ["b".repeat(40), "c".repeat(40)];
  const store = async (body: string, key: string) => (await runner!.claim(key)) && runner!.store(body, key);
  const statusOf = async (body: string) => (await ours.request(`/blobs/${digestBytes(body)}`)).status;
  await store("large", KEY);
  await db
    .prepare("update stored_images set size = ? where archive = ?")
    .bind(200 * GiB, digestBytes("large"))
    .run();
  await store("small", second);
  await store("small", third);
  expect([await loaded(runner!), await statusOf("large")]).toEqual([undefined, 404]);

  const age = (key: string) =>
    db
      .prepare("update stored_images set used_at = used_at - ? where key = ?")
      .bind(31 * DAY_MS, key)
      .run();
  await age(second);
  await tick();
  expect([await loaded(runner!, second), await loaded(runner!, third)]).toEqual([undefined, "small"]);
  await age(third);
  await tick();
  expect(await statusOf("small")).toBe(404);
});
