import { z } from "zod";
import { closedObject } from "../../../core/encoding/shapes.ts";

export const Subscription = z
  .object({
    id: z.string(),
    status: z.string().describe("Stripe's own word, such as active, past_due or canceled."),
    price: z.string().nullable(),
    current_period_end: z.iso.datetime().nullable(),
    cancel_at_period_end: z.boolean().describe("Whether it ends by then, and so does not renew."),
    cancel_at: z.iso
      .datetime()
      .nullable()
      .describe("When a cancellation takes effect, which may be in a later period."),
  })
  .meta({ id: "Subscription" });
export type Subscription = z.infer<typeof Subscription>;

/** Usage under these goes to Stripe's meter. */
export const METERED_STATUSES = ["active", "trialing", "past_due"];
export const ENDED_STATUSES = ["canceled", "incomplete_expired"];

const amounts = {
  scored_trials: z.int().describe("Run in this evaluation, not carried over. Only these are metered."),
  no_verdict_trials: z.int(),
  duration_ms: z.int().describe("Of all those trials together."),
};

export const UsageRow = z
  .object({
    evaluation_id: z.string(),
    finished_at: z.iso.datetime(),
    ...amounts,
    report: z.enum(["none", "pending", "sent", "expired"]).describe("To Stripe. `none`: there was nothing to bill."),
  })
  .meta({ id: "UsageRow" });
export type UsageRow = z.infer<typeof UsageRow>;

export const Billing = z
  .object({
    enabled: z.boolean().describe("Whether the operator has set Stripe up."),
    subscription: Subscription.nullable(),
    month: z
      .object({ since: z.iso.datetime(), evaluations: z.int(), ...amounts })
      .describe("This calendar month, in UTC."),
  })
  .meta({ id: "Billing" });
export type Billing = z.infer<typeof Billing>;

export const ReturnTo = closedObject({
  return_url: z
    .url({ protocol: /^https?$/ })
    .max(2000)
    .optional()
    .describe("Where Stripe sends the user back. By default, this server."),
});

export const StripePage = z.object({ url: z.string().describe("Open it in a browser.") });

const NEEDED = ["STRIPE_SECRET_KEY", "STRIPE_WEBHOOK_SECRET", "STRIPE_PRICE_ID"] as const;

/** Why billing is off, or null. */
export function obstacleIn(env: Partial<Record<(typeof NEEDED)[number], string>>): string | null {
  const missing = NEEDED.filter((name) => !env[name]);
  if (missing.length > 0) return `Billing is not set up on this server. Its operator has to set ${missing.join(", ")}.`;
  return /^[rs]k_test_/.test(env.STRIPE_SECRET_KEY ?? "")
    ? null
    : "Billing runs in test mode only, and STRIPE_SECRET_KEY is not a test key.";
}
