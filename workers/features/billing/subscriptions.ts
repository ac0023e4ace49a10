import { desc, eq, inArray, lt, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import type Stripe from "stripe";
import { z } from "zod";
import { timeOf } from "../../../core/accounts/org.ts";
import { Problem } from "../../../core/problems.ts";
import type { Env } from "../../platform/env.ts";
import { Org } from "../../platform/org.ts";
import { ENDED_STATUSES, obstacleIn, type Subscription } from "./schemas.ts";
import { withStripe } from "./stripe.ts";
import { customers, subscriptions } from "./tables.ts";

const AboutCustomer = z.object({
  type: z.string().regex(/^(customer\.subscription|checkout\.session|invoice)\./),
  livemode: z.literal(false),
  data: z.object({ object: z.object({ customer: z.string() }) }),
});

/** The one that has not ended, or else the newest. */
export async function currentSubscription(org: Org): Promise<Subscription | null> {
  const [row] = await org
    .select(subscriptions)
    .orderBy(inArray(subscriptions.status, ENDED_STATUSES), desc(subscriptions.createdAt))
    .limit(1);
  if (!row) return null;
  return {
    id: row.id,
    status: row.status,
    price: row.price,
    current_period_end: timeOf(row.periodEnd),
    cancel_at_period_end: row.cancelsAtPeriodEnd,
    cancel_at: timeOf(row.cancelsAt),
  };
}

/** Copies what Stripe says now. Each read takes a number first, so a slow answer cannot undo a later one. */
async function refresh(org: Org, stripe: Stripe): Promise<void> {
  const [customer] = await org.update(customers, { reads: sql`${customers.reads} + 1` }).returning();
  if (!customer) return;
  const { data } = await stripe.subscriptions.list({ customer: customer.id, status: "all", limit: 20 });
  for (const { id, status, items, created, cancel_at, cancel_at_period_end } of data) {
    const [item] = items.data;
    // In flexible billing mode, which Checkout chooses, the portal sets only `cancel_at`.
    const endsInPeriod = cancel_at !== null && cancel_at <= (item?.current_period_end ?? Infinity);
    const state = {
      status,
      price: item?.price.id ?? null,
      periodEnd: item ? item.current_period_end * 1000 : null,
      cancelsAtPeriodEnd: cancel_at_period_end || endsInPeriod,
      cancelsAt: cancel_at === null ? null : cancel_at * 1000,
      read: customer.reads,
    };
    await org.db
      .insert(subscriptions)
      .values({ id, orgId: org.id, createdAt: created * 1000, ...state })
      .onConflictDoUpdate({ target: subscriptions.id, set: state, setWhere: lt(subscriptions.read, customer.reads) });
  }
}

async function customerOf(org: Org): Promise<string | undefined> {
  return (await org.select(customers).get())?.id;
}

async function newCustomer(org: Org, stripe: Stripe): Promise<string> {
  const { id } = await stripe.customers.create(
    { metadata: { assay_org: org.id } },
    { idempotencyKey: `customer-${org.id}` },
  );
  await org.db.insert(customers).values({ orgId: org.id, id }).onConflictDoNothing();
  return (await customerOf(org)) ?? id;
}

export function startCheckout(org: Org, returnUrl: string): Promise<string> {
  const { STRIPE_PRICE_ID: price = "", STRIPE_METER_EVENT: meter } = org.env;
  return withStripe(org.env, async (stripe) => {
    // The event of an earlier checkout may still be on its way.
    await refresh(org, stripe);
    const current = await currentSubscription(org);
    if (current && !ENDED_STATUSES.includes(current.status)) {
      throw new Problem("conflict", "This org has a subscription. Change it through POST /api/v1/billing/portal.");
    }
    const customer = (await customerOf(org)) ?? (await newCustomer(org, stripe));
    // Two pages that are open at once could both be paid.
    const open = await stripe.checkout.sessions.list({ customer, status: "open" });
    for (const { id } of open.data) await stripe.checkout.sessions.expire(id);
    const { url } = await stripe.checkout.sessions.create({
      mode: "subscription",
      customer,
      client_reference_id: org.id,
      // Stripe refuses a quantity for a metered price.
      line_items: [meter ? { price } : { price, quantity: 1 }],
      success_url: returnUrl,
      cancel_url: returnUrl,
    });
    if (url === null) throw new Problem("unavailable", "Stripe gave no checkout page.");
    return url;
  });
}

export function openPortal(org: Org, returnUrl: string): Promise<string> {
  return withStripe(org.env, async (stripe) => {
    const customer = await customerOf(org);
    if (!customer)
      throw new Problem("conflict", "This org has never subscribed. Start with POST /api/v1/billing/checkout.");
    return (await stripe.billingPortal.sessions.create({ customer, return_url: returnUrl })).url;
  });
}

/** An event only says whom to ask about. Its own copy of the state is never stored, so repeats and order do not matter. */
export async function receiveStripeEvent(env: Env, body: string, signature: string | undefined): Promise<void> {
  const unsigned = new Problem(
    "unauthorized",
    "The header Stripe-Signature is missing, old or wrong, or billing is not set up.",
  );
  if (!signature || obstacleIn(env) !== null) throw unsigned;
  await withStripe(env, async (stripe) => {
    const event = await stripe.webhooks
      .constructEventAsync(body, signature, env.STRIPE_WEBHOOK_SECRET ?? "")
      .catch(() => {
        throw unsigned;
      });
    const id = AboutCustomer.safeParse(event).data?.data.object.customer;
    const customer = id && (await drizzle(env.DB).select().from(customers).where(eq(customers.id, id)).get());
    if (customer) await refresh(new Org(env, customer.orgId), stripe);
  });
}
