import { BOOTING, type BootClaim } from "../../../core/jobs/protocol.ts";
import { RUNNER_LIMITS } from "../../../core/runners/pool.ts";

/** A job that has been leased at least once. */
export interface Job {
  owner: string;
  index: number;
  state: "leased" | "waiting" | "done";
  attemptId: string;
  attemptNumber: number;
  failures: number;
  runner: string;
  expiresAt: number;
  /** The key that it was leased with, until its first heartbeat shows that the lease has arrived. */
  offeredTo: string | null;
  /** 1 if its runner starts nothing before that heartbeat. */
  confirms: number;
  /** How many of its leases never arrived. */
  undelivered: number;
}

/** Until it is taken away. Its time alone does not end it: a heartbeat may have been waiting for a busy server. */
export function holdsLease(job: Job | undefined, attemptId: string): job is Job {
  return job?.state === "leased" && job.attemptId === attemptId;
}

/** Only the first claim wins. The same key may claim again, since its reply may have been lost. */
export function afterClaim(job: Job | undefined, attemptId: string, { public_key, confirms }: BootClaim): Job | null {
  const runner = BOOTING + public_key;
  if (!holdsLease(job, attemptId)) return null;
  if (job.runner === BOOTING) return { ...job, runner, offeredTo: public_key, confirms: confirms ? 1 : 0 };
  return job.runner === runner ? job : null;
}

export type Acceptance = "accepted" | "duplicate" | "stale";

export function judgeReport(job: Job | undefined, attemptId: string): Acceptance {
  // A runner that lost its reply sends the same result again.
  if (job?.state === "done" && job.attemptId === attemptId) return "duplicate";
  return holdsLease(job, attemptId) ? "accepted" : "stale";
}

/**
 * The job as it was before a lease that has run out, if that lease is known to have started nothing. Null if an agent
 * may have run: it could silence its own runner, and so draw again for free.
 */
export function afterUndelivered(job: Job): Job | null {
  if (job.offeredTo === null || !job.confirms || job.undelivered >= RUNNER_LIMITS.freeLostLeases) return null;
  return { ...job, attemptNumber: job.attemptNumber - 1, undelivered: job.undelivered + 1 };
}

/** The job after an attempt has ended with no result. It is `done` when no attempt is left. */
export function afterLoss(job: Job, maxAttempts: number, isFailure: boolean): Job {
  const failures = job.failures + (isFailure ? 1 : 0);
  return { ...job, failures, attemptId: "", state: failures >= maxAttempts ? "done" : "waiting" };
}
