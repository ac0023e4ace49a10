import Stripe from "stripe";
import { type Received, startReceiver } from "./receiver.ts";

const [KEY, WEBHOOK_SECRET, PRICE] = ["sk_test_stand_in", "whsec_stand_in", "price_trials"];

export const PERIOD_END = 2_000_000_000;

type Reply = [status: number, body: object];
type Fields = Record<string, string>;

const refusal = (status: number, message: string): Reply => [
  status,
  { error: { type: "invalid_request_error", message } },
];
const listOf = (data: object[]): Reply => [200, { object: "list", data, has_more: false }];

/** Stripe's API on loopback, as far as Assay calls it. Paths and shapes follow the SDK's resources and types. */
export async function startStripe() {
  const customers = new Map<string | undefined, string>();
  const sessions: Fields[] = [];
  const subscriptions: { id: string; customer: string; status: string; cancel_at: number | null }[] = [];
  const meterEvents = new Map<string, Fields>();

  function reply({ method, url, headers, body }: Received): Reply {
    if (headers.authorization !== `Bearer ${KEY}`) return refusal(401, "Invalid API Key provided.");
    const fields = Object.fromEntries(method === "GET" ? url.searchParams : new URLSearchParams(body));
    const expired = sessions.find(({ id }) => url.pathname === `/v1/checkout/sessions/${id}/expire`);
    if (expired) return [200, Object.assign(expired, { status: "expired" })];
    switch (`${method} ${url.pathname}`) {
      case "POST /v1/customers": {
        const id = customers.get(headers["idempotency-key"]) ?? `cus_${customers.size}`;
        customers.set(headers["idempotency-key"], id);
        return [200, { id, object: "customer" }];
      }
      case "GET /v1/checkout/sessions":
        return listOf(
          sessions.filter(({ customer, status }) => customer === fields.customer && status === fields.status),
        );
      case "POST /v1/checkout/sessions": {
        if (fields["line_items[0][price]"] !== PRICE) return refusal(400, "No such price.");
        const id = `cs_test_${sessions.length}`;
        sessions.push({ ...fields, id, status: "open", url: `${server.url}/pay/${id}` });
        return [200, sessions.at(-1)!];
      }
      case "POST /v1/billing_portal/sessions":
        return [200, { object: "billing_portal.session", url: `${server.url}/portal/${fields.customer}` }];
      case "GET /v1/subscriptions": {
        const items = { object: "list", data: [{ price: { id: PRICE }, current_period_end: PERIOD_END }] };
        const isListed = ({ customer, status }: Fields) =>
          customer === fields.customer && (fields.status === "all" || status !== "canceled");
        // Checkout makes subscriptions in flexible billing mode, where the portal cancels by `cancel_at` alone.
        return listOf(
          subscriptions
            .filter(isListed)
            .map((each, created) => ({ ...each, items, created, cancel_at_period_end: false })),
        );
      }
      case "POST /v1/billing/meter_events":
        if (meterEvents.has(fields.identifier!))
          return refusal(400, `An event already exists with identifier ${fields.identifier}.`);
        meterEvents.set(fields.identifier!, fields);
        return [200, { object: "billing.meter_event", identifier: fields.identifier }];
      default:
        return refusal(404, "Unrecognized request URL.");
    }
  }

  const faults = {
    /** Runs when a request has had its effect, and before its reply. If it throws, the reply is a 500. */
    beforeReply: async () => {},
  };
  const server = await startReceiver(async (response, request) => {
    const decided = reply(request);
    const [status, body] = await faults.beforeReply().then(
      () => decided,
      (): Reply => [500, { error: { type: "api_error", message: KEY } }],
    );
    response
      .writeHead(status, { "content-type": "application/json", "stripe-should-retry": "false" })
      .end(JSON.stringify(body));
  });

  return {
    vars: {
      STRIPE_API_URL: server.url,
      STRIPE_SECRET_KEY: KEY,
      STRIPE_WEBHOOK_SECRET: WEBHOOK_SECRET,
      STRIPE_PRICE_ID: PRICE,
    },
    sessions,
    meterEvents,
    faults,
    stop: server.stop,
    /** What a user does on the newest checkout page. */
    pay() {
      const { customer } = Object.assign(sessions.at(-1)!, { status: "complete" });
      subscriptions.push({ id: `sub_${subscriptions.length}`, customer: customer!, status: "active", cancel_at: null });
      return subscriptions.at(-1)!;
    },
    /** A signed request, with the object as it is at this moment. */
    event(type: string, object: object, signing: { secret?: string; timestamp?: number } = {}) {
      const payload = JSON.stringify({
        id: `evt_${crypto.randomUUID()}`,
        object: "event",
        type,
        livemode: false,
        data: { object },
      });
      const signature = Stripe.webhooks.generateTestHeaderString({ payload, secret: WEBHOOK_SECRET, ...signing });
      return {
        method: "POST",
        body: payload,
        headers: { "content-type": "application/json", "stripe-signature": signature },
      };
    },
  };
}
