import { Webhook } from "standardwebhooks";
import { afterAll, expect, test, vi } from "vitest";
import { Client } from "../../../cli/client/client.ts";
import { collect } from "../../../cli/client/pages.ts";
import { Webhooks } from "../../../cli/client/webhooks.ts";
import { addOrg } from "../../../cli/local/database.ts";
import { verifyWebhook } from "../../../cli/sdk/verify-webhook.ts";
import { pushTasks } from "../../../cli/tasks/push.ts";
import { EVENT_TYPES, EVENTS } from "../../../core/webhooks/events.ts";
import type { Delivery } from "../../../core/webhooks/webhook.ts";
import { Connection } from "../../../sandbox-runner/engine/client/connection.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../../test/api.ts";
import { type Answer, type Received, startReceiver } from "../../../test/receiver.ts";
import { writeTask } from "../../../test/tasks.ts";

const resolver = await startReceiver((response, { url }) => {
  const isKnown = url.searchParams.get("name") === "inside.example.test" && url.searchParams.get("type") === "1";
  const Answer = [
    { type: 5, data: "alias.example.test." },
    { type: 1, data: "127.0.0.2" },
  ];
  const Status = url.searchParams.get("name") === "broken.example.test" ? 2 : 0;
  response.end(JSON.stringify({ Status, ...(isKnown && { Answer }) }));
});
const settings = { WEBHOOK_RESOLVER_URL: resolver.url, WEBHOOK_RETRY_SEC: "0.05,0.05" };
const server = await startApi({ ...settings, WEBHOOK_ALLOW_HOSTS: "127.0.0.1", WEBHOOK_TIMEOUT_SEC: "120" });
const lenient = await startApi({
  ...settings,
  LOCAL: "true",
  WEBHOOK_FOLLOW_REDIRECTS: "true",
  WEBHOOK_TIMEOUT_SEC: "5",
});
const receivers = [resolver];
afterAll(async () => {
  for (const each of receivers) each.stop();
  await Promise.all([server.stop(), lenient.stop()]);
});

const tasks = await loadTasks([writeTask()]);
const eventually = <Value>(check: () => Promise<Value> | Value) =>
  vi.waitFor(check, { timeout: 60_000, interval: 100 });
const status =
  (code: number): Answer =>
  (response) =>
    response.writeHead(code).end(`said ${code}`);
const accepts = (secret: string, { body, headers }: Received) => {
  try {
    return Boolean(new Webhook(secret).verify(body, headers));
  } catch {
    return false;
  }
};

/** An org of its own, so that no test hears another's events. */
async function newOrg(on = server) {
  const apiKey = `assay_${crypto.randomUUID()}`;
  await addOrg(on.db, crypto.randomUUID(), apiKey);
  const client = new Client(new Connection({ url: on.url, apiKey }));
  const api = new Webhooks(client.connection);
  await pushTasks(client, tasks);
  const add = async (answer?: Answer, events?: string[]) => {
    const receiver = await startReceiver(answer);
    receivers.push(receiver);
    const webhook = await api.create({ url: receiver.url, events, allow_loopback: on === lenient });
    const settled = (status: Delivery["status"], count = 1) =>
      eventually(async () => {
        const found = await collect(api.deliveries(webhook.id, { status }));
        expect(found).toHaveLength(count);
        return found[0]!;
      });
    return { ...webhook, receiver, settled };
  };
  const cancelOne = async () =>
    client.cancel((await client.createEvaluation({ tasks: ["greeting"], agent: { name: "nop" } })).id);
  return { client, api, add, cancelOne };
}

test.concurrent("an event is signed, and goes to the endpoints of its org that want it", async () => {
  const [org, other] = [await newOrg(), await newOrg()];
  const [all, trials, stranger] = [await org.add(), await org.add(undefined, ["trial.*"]), await other.add()];
  const { id, summary } = await org.cancelOne();
  await all.settled("delivered");
  const [request] = all.receiver.requests;
  expect([accepts(all.secret, request!), accepts(trials.secret, request!)]).toEqual([true, false]);
  const event = verifyWebhook(request!.body, request!.headers, all.secret);
  expect(event).toMatchObject({ id: request!.headers["webhook-id"], type: "evaluation.cancelled" });
  expect(EVENTS[event.type].parse(event.data)).toMatchObject({ evaluation_id: id, agent: "nop", summary });
  expect([await collect(org.api.deliveries(trials.id)), await collect(other.api.deliveries(stranger.id))]).toEqual([
    [],
    [],
  ]);
  await expect(other.api.delivery(all.id, event.id)).rejects.toMatchObject({ code: "not_found" });
  expect(
    await server.db.prepare("select secrets from webhooks where id = ?").bind(all.id).first("secrets"),
  ).not.toContain(all.secret.slice(6));
});

