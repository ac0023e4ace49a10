import { afterAll, afterEach, expect, test } from "vitest";
import { collect } from "../../../cli/client/pages.ts";
import { pushTasks } from "../../../cli/tasks/push.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../../test/api.ts";
import { PERIOD_END, startStripe } from "../../../test/stripe.ts";
import { writeTask } from "../../../test/tasks.ts";
import { Billing, obstacleIn, UsageRow } from "./schemas.ts";

const stripe = await startStripe();
const { url, db, ours, theirs, tick, stop } = await startApi({ ...stripe.vars, STRIPE_METER_EVENT: "trials" });
afterAll(() => stop().finally(stripe.stop));
afterEach(() => void (stripe.faults.beforeReply = async () => {}));
await pushTasks(ours.client, await loadTasks([writeTask()]));

const billing = (org = ours) => org.client.connection.json(Billing, "/billing");
const usage = (org = ours) => collect(org.client.all(UsageRow, "/billing/usage", 1));
const checkout = () => ours.request("/billing/checkout", { json: {} });
const deliver = async (event: RequestInit) => (await fetch(`${url}/api/v1/billing/webhook`, event)).status;
const breakStripe = () => (stripe.faults.beforeReply = () => Promise.reject(new Error("down")));

/** Two scored trials, one with no verdict, and one that was carried over. */
async function evaluate(): Promise<string> {
  const { id } = await ours.client.createEvaluation({ tasks: ["greeting"], agent: { name: "nop" }, repeats: 5 });
  const insert = `insert into trials (org_id, evaluation_id, idx, version, status, carried_from, detail)
    select org_id, ?1, key, 1, value, iif(key = 3, 'ev_parent', null), '{"duration_ms":10}'
    from evaluations, json_each('["scored","scored","no_verdict","scored"]') where evaluations.id = ?1`;
  await db.prepare(insert).bind(id).run();
  return (await ours.client.cancel(id)).id;
}

let subscription: ReturnType<typeof stripe.pay>;

test("with no subscription and Stripe down, an evaluation runs and its usage is kept", async () => {
  breakStripe();
  const response = await checkout();
  expect([response.status, await response.text()]).toEqual([503, expect.not.stringContaining("sk_test")]);
  const amounts = { scored_trials: 2, no_verdict_trials: 1, duration_ms: 30 };
  expect([await evaluate()]).toEqual((await usage()).map(({ evaluation_id }) => evaluation_id));
  expect(await usage()).toMatchObject([{ ...amounts, report: "none" }]);
  expect(await billing()).toMatchObject({ enabled: true, subscription: null, month: { evaluations: 1, ...amounts } });
});

test("checkout leaves one page open, and a paid one becomes the org's subscription", async () => {
  await checkout();
  expect(await (await checkout()).json()).toEqual({ url: stripe.sessions[1]!.url });
  expect(stripe.sessions).toMatchObject(
    ["expired", "open"].map((status) => ({ status, customer: "cus_0", mode: "subscription" })),
  );
  subscription = stripe.pay();
  expect(await deliver(stripe.event("checkout.session.completed", stripe.sessions[1]!))).toBe(200);
  expect((await billing()).subscription).toMatchObject({
    status: "active",
    price: "price_trials",
    current_period_end: "2033-05-18T03:33:20.000Z",
  });
  expect((await checkout()).status).toBe(409);
  expect(await (await ours.request("/billing/portal", { json: {} })).json()).toEqual({
    url: expect.stringContaining("/portal/cus_0"),
  });
  expect([(await billing(theirs)).subscription, await usage(theirs)]).toEqual([null, []]);
});

test.for([
  ["at the period's end", PERIOD_END, true, "2033-05-18T03:33:20.000Z"],
  ["before it", PERIOD_END - 20, true, "2033-05-18T03:33:00.000Z"],
  ["in a later period", PERIOD_END + 40, false, "2033-05-18T03:34:00.000Z"],
  ["that is taken back", null, false, null],
] as const)("a cancellation %s is shown", async ([, time, cancel_at_period_end, cancel_at]) => {
  subscription.cancel_at = time;
  expect(await deliver(stripe.event("customer.subscription.updated", subscription))).toBe(200);
  expect((await billing()).subscription).toMatchObject({ status: "active", cancel_at_period_end, cancel_at });
});

test("usage reaches the meter once, though Stripe's reply is lost", async () => {
  const id = await evaluate();
  breakStripe();
  await tick();
  expect((await usage())[0]?.report).toBe("pending");
  stripe.faults.beforeReply = async () => {};
  await Promise.all([tick(), tick()]);
  expect((await usage()).map(({ report }) => report)).toEqual(["sent", "none"]);
  expect([...stripe.meterEvents.values()]).toMatchObject([
    { identifier: id, event_name: "trials", "payload[value]": "2", "payload[stripe_customer_id]": "cus_0" },
  ]);
});

test("an event that is unsigned, forged, changed or old does nothing", async () => {
  subscription.status = "past_due";
  const event = (signing = {}) => stripe.event("customer.subscription.updated", subscription, signing);
  const bad = [
    { ...event(), headers: {} },
    event({ secret: "whsec_other" }),
    { ...event(), body: event().body },
    event({ timestamp: 1 }),
  ];
  expect(await Promise.all(bad.map(deliver))).toEqual([401, 401, 401, 401]);
  expect(await deliver(stripe.event("customer.subscription.updated", { customer: "cus_stranger" }))).toBe(200);
  expect((await billing()).subscription?.status).toBe("active");
  breakStripe();
  expect(await deliver(event())).toBe(503);
});

test("repeats, a wrong order and a slow answer all end in Stripe's last state, which gates nothing", async () => {
  const earlier = stripe.event("customer.subscription.updated", subscription);
  const [asked, held] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  stripe.faults.beforeReply = () => {
    stripe.faults.beforeReply = async () => {};
    asked.resolve();
    return held.promise;
  };
  const slow = deliver(earlier);
  await asked.promise;
  subscription.status = "canceled";
  const last = stripe.event("customer.subscription.deleted", subscription);
  for (const event of [last, last, earlier]) expect(await deliver(event)).toBe(200);
  held.resolve();
  expect([await slow, (await billing()).subscription?.status]).toEqual([200, "canceled"]);
  await evaluate();
  expect([(await usage())[0]?.report, (await checkout()).status]).toEqual(["none", 201]);
});

test("billing is off without its settings, and with a live key", () => {
  expect(obstacleIn({ STRIPE_PRICE_ID: "price" })).toMatch(/set STRIPE_SECRET_KEY, STRIPE_WEBHOOK_SECRET\.$/);
  expect(obstacleIn({ ...stripe.vars, STRIPE_SECRET_KEY: "sk_live_x" })).toMatch(/test mode only/);
});
