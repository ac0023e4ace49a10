import { and, count, eq, exists, gte, inArray, isNull, lt, type SQLWrapper, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import type { Page, PageQuery } from "../../../core/pages.ts";
import type { Env } from "../../platform/env.ts";
import { logError } from "../../platform/log.ts";
import { among, type Org } from "../../platform/org.ts";
import { unarchivedTrials as trials } from "../evaluations/tables.ts";
import { type Billing, METERED_STATUSES, obstacleIn, type UsageRow } from "./schemas.ts";
import { withStripe } from "./stripe.ts";
import { customers, subscriptions, usage } from "./tables.ts";

const REPORTED_AT_ONCE = 100;
/** Stripe takes no event that is older than 35 days. */
const REPORT_WITHIN_MS = 34 * 86_400_000;

/** Spelt as in the index, which SQLite would not use for a bound parameter. */
const isPending = sql`${usage.report} = 'pending'`;

const total = (value: SQLWrapper) => sql<number>`coalesce(sum(${value}), 0)`;

/** A regraded trial's `duration_ms` is its agent's, which was counted when that ran. */
const spentMs = sql`coalesce(${trials.detail} ->> 'regrade_ms', ${trials.detail} ->> 'duration_ms')`;

/** For the transaction that ends an evaluation, so that each has exactly one row. */
export function meterEvaluation(org: Org, evaluationId: string, finishedAt: number) {
  const [scored, noVerdict] = [total(eq(trials.status, "scored")), total(eq(trials.status, "no_verdict"))];
  const isSubscribed = exists(org.select(subscriptions, inArray(subscriptions.status, METERED_STATUSES)));
  const report = org.env.STRIPE_METER_EVENT ? sql`iif(${scored} > 0 and ${isSubscribed}, 'pending', 'none')` : "none";
  return org.db
    .insert(usage)
    .select(
      sql`select ${evaluationId}, ${org.id}, ${finishedAt}, ${scored}, ${noVerdict}, ${total(spentMs)}, ${report}
      from ${trials} where ${org.owns(trials, eq(trials.evaluationId, evaluationId), isNull(trials.carriedFrom))}`,
    )
    .onConflictDoNothing();
}

/** Sends waiting rows to Stripe's meter. One that fails waits for the next minute. */
export async function recordUsage(env: Env, now: number): Promise<void> {
  const { STRIPE_METER_EVENT: meter } = env;
  if (!meter || obstacleIn(env) !== null) return;
  const db = drizzle(env.DB);
  await db
    .update(usage)
    .set({ report: "expired" })
    .where(and(isPending, lt(usage.finishedAt, now - REPORT_WITHIN_MS)));
  const waiting = await db
    .select({ row: usage, customer: customers.id })
    .from(usage)
    .innerJoin(customers, eq(customers.orgId, usage.orgId))
    .where(isPending)
    // Rows that Stripe keeps refusing must not starve the others.
    .orderBy(sql`random()`)
    .limit(REPORTED_AT_ONCE);
  if (waiting.length === 0) return;
  const sent = await withStripe(env, (stripe) =>
    Promise.all(
      waiting.map(async ({ row: { evaluationId: identifier, scored, finishedAt }, customer }) => {
        const payload = { stripe_customer_id: customer, value: String(scored) };
        try {
          await stripe.billing.meterEvents.create({
            event_name: meter,
            identifier,
            payload,
            timestamp: Math.floor(finishedAt / 1000),
          });
        } catch (error) {
          // Stripe refuses an identifier that it has, which means that an earlier reply was lost.
          if (error instanceof Error && /already exists/i.test(error.message)) return [identifier];
          logError("Usage could not be reported.", error, { evaluation: identifier });
          return [];
        }
        return [identifier];
      }),
    ),
  );
  await db.update(usage).set({ report: "sent" }).where(among(usage.evaluationId, sent.flat()));
}

export async function usageThisMonth(org: Org, now: Date): Promise<Billing["month"]> {
  const since = Date.UTC(now.getUTCFullYear(), now.getUTCMonth());
  const [sums = { evaluations: 0, scored_trials: 0, no_verdict_trials: 0, duration_ms: 0 }] = await org.db
    .select({
      evaluations: count(),
      scored_trials: total(usage.scored),
      no_verdict_trials: total(usage.noVerdict),
      duration_ms: total(usage.durationMs),
    })
    .from(usage)
    .where(org.owns(usage, gte(usage.finishedAt, since)));
  return { since: new Date(since).toISOString(), ...sums };
}

/** Newest first. */
export function listUsage(org: Org, query: PageQuery): Promise<Page<UsageRow>> {
  return org.page(usage, query, {
    by: "evaluationId",
    newestFirst: true,
    toItem: (row) => ({
      evaluation_id: row.evaluationId,
      finished_at: new Date(row.finishedAt).toISOString(),
      scored_trials: row.scored,
      no_verdict_trials: row.noVerdict,
      duration_ms: row.durationMs,
      report: row.report,
    }),
  });
}
