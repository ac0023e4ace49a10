import { z } from "zod";
import { ReleasedCredential } from "../credentials/credential.ts";
import { Digest } from "../encoding/digest.ts";
import { closedObject } from "../encoding/shapes.ts";
import { LIMITS } from "../limits.ts";
import { Envelope } from "../signing/envelope.ts";
import { PublicKey } from "../signing/keys.ts";
import { AttemptRef, JobRef } from "../signing/statements.ts";

export const DEFAULT_POOL = "default";
/** A pool for one run, whose caller brings the runner. Its jobs are cancelled if that runner goes away. */
export const PRIVATE_POOL_PREFIX = "private-";
/** The `runner` of an attempt whose microVM has not claimed it yet. */
export const BOOTING = "microvm:";
export const PoolName = z.string().regex(/^[a-z0-9][a-z0-9_-]{0,62}$/, "expected lower-case letters, digits, - and _");

/** Small blobs that travel in a message, as base64 by digest. */
export const InlineBlobs = z.record(Digest, z.string());
export type InlineBlobs = z.infer<typeof InlineBlobs>;

const Confirms = z
  .boolean()
  .optional()
  .describe(
    "It starts no job until a heartbeat for it is answered, so a lease that runs out before then costs nothing.",
  );

export const LeaseRequest = closedObject({
  runner: z
    .string()
    .min(1)
    .max(200)
    .refine((name) => !name.startsWith(BOOTING), `must not start with ${BOOTING}`)
    .describe("Unique to this runner process."),
  pool: PoolName.default(DEFAULT_POOL),
  capabilities: z.array(z.string().max(100)).max(50),
  public_keys: z
    .array(PublicKey)
    .min(1)
    .max(LIMITS.batch)
    .describe("One fresh key for each lease wanted. If the reply is lost, the same keys get the same leases."),
  confirms: Confirms,
  ahead: z.int().min(0).max(LIMITS.batch).default(0).describe("Leases past `concurrency` that it will hold unstarted."),
  wait_ms: z.int().min(0).max(20_000).default(0).describe("With nothing to lease, answer when that may have changed."),
});
export type LeaseRequest = z.infer<typeof LeaseRequest>;

export const Lease = z.object({
  job: JobRef,
  attempt: AttemptRef,
  is_last_attempt: z.boolean(),
  public_key: PublicKey,
  token: z.string().describe("Good for this attempt's blobs, heartbeat and result, and nothing else."),
  ttl_ms: z.int(),
  concurrency: z.int().nullable().describe("How many jobs of this owner may run at once."),
  budget: z.number().nullable().describe("What is reserved for this attempt, of its owner's budget."),
  input: z.unknown(),
  input_digest: Digest,
  inline: InlineBlobs,
  secrets: z.array(z.string()).default([]).describe("Names of the org's credentials that this attempt may ask for."),
});
export type Lease = z.infer<typeof Lease>;
/** Names one attempt. */
export type Claim = Pick<Lease, "job" | "attempt">;
export const Leases = z.object({ leases: z.array(Lease) });

export const BootClaim = closedObject({
  public_key: PublicKey.describe("The key that will sign the result."),
  confirms: Confirms,
});
export type BootClaim = z.infer<typeof BootClaim>;
export const BootLease = z.object({
  lease: Lease,
  pool: PoolName,
  hosts: z.array(z.string()).describe("What this microVM's runner lets its job reach."),
});
export type BootLease = z.infer<typeof BootLease>;

export const Departure = LeaseRequest.pick({ runner: true, pool: true });
export const OwnPool = z.object({ pool: PoolName });

/** Sums of fractions are off by less than this. */
export const DUST = 1e-9;
const Usd = z.number().min(0).max(1e12);
export const Draw = closedObject({
  used: Usd.describe("What this attempt has spent so far."),
  open: Usd.describe("The most that its open calls may still cost."),
  wanted: Usd.describe("The most that its next call may cost."),
});
export type Draw = z.infer<typeof Draw>;
export const Drawn = z.object({
  granted: z.number().nullable().describe("For the next call. Null while others hold what may come back: ask again."),
  is_alone: z.boolean().describe("No other attempt has taken anything."),
});
export type Drawn = z.infer<typeof Drawn>;

export const Secrets = z.object({ credentials: z.array(ReleasedCredential) });

const Token = z.string().max(32_768);

export const Heartbeat = closedObject({
  tokens: z.array(Token).min(1).max(LIMITS.batch),
  release: z.enum(["failed", "stopping"]).optional().describe("Hand the jobs back. `failed` uses up an attempt."),
  unspent: z.boolean().optional().describe("With `release`: they spent nothing of their share of the budget."),
  cause: z.string().max(500).optional().describe("With `release`: why, for a job that has no attempt left."),
  activity: z
    .record(z.string().max(100), z.string().max(LIMITS.activityChars))
    .optional()
    .describe("What each attempt is doing now, by its id."),
});
export type Heartbeat = z.infer<typeof Heartbeat>;
export const HeartbeatReply = z.object({ lost: z.array(z.string()).describe("Ids of attempts that must stop.") });

export const Report = closedObject({ token: Token, envelope: Envelope, inline: InlineBlobs.default({}) });
export type Report = z.infer<typeof Report>;
export const Reports = closedObject({ reports: z.array(Report).min(1).max(LIMITS.batch) });

export const ReportOutcome = z.object({
  outcome: z.enum(["accepted", "duplicate", "stale", "refused"]),
  detail: z.string().optional(),
});
export type ReportOutcome = z.infer<typeof ReportOutcome>;
export const ReportOutcomes = z.object({ outcomes: z.array(ReportOutcome) });
