import { z } from "zod";

const Amount = z.int().min(1);

export const Quotas = z.object({
  requests_per_minute: Amount,
  active_evaluations: Amount,
  trials_per_day: Amount,
  upload_mib_per_day: Amount,
  runner_upload_mib_per_day: Amount,
  active_sessions: Amount,
  active_loops: Amount,
  active_environments: Amount,
});
export type Quotas = z.infer<typeof Quotas>;

export const DEFAULT_QUOTAS: Quotas = {
  requests_per_minute: 6000,
  active_evaluations: 200,
  trials_per_day: 250_000,
  upload_mib_per_day: 50 * 1024,
  runner_upload_mib_per_day: 500 * 1024,
  active_sessions: 500,
  active_loops: 50,
  active_environments: 1000,
};

/** For the refusals of the quotas on what has an object of its own. */
export const QUOTA_WORDS = {
  active_sessions: {
    things: "active sessions",
    advice: "Close one with `assay session close`, wait for one to go idle",
  },
  active_loops: { things: "running loops", advice: "Stop one with `assay loop down`" },
  active_environments: { things: "live environments", advice: "Finish one, wait for an idle one to expire" },
} as const;
export type ActiveQuota = keyof typeof QUOTA_WORDS;

/** `amount` may be taken at once, and comes back evenly over `perMs`. */
export interface Rate {
  amount: number;
  perMs: number;
}

export interface Bucket {
  level: number;
  at: number;
}

export type Grant = { granted: number } | { waitMs: number };

/** Takes from `least` to `most` tokens. A refusal takes none, so waiting as told is enough. */
export function takeTokens(
  before: Bucket | undefined,
  { amount, perMs }: Rate,
  { least, most }: { least: number; most: number },
  now: number,
): { bucket: Bucket; grant: Grant } {
  const level = before ? Math.min(amount, before.level + (Math.max(now - before.at, 0) * amount) / perMs) : amount;
  if (level < least) {
    return { bucket: { level, at: now }, grant: { waitMs: Math.ceil(((least - level) * perMs) / amount) + 1 } };
  }
  const granted = Math.min(most, Math.floor(level));
  return { bucket: { level: level - granted, at: now }, grant: { granted } };
}
