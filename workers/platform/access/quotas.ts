import { eq } from "drizzle-orm";
import { DAY_MS, MINUTE_MS } from "../../../core/accounts/limits.ts";
import { DEFAULT_QUOTAS, Quotas } from "../../../core/accounts/quotas.ts";
import { MiB } from "../../../core/limits.ts";
import { Problem } from "../../../core/problems.ts";
import type { Env } from "../env.ts";
import { logError } from "../log.ts";
import type { Org } from "../org.ts";
import { orgs } from "../tables.ts";
import type { Caller } from "./authenticate.ts";

declare module "../env.ts" {
  interface Env extends Partial<Record<`ORG_${Uppercase<keyof Quotas>}`, string>> {}
}

/** The org's own figures, else the deployment's, else ours. Null on a local server. */
export function quotasOf(env: Env, own: Partial<Quotas> | null): Quotas | null {
  if (env.LOCAL === "true") return null;
  const quotas = { ...DEFAULT_QUOTAS };
  for (const name of Quotas.keyof().options) {
    const setting = `ORG_${name.toUpperCase() as Uppercase<typeof name>}` as const;
    quotas[name] = Number(own?.[name] ?? (env[setting] || quotas[name]));
    if (!(Number.isInteger(quotas[name]) && quotas[name] > 0)) {
      throw new Problem(
        "unavailable",
        `The operator must make ${setting}, or the org's ${name}, a whole number above 0.`,
      );
    }
  }
  return quotas;
}

/** For work that has no caller at hand, or whose caller's token does not carry the org's figures. */
export async function quotasOfOrg(org: Org): Promise<Quotas | null> {
  if (org.env.LOCAL === "true") return null;
  const row = await org.db.select({ quotas: orgs.quotas }).from(orgs).where(eq(orgs.id, org.id)).get();
  return quotasOf(org.env, row?.quotas ?? null);
}

/** Tokens that this isolate has taken for an org and not yet spent, or how long it was told to wait. */
type Stock = { until: number } & ({ left: number; batch: number } | { isRefused: true });

const RUNNER_UPLOADS = "runner-uploads";
const STOCK_MS = 10_000;
const stocks = new Map<string, Stock>();

/**
 * Counts one request. A busy isolate takes tokens in batches that double, so few requests wait for the Limiter, and
 * a quiet one takes them singly, so few are wasted.
 */
export async function throttle({ org, quotas: own }: Caller): Promise<void> {
  const amount = quotasOf(org.env, own)?.requests_per_minute;
  if (amount === undefined) return;
  const refusal = (waitMs: number) => {
    const seconds = Math.ceil(waitMs / 1000);
    const detail = `This org may make ${amount} requests a minute. Try again in ${seconds} s.`;
    return new Problem("rate_limited", detail, undefined, seconds);
  };
  const now = Date.now();
  const current = () => {
    const stock = stocks.get(org.id);
    return stock && stock.until > now ? stock : { left: 0, batch: 0, until: now };
  };
  const before = current();
  if ("isRefused" in before) throw refusal(before.until - now);
  if (before.left > 0) {
    before.left--;
    return;
  }

  const batch = Math.max(Math.min(before.batch * 2, Math.floor(amount / 100)), 1);
  const grant = await org.env.LIMITERS.getByName(`${org.id}/requests`)
    .take({ amount, perMs: MINUTE_MS }, 1, batch)
    .catch((error: unknown) => logError("The limiter failed, and a request went uncounted.", error, { org: org.id }));
  if (!grant) return;
  if (stocks.size >= 10_000) stocks.clear();
  // Other requests may have filled the stock meanwhile.
  const after = current();
  const left = ("left" in after ? after.left : 0) + ("granted" in grant ? grant.granted : 0) - 1;
  if (left < 0 && "waitMs" in grant) {
    stocks.set(org.id, { isRefused: true, until: now + grant.waitMs });
    throw refusal(grant.waitMs);
  }
  stocks.set(org.id, { left, batch, until: now + STOCK_MS });
}

/**
 * Counts bytes that are about to be stored. Runners have a quota of their own, so that people's uploads cannot cost
 * them their evidence. Returns what gives the bytes back, if they are not stored after all.
 */
export async function countUpload(
  caller: Pick<Caller, "org" | "quotas" | "attempt">,
  size: number | (() => Promise<number>),
): Promise<() => Promise<void>> {
  const { org, attempt } = caller;
  const quotas = attempt ? await quotasOfOrg(org) : quotasOf(org.env, caller.quotas);
  const bytes = !quotas ? 0 : typeof size === "number" ? size : await size();
  if (!quotas || bytes <= 0) return async () => {};
  const [name, bucket, who] = attempt
    ? (["runner_upload_mib_per_day", RUNNER_UPLOADS, "This org's runners"] as const)
    : (["upload_mib_per_day", "uploads", "This org"] as const);
  const [rule, advice] = [`${who} may upload ${quotas[name]} MiB a day.`, `ask the operator to raise ${name}.`];
  const rate = { amount: quotas[name] * MiB, perMs: DAY_MS };
  if (bytes > rate.amount) throw new Problem("too_large", `${rule} This is more, so ${advice}`);
  const limiter = org.env.LIMITERS.getByName(`${org.id}/${bucket}`);
  const grant = await limiter.take(rate, bytes);
  if (!("waitMs" in grant)) return () => limiter.giveBack(bytes);
  const seconds = Math.ceil(grant.waitMs / 1000);
  throw new Problem("quota_exceeded", `${rule} Try again in ${seconds} s, or ${advice}`, undefined, seconds);
}

/** For what a runner has uploaded, and is now kept under a limit of its own. */
export async function uncountRunnerUpload(org: Org, bytes: number): Promise<void> {
  await org.env.LIMITERS.getByName(`${org.id}/${RUNNER_UPLOADS}`).giveBack(bytes);
}
