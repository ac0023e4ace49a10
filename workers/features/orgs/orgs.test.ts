import * as fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { Client } from "../../../cli/client/client.ts";
import { pushTasks } from "../../../cli/tasks/push.ts";
import { type Bucket, type Quotas, takeTokens } from "../../../core/accounts/quotas.ts";
import { digestOf } from "../../../core/encoding/digest.ts";
import { generateSigner } from "../../../core/signing/keys.ts";
import { Connection } from "../../../sandbox-runner/engine/client/connection.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../../test/api.ts";
import { TestHome } from "../../../test/cli.ts";
import { PASSWORD, Person, withKey } from "../../../test/people.ts";
import { playTrials } from "../../../test/played-trial.ts";
import { tempFolder, writeTask } from "../../../test/tasks.ts";

const { url, db, stop } = await startApi();
afterAll(stop);

const DELETE = { method: "DELETE" };
const patch = (json: object) => ({ method: "PATCH", json });
const RUN = { tasks: ["greeting"], agent: { name: "nop" } };
const LEASE = { runner: "r", capabilities: ["job:trial"], public_keys: [(await generateSigner()).publicKey] };

/** An org of its own, with its owner's browser and key. */
async function newOrg() {
  const owner = await new Person(url).signUp();
  const { key: apiKey } = await owner.makeKey("owner");
  const client = new Client(new Connection({ url, apiKey }));
  const push = async (instruction = "Greet.", project?: string) =>
    (await pushTasks(client, await loadTasks([writeTask({ "instruction.md": instruction }, "greeting")]), project))[0]!;
  const setQuotas = (quotas: Partial<Quotas>) =>
    db.prepare("update orgs set quotas = ? where slug = ?").bind(JSON.stringify(quotas), owner.org).run();
  return { owner, as: withKey(url, apiKey), client, push, setQuotas };
}

describe.concurrent("members", () => {
  test("only an owner makes or unmakes an owner, and the last one cannot go", async () => {
    const { owner } = await newOrg();
    const admin = await owner.recruit("admin");
    const refused = [
      await admin.call(`/members/${admin.id}`, patch({ role: "owner" })),
      await admin.call(`/members/${owner.id}`, patch({ role: "member" })),
      await admin.call(`/members/${owner.id}`, DELETE),
      await admin.call("/invitations", { json: { email: "x@example.com", role: "owner" } }),
      await owner.call(`/members/${owner.id}`, patch({ role: "admin" })),
      await owner.call("/me/membership", DELETE),
    ];
    expect(refused.map(({ status }) => status)).toEqual([403, 403, 403, 403, 409, 409]);
    await owner.call(`/members/${admin.email}`, patch({ role: "owner" }));
    const leaving = await Promise.all([owner, admin].map((each) => each.call("/me/membership", DELETE)));
    expect(new Set(leaving.map(({ status }) => status))).toEqual(new Set([200, 409]));
  });

  test("an invitation works once, for its address, in time, and while its maker may still give it", async () => {
    const { owner } = await newOrg();
    const [admin, guest] = await Promise.all([owner.recruit("admin"), new Person(url).signUp()]);
    const invite = async (by = owner) =>
      (await by.call("/invitations", { json: { email: guest.email, role: "reviewer" } })).body;
    const accept = async (link: { url: string }, who = guest) =>
      (await who.call("/account/invitations", { json: { token: link.url.split("/").at(-1) } })).status;
    const [replaced, revoked] = [await invite(), await invite()];
    await owner.call(`/invitations/${revoked.id}`, DELETE);
    const expired = await invite();
    await db.prepare("update invitations set expires_at = 1 where id = ?").bind(expired.id).run();
    const orphaned = await invite(admin);
    await owner.call(`/members/${admin.id}`, patch({ role: "member" }));
    for (const link of [replaced, revoked, expired, orphaned]) expect(await accept(link)).toBe(410);
    const link = await invite();
    expect([await accept(link, admin), await accept(link), await accept(link)]).toEqual([403, 200, 410]);
    expect((await guest.call("/account")).body.orgs[0]).toMatchObject({ slug: owner.org, role: "reviewer" });
    expect(await invite()).toMatchObject({ status: 409 });
  });

  test("a key is no stronger than its maker, and ends with their membership", async () => {
    const { owner, as } = await newOrg();
    const member = await owner.recruit("member");
    expect((await member.call("/keys", { json: { name: "k", scopes: ["admin"] } })).status).toBe(403);
    const { id, key } = await member.makeKey("member");
    expect((await member.call("/keys")).body.items).toMatchObject([{ id, hint: key.slice(-4), status: "active" }]);
    expect((await member.call(`/keys/${(await as("/me")).body.actor.id}`, DELETE)).status).toBe(404);
    await as(`/members/${member.id}`, patch({ role: "reviewer" }));
    expect((await withKey(url, key)("/me")).body).toMatchObject({ scopes: ["read"], actor: { user_id: member.id } });
    expect((await withKey(url, key)("/me/membership", DELETE)).status).toBe(403);
    await as(`/members/${member.id}`, DELETE);
    const { body } = await as("/invitations", { json: { email: member.email } });
    expect((await member.call("/account/invitations", { json: { token: body.url.split("/").at(-1) } })).status).toBe(
      200,
    );
    expect((await withKey(url, key)("/me")).status).toBe(401);

    const child = await as("/keys", { json: { name: "child", expires_in_days: null } });
    expect(child.body).toMatchObject({ user_id: owner.id, expires_at: (await as("/me")).body.expires_at });
  });

  test("a runner token leases from its pool alone, and a member only from a private one", async () => {
    const { owner, as } = await newOrg();
    const member = await owner.recruit("member");
    const token = (await as("/keys", { json: { name: "gpu", pool: "gpu" } })).body.key;
    const { key } = await member.makeKey("member");
    const lease = async (key: string, pool: string) =>
      (await withKey(url, key)("/runner/leases", { json: { ...LEASE, pool } })).status;
    expect([await lease(token, "gpu"), await lease(token, "default")]).toEqual([200, 403]);
    expect([await lease(key, "private-abc"), await lease(key, "default")]).toEqual([200, 403]);
    expect((await member.call("/keys", { json: { name: "k", pool: "gpu" } })).status).toBe(403);
  });
});