test.concurrent("retries keep the id and the bytes, end with the schedule, and can be started again", async () => {
  const { api, add, cancelOne } = await newOrg();
  const { id, receiver, settled } = await add(status(500));
  await cancelOne();
  const failed = await settled("failed");
  expect(failed.attempts).toMatchObject(Array.from({ length: 3 }, () => ({ status_code: 500, response: "said 500" })));
  receiver.answer = status(204);
  expect(await api.redeliverAll(id)).toEqual({ count: 1 });
  await settled("delivered");
  await api.redeliver(id, failed.id);
  expect(await settled("delivered")).toMatchObject({ attempt_count: 5, next_attempt_at: null });
  const { body } = await api.delivery(id, failed.id);
  expect(receiver.requests.map((each) => [each.headers["webhook-id"], each.body])).toEqual(
    Array.from({ length: 5 }, () => [failed.id, body]),
  );
});

test.concurrent("a hanging receiver delays no result, no other endpoint, and none of its own later events", async () => {
  const { client, api, add, cancelOne } = await newOrg();
  const [hanging, healthy] = [await add(() => {}), await add()];
  for (const count of [1, 2, 3]) {
    expect((await cancelOne()).status).toBe("cancelled");
    await healthy.settled("delivered", count);
    await eventually(() => expect(hanging.receiver.requests).toHaveLength(count));
  }
  expect(await collect(api.deliveries(hanging.id))).toMatchObject(
    Array.from({ length: 3 }, () => ({ status: "pending", attempt_count: 0 })),
  );
  await api.remove(hanging.id);
  expect((await client.status()).work).toEqual([]);
});

test.concurrent("an attempt with no answer times out, and of an endless answer the start is kept", async () => {
  const { api, add } = await newOrg(lenient);
  const [silent, endless] = [await add(() => {}), await add((response) => response.write("x".repeat(100_000)))];
  await Promise.all([api.test(silent.id), api.test(endless.id)]);
  expect((await silent.settled("failed")).attempts).toMatchObject([
    { status_code: null, error: "No answer came within 5 s." },
  ]);
  expect((await endless.settled("delivered")).attempts).toMatchObject([{ response: "x".repeat(512) }]);
});

test.concurrent("after a rotation both secrets sign, until the overlap ends", async () => {
  const { api, add } = await newOrg();
  const { id, secret, receiver, settled } = await add();
  const secrets = [secret];
  const signersAfter = async (overlapSec: number) => {
    secrets.push((await api.rotate(id, overlapSec)).secret);
    if (overlapSec === 1) await eventually(async () => expect((await api.get(id)).old_secrets_expire_at).toBeNull());
    await api.test(id);
    await settled("delivered", secrets.length - 1);
    return secrets.map((each) => accepts(each, receiver.requests.at(-1)!));
  };
  expect(await signersAfter(3600)).toEqual([true, true]);
  expect(await signersAfter(1)).toEqual([false, false, true]);
  expect(await signersAfter(0)).toEqual([false, false, false, true]);
});

test.concurrent("410 disables the endpoint, and its events wait in the log until it is moved", async () => {
  const { api, add, cancelOne } = await newOrg();
  const [gone, moved] = [await add(status(410)), await startReceiver()];
  receivers.push(moved);
  await cancelOne();
  const { id: eventId, attempt_count } = await gone.settled("failed");
  expect([attempt_count, (await api.get(gone.id)).disabled_reason]).toEqual([1, "gone"]);
  await expect(api.redeliver(gone.id, eventId)).rejects.toThrow(/is disabled/);
  await api.update(gone.id, { url: moved.url, enabled: true });
  await api.redeliver(gone.id, eventId);
  await gone.settled("delivered");
  expect(moved.events()).toMatchObject([{ id: eventId }]);
});

