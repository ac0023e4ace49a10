import { BOOTING } from "../../../core/jobs/protocol.ts";
import type { Env } from "../env.ts";
import { afterUndelivered, type Job } from "./job.ts";
import type { Ledger } from "./ledger.ts";
import { abandonAt, isExcused, watchEvery } from "./silence.ts";
import type { QueueStore } from "./store.ts";

/** On the local server, whose Worker lives as long as it does: a time between its start and any runner's first word. */
let servingSince: number | undefined;

function causeOf({ runner, offeredTo, confirms }: Job): string | undefined {
  if (offeredTo !== null && confirms)
    return "Its leases never reached a runner. Check the runner's network, and the server's log.";
  if (runner === BOOTING) return "The last microVM's runner did not start in time. Check the runner image.";
  return runner.startsWith(BOOTING) ? "The last microVM stopped answering." : undefined;
}

/** The only place where a lease runs out, and where a run is given up because its own runner is silent. */
export class Expiry {
  readonly ttlMs: number;
  readonly #localSince: number | null;
  readonly #kv: SyncKvStorage;
  readonly #store: QueueStore;
  readonly #ledger: Ledger;

  constructor(env: Env, kv: SyncKvStorage, store: QueueStore, ledger: Ledger) {
    this.ttlMs = Number(env.LEASE_TTL_MS);
    this.#localSince = env.LOCAL === "true" ? (servingSince ??= Date.now()) : null;
    this.#kv = kv;
    this.#store = store;
    this.#ledger = ledger;
  }

  /** Whether the pool is one run's, whose caller brings the runner. */
  get hasOwnRunner(): boolean {
    return this.#kv.get("heardAt") !== undefined;
  }

  /** A runner has spoken. Only a run's own is remembered. */
  noteRunner(isOwn = this.hasOwnRunner): void {
    if (isOwn) this.#kv.put("heardAt", Date.now());
  }

  dueAt(now: number): number {
    const expiry = this.#store.nextExpiry();
    return expiry === Infinity && !this.hasOwnRunner ? Infinity : Math.min(expiry, now + watchEvery(this.ttlMs));
  }

  run(now: number): void {
    const heardAt = this.#kv.get<number>("heardAt");
    if (this.#store.nextExpiry() !== Infinity) {
      const silence = { watchedAt: this.#kv.get<number>("watchedAt") ?? 0, heardAt };
      if (isExcused(silence, this.ttlMs, now)) this.#store.extendAll(now + this.ttlMs);
      this.#kv.put("watchedAt", now);
    }
    for (const job of this.#store.expiredJobs(now)) {
      const untouched = afterUndelivered(job);
      if (untouched) this.#ledger.lose(untouched, { isFailure: false, unspent: true });
      else this.#ledger.lose(job, { isFailure: true, cause: causeOf(job) });
    }
    if (heardAt === undefined) return;
    if (!this.#store.hasOpenBatch() || abandonAt(heardAt, this.#localSince, this.ttlMs) <= now) this.abandon();
  }

  abandon(): void {
    for (const { batch } of this.#store.candidates()) this.#ledger.close(batch, "runner_gone");
    this.#kv.delete("heardAt");
  }
}