test.concurrent("the audit log has each write that succeeded, and no secret or runner traffic", async () => {
  const { owner, as, client, push } = await newOrg();
  await push();
  const id = await playTrials(client, "greeting", { file: "bytes" });
  const key = (await as("/keys", { json: { name: "ci" } })).body;
  const link = (await owner.call("/invitations", { json: { email: "x@example.com" } })).body.url;
  await as("/credentials/openai", { method: "PUT", json: { kind: "openai", value: "sk-hush-hush" } });
  await as("/projects", { json: { slug: "default" } });
  const { items } = (await as("/audit")).body;
  expect(items.map(({ action }: any) => action).sort()).toEqual(
    [
      "createOrg",
      "createKey",
      "putBlob",
      "pushTask",
      "createEvaluation",
      "createKey",
      "createInvitation",
      "putCredential",
    ].sort(),
  );
  for (const secret of [key.key, link.split("/").at(-1), "sk-hush"])
    expect(JSON.stringify(items)).not.toContain(secret);
  expect((await as(`/audit?target=${id}&actor=${owner.id}`)).body.items).toMatchObject([
    { action: "createEvaluation", actor: { type: "key", user_id: owner.id }, request_id: expect.any(String) },
  ]);
});

describe.concurrent("archiving", () => {
  test("a project stays readable, and takes nothing new until it is restored", async () => {
    const { as, push } = await newOrg();
    await as("/projects", { json: { slug: "old", name: "Old" } });
    await push("Greet.", "old");
    expect((await as("/projects/old", patch({ archived: true }))).body).toMatchObject({ name: "Old" });
    expect((await as("/projects")).body.items).toMatchObject([{ slug: "default" }]);
    expect((await as("/projects?archived=true")).body.items).toMatchObject([{ slug: "old" }]);
    expect((await as("/tasks?project=old")).body.items).toHaveLength(1);
    await expect(push("Wave.", "old")).rejects.toThrow(/is archived/);
    const run = async () => (await as("/evaluations", { json: { ...RUN, project: "old" } })).status;
    expect(await run()).toBe(409);
    await as("/projects/old", patch({ archived: false }));
    expect([await run(), (await as("/projects/default", patch({ archived: true }))).status]).toEqual([201, 409]);
  });

  test("a task is hidden, its pinned versions still run, and a push restores it", async () => {
    const { owner, as, push } = await newOrg();
    const [first] = [await push("One."), await push("Two.")];
    expect((await as("/tasks/greeting", patch({ latest_version_id: "tv_other" }))).status).toBe(422);
    const { body } = await as(
      "/tasks/greeting",
      patch({ latest_version_id: first.id, notes: "Flaky.", archived: true }),
    );
    expect(body).toMatchObject({ notes: "Flaky.", latest: { id: first.id, uploaded_by: { user_id: owner.id } } });
    expect((await as("/tasks")).body.items).toEqual([]);
    expect((await as("/evaluations", { json: RUN })).body.detail).toMatch(/is archived/);
    expect((await as("/evaluations", { json: { ...RUN, tasks: [first.id] } })).status).toBe(201);
    await push("Two.");
    expect((await as("/tasks/greeting")).body).toMatchObject({ notes: "Flaky.", archived_at: null });
  });
});