test.concurrent("a redirect is followed only if the operator says so, and each hop is checked", async () => {
  const target = await startReceiver();
  receivers.push(target);
  const attemptOn = async (on: typeof server, location: string, outcome: Delivery["status"]) => {
    const { api, add } = await newOrg(on);
    const { id, settled } = await add((response) => response.writeHead(302, { location }).end());
    await api.test(id);
    return (await settled(outcome)).attempts[0]?.error;
  };
  expect(await attemptOn(server, target.url, "failed")).toMatch(/302, a redirect that was not followed/);
  expect(await attemptOn(lenient, target.url.replace("//", "//user:word@"), "failed")).toMatch(/must not hold a user/);
  expect(await attemptOn(lenient, "/again", "failed")).toMatch(/not followed/);
  expect(target.requests).toEqual([]);
  expect(await attemptOn(lenient, target.url, "delivered")).toBeNull();
  expect(target.events()).toMatchObject([{ type: "webhook.test" }]);
});

test.concurrent("the guard runs before each attempt, not only when an endpoint is added", async () => {
  const { api, add } = await newOrg(lenient);
  const { id, receiver, settled } = await add();
  await lenient.db.prepare("update webhooks set allow_loopback = 0 where id = ?").bind(id).run();
  await api.test(id);
  expect((await settled("failed")).attempts[0]?.error).toMatch(/127.0.0.1 is a private/);
  expect(receiver.requests).toEqual([]);
});

test.concurrent.each([
  [{ url: "https://inside.example.test/" }, 400, /resolves to 127.0.0.2/],
  [{ url: "https://missing.example.test/" }, 400, /no address in public DNS/],
  [{ url: "https://broken.example.test/" }, 503, /could not be looked up/],
  [{ url: "http://localhost/", allow_loopback: true }, 400, /only a local server/],
  [{ url: resolver.url, events: ["trial.scord"] }, 400, /Did you mean "trial.scored"/],
  [{ url: resolver.url, event: ["*"] }, 400, /Did you mean "events"/],
])("%j is refused", async (json, code, detail) => {
  const answer = await (await server.ours.request("/webhooks", { json })).json();
  expect(answer).toMatchObject({ status: code, detail: expect.stringMatching(detail) });
});

test.concurrent("a repeated request has one effect, and requests that race cannot pass the limit", async () => {
  const post = async (path: string, json: object, key: string = crypto.randomUUID()) =>
    (await (
      await server.theirs.request(`/webhooks${path}`, { json, headers: { "idempotency-key": key } })
    ).json()) as Record<string, string>;
  const json = { url: `${resolver.url}/unused` };
  const [first, again] = await Promise.all([post("", json, "k"), post("", json, "k")]);
  expect(again).toEqual({ ...first, secret: expect.stringMatching(/^whsec_/) });
  expect(await post("", { ...json, events: ["trial.*"] }, "k")).toMatchObject({ status: 409, fields: ["events"] });
  expect(await post("", json)).toMatchObject({ status: 409, fields: ["url"] });
  const rotated = await post(`/${first.id}/rotate`, {}, "k");
  expect(await post(`/${first.id}/rotate`, {}, "k")).toEqual(rotated);
  expect(await post("", json, "k")).toMatchObject({ status: 409, detail: expect.stringMatching(/rotated since/) });
  const more = await Promise.all(Array.from({ length: 22 }, (_, index) => post("", { url: `${json.url}${index}` })));
  expect(more.filter(({ secret }) => secret)).toHaveLength(19);
});

test.concurrent("the same event is stored once, and the log pages", async () => {
  const { client, add } = await newOrg();
  const { id, settled } = await add();
  const call = (path: string, key?: string) =>
    client.connection.send(
      `/webhooks/${id}${path}`,
      key ? { method: "POST", headers: { "idempotency-key": key } } : {},
      (response) => response.json() as Promise<{ id: string; items: Delivery[]; next_cursor: string }>,
    );
  const sent = [];
  for (const key of ["a", "b", "a", "c"]) sent.push((await call("/test", key)).id);
  await settled("delivered", 3);
  const first = await call("/deliveries?limit=2");
  const second = await call(`/deliveries?limit=2&cursor=${first.next_cursor}`);
  expect([...first.items, ...second.items].map((each) => each.id)).toEqual([sent[3], sent[1], sent[0]]);
});

test.concurrent("the OpenAPI document describes every event", async () => {
  const { webhooks } = (await (await server.ours.request("/openapi.json")).json()) as { webhooks: object };
  expect(Object.keys(webhooks)).toEqual(EVENT_TYPES);
});
