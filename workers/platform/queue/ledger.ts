import { newId } from "../../../core/ids.ts";
import { BOOTING, type Claim, type Draw, type Drawn, type Lease } from "../../../core/jobs/protocol.ts";
import { draw, nextShare, reserve, type Spending, settle } from "./budget.ts";
import type { CancelReason, CheckedResult, JobChange } from "./events.ts";
import { type Acceptance, afterLoss, type Job, judgeReport } from "./job.ts";
import { takeFirst } from "./ranges.ts";
import type { Batch } from "./scheduling.ts";
import type { QueueStore } from "./store.ts";

export type Grant = Pick<Lease, "job" | "attempt" | "is_last_attempt" | "ttl_ms" | "concurrency" | "budget">;

export type KeyedGrant = Grant & Pick<Lease, "public_key">;
export type Holder = Pick<Job, "runner" | "expiresAt" | "offeredTo" | "confirms">;

interface Loss {
  isFailure: boolean;
  unspent?: boolean | undefined;
  cause?: string | undefined;
}

function grantOf(batch: Batch, { owner, index, attemptId, attemptNumber, failures }: Job): Omit<Grant, "ttl_ms"> {
  return {
    job: { kind: batch.kind, owner, index },
    attempt: { id: attemptId, number: attemptNumber },
    is_last_attempt: failures + 1 >= batch.maxAttempts,
    concurrency: batch.concurrency,
    budget: batch.budget?.reserved[attemptId] ?? null,
  };
}

/** What happens to a batch as its jobs are leased, finished and lost. Each method runs inside a transaction. */
export class Ledger {
  readonly #store: QueueStore;
  readonly #emit: (batch: Batch, change: JobChange) => void;

  constructor(store: QueueStore, emit: (batch: Batch, change: JobChange) => void) {
    this.#store = store;
    this.#emit = emit;
  }

  /** The batch's next job, unless it has none or cannot pay for one. */
  grant(owner: string, holder: Holder): Omit<Grant, "ttl_ms"> | null {
    const batch = this.#store.openBatch(owner);
    const retry = this.#store.firstJob(owner, "waiting");
    const fresh = batch && !retry ? takeFirst(batch.pending) : null;
    const index = retry?.index ?? fresh?.index;
    if (!batch || index === undefined) return null;
    const share = batch.budget ? nextShare(batch.budget) : undefined;
    if (share === null) return null;
    const attempt = { id: newId("att", Date.now()), number: (retry?.attemptNumber ?? 0) + 1 };
    const { failures = 0, undelivered = 0 } = retry ?? {};
    const budget = batch.budget && reserve(batch.budget, attempt.id, share ?? 0);
    this.#store.saveServed({ ...batch, budget, pending: fresh?.rest ?? batch.pending });
    const held = { state: "leased", attemptId: attempt.id, attemptNumber: attempt.number, ...holder } as const;
    const job = { owner, index, failures, undelivered, ...held };
    this.#store.saveJob(job);
    this.#emit(batch, { type: "leased", index, attempt });
    return grantOf({ ...batch, budget }, job);
  }

  /** The same grant, for a holder that never got it. */
  grantAgain(job: Job): Omit<Grant, "ttl_ms"> | null {
    const batch = this.#store.openBatch(job.owner);
    return batch ? grantOf(batch, job) : null;
  }

  /** Null unless the batch's jobs share one budget. */
  draw({ job, attempt }: Claim, asked: Draw): Drawn | null {
    const batch = this.#store.openBatch(job.owner);
    if (batch?.budget?.each !== null) return null;
    const [budget, drawn] = draw(batch.budget, attempt.id, asked);
    this.#store.saveBatch({ ...batch, budget });
    return drawn;
  }

  finish(result: CheckedResult): Acceptance {
    const { job: ref, attempt } = result.statement.predicate;
    const [batch, job] = [this.#store.openBatch(ref.owner), this.#store.job(ref.owner, ref.index)];
    const outcome = judgeReport(job, attempt.id);
    if (outcome === "accepted" && batch && job) {
      this.#store.saveJob({ ...job, state: "done" });
      this.#emit(batch, { type: "finished", index: job.index, result });
      this.closeIfDone(this.#charge(batch, job, result.spending, true));
    }
    return outcome;
  }

  lose(job: Job, { isFailure, unspent, cause }: Loss): void {
    const batch = this.#store.openBatch(job.owner);
    if (!batch) return;
    const next = afterLoss(job, batch.maxAttempts, isFailure);
    const { index, state, failures: attempts } = next;
    this.#store.saveJob(next);
    this.#emit(batch, state === "done" ? { type: "lost", index, attempts, cause } : { type: "requeued", index });
    const spending = unspent || job.runner === BOOTING ? { amount: 0, ran_out: false } : undefined;
    this.closeIfDone(this.#charge(batch, job, spending, false));
  }

  closeIfDone(batch: Batch): void {
    if (this.#store.firstJob(batch.owner, "leased")) return;
    if (batch.pending.length === 0 && !this.#store.firstJob(batch.owner, "waiting"))
      this.close(batch, batch.drainedFor ?? null);
    this.#closeIfSpent(batch);
  }

  /** What their running jobs have reserved counts as spent, for the rest of their group. */
  cancel(owners: string[]): void {
    const closed = owners.flatMap((owner) => {
      const batch = this.#store.openBatch(owner);
      if (!batch) return [];
      const running = batch.group === undefined ? [] : this.#store.leasedJobs(owner);
      this.close(
        running.reduce((charged, job) => this.#charge(charged, job, undefined, false), batch),
        "requested",
      );
      return batch;
    });
    for (const batch of closed) this.#closeIfSpent(batch);
  }

  /** Drops the jobs that have not begun. The batch closes when the others have ended. */
  drain(owner: string, reason: CancelReason): void {
    const batch = this.#store.openBatch(owner);
    if (!batch || batch.pending.length === 0) return;
    const drained = { ...batch, pending: [], drainedFor: reason };
    this.#store.saveBatch(drained);
    this.closeIfDone(drained);
  }

  /** While any job runs, some of what it has reserved may come back. */
  #closeIfSpent(batch: Batch): void {
    const sharers = batch.budget ? this.#store.sharersOf(batch) : [];
    const budget = sharers[0]?.budget;
    if (!budget || nextShare(budget) !== null) return;
    if (sharers.some(({ owner }) => this.#store.firstJob(owner, "leased"))) return;
    for (const sharer of sharers) this.close(sharer, "budget_spent");
  }

  close(batch: Batch, cancelReason: CancelReason | null): void {
    this.#store.closeBatch(batch);
    this.#emit(batch, { type: "closed", cancelReason });
  }

  #charge(batch: Batch, job: Job, spending: Spending | undefined, hasEnded: boolean): Batch {
    if (!batch.budget) return batch;
    const charged = { ...batch, budget: settle(batch.budget, job.attemptId, spending, hasEnded) };
    this.#store.saveBatch(charged);
    return charged;
  }
}