describe.concurrent("limits", () => {
  test("past its rate an org gets 429, but its runners and other orgs do not", async () => {
    const [{ as, setQuotas }, other] = await Promise.all([newOrg(), newOrg()]);
    await setQuotas({ requests_per_minute: 2 });
    const replies = await Promise.all(Array.from({ length: 12 }, () => as("/me")));
    const refused = replies.filter(({ status }) => status === 429);
    expect(refused.length).toBeGreaterThanOrEqual(6);
    expect(refused.length).toBeLessThan(12);
    expect(refused[0]!.body.code).toBe("rate_limited");
    expect(Number(refused[0]!.headers.get("retry-after"))).toBeGreaterThan(0);
    expect([(await as("/runner/leases", { json: LEASE })).status, (await other.as("/me")).status]).toEqual([200, 200]);
  });

  test("quotas refuse new work with Retry-After, but not a replay", async () => {
    const { as, push, setQuotas } = await newOrg();
    await push();
    await setQuotas({ active_evaluations: 1, trials_per_day: 10, upload_mib_per_day: 1 });
    const run = (repeats: number) =>
      as("/evaluations", { json: { ...RUN, repeats }, headers: { "idempotency-key": `k${repeats}` } });
    const { id } = (await run(6)).body;
    const busy = await run(4);
    expect([busy.body.code, busy.headers.get("retry-after"), (await run(6)).body.id]).toEqual([
      "quota_exceeded",
      "60",
      id,
    ]);
    await as(`/evaluations/${id}/cancel`, { json: {} });
    expect([(await run(11)).status, (await run(5)).status, (await run(4)).status]).toEqual([413, 429, 201]);
    expect((await as("/org")).body.usage).toMatchObject({ active_evaluations: 1, trials_today: 10 });

    const upload = async (body: string) => (await as(`/blobs/${await digestOf(body)}`, { method: "PUT", body })).status;
    expect([await upload("a".repeat(700_000)), await upload("b".repeat(700_000))]).toEqual([200, 429]);
  });

  test("a bucket never grants more than its rate, and waiting as told is enough", async () => {
    const steps = fc.array(
      fc.record({ afterMs: fc.nat(20_000), least: fc.integer({ min: 1, max: 7 }), more: fc.nat(5) }),
    );
    const rate = { amount: 7, perMs: 60_000 };
    const holds = fc.property(steps, (all) => {
      let [bucket, now, total]: [Bucket | undefined, number, number] = [undefined, 0, 0];
      for (const { afterMs, least, more } of all) {
        now += afterMs;
        const wanted = { least, most: least + more };
        const { grant, bucket: next } = takeTokens(bucket, rate, wanted, now);
        if ("granted" in grant) total += grant.granted;
        else expect(takeTokens(bucket, rate, wanted, now + grant.waitMs).grant).toHaveProperty("granted");
        bucket = next;
        expect(total).toBeLessThanOrEqual(rate.amount * (1 + now / rate.perMs) + 1e-9);
      }
    });
    await fc.assert(holds, { seed: 1 });
  });
});

test.concurrent("a team sets itself up from the command line, and verifies the deployment's exports", async () => {
  const [ada, bob] = [new TestHome(tempFolder()), new TestHome(tempFolder())];
  const input = `${PASSWORD}\r\n`;
  const first = await ada.run(
    ["login", url, "--sign-up", "--email", "ada@example.com", "--create-org", "acme", "--json"],
    { input },
  );
  expect(first.json()).toMatchObject({ url, org: { slug: "acme" }, role: "owner" });
  const link = (await ada.run(["org", "invitations", "create", "bob@example.com", "--role", "reviewer"])).stdout.trim();
  const joined = (await bob.run(["login", link, "--json"], { input })).json();
  expect(joined).toMatchObject({ org: { slug: "acme" }, scopes: ["read", "review"] });
  expect(await bob.run(["project", "create", "x"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/role reviewer/),
  });

  const apiKey = (await ada.run(["org", "keys", "create", "ci", "--scopes", "read,write,runner,admin"])).stdout.trim();
  const client = new Client(new Connection({ url, apiKey }));
  await pushTasks(client, await loadTasks([writeTask({}, "greeting")]));
  const [id, folder] = [await playTrials(client, "greeting", { "agent.log": "log" }), `${tempFolder()}/export`];
  await bob.run(["export", id, "--out", folder]);
  expect((await bob.run(["logout", "--json"])).json()).toEqual({ url, revoked: true });
  expect(await bob.run(["verify", folder])).toMatchObject({ code: 0 });
  const { items } = (await withKey(url, apiKey)("/keys")).body;
  expect(items.find(({ id }: any) => id === joined.actor.id).status).toBe("revoked");

  expect((await bob.run(["login", url, "--with-key"], { input: apiKey })).code).toBe(0);
  expect((await bob.run(["logout", "--json"])).json()).toEqual({ url, revoked: false });
  expect((await withKey(url, apiKey)("/me")).status).toBe(200);
});
