import { Condition } from "../../../core/condition.ts";
import {
  BOOTING,
  type BootClaim,
  type Claim,
  type Draw,
  type Drawn,
  type Heartbeat,
  PRIVATE_POOL_PREFIX,
} from "../../../core/jobs/protocol.ts";
import type { PoolLoad } from "../../../core/runners/pool.ts";
import type { Env } from "../env.ts";
import { registered } from "../feature.ts";
import { BaseObject } from "../objects/base.ts";
import { Outbox } from "../objects/outbox.ts";
import { Org } from "../org.ts";
import { ActivityBoard } from "./activity.ts";
import type { CancelReason, CheckedResult, JobChange, JobEvent, JobMessage } from "./events.ts";
import { Expiry } from "./expiry.ts";
import { type Acceptance, afterClaim, holdsLease, judgeReport } from "./job.ts";
import { kindOf } from "./kinds.ts";
import { type Grant, type Holder, type KeyedGrant, Ledger } from "./ledger.ts";
import { RunnerList } from "./runners.ts";
import { type Batch, type Candidate, canServe, chooseOwners, type Demand } from "./scheduling.ts";
import { QueueStore } from "./store.ts";
import { pools } from "./tables.ts";
import { upgradeStorage } from "./upgrade.ts";

declare module "../env.ts" {
  interface Env {
    QUEUES: DurableObjectNamespace<Queue>;
    LEASE_TTL_MS: string;
  }
}

declare module "../feature.ts" {
  interface Feature {
    /** A shared pool has a new batch or a new runner. It may be told again, and must call no outside service. */
    onPoolNews?: (org: Org, pool: string) => Promise<void>;
  }
}

/** A runner's request: one key for each lease that it wants. */
export type LeaseAsk = Omit<Demand, "count"> & { publicKeys: string[]; confirms: boolean };

/** One org's jobs for one pool of runners. It alone decides which attempt's result counts. */
export class Queue extends BaseObject {
  /** So that D1 gets few, large writes. The end of a batch does not wait. */
  protected override readonly lingerMs = 200;
  readonly #kv = this.ctx.storage.kv;
  protected override readonly outbox = new Outbox<JobMessage>(this.#kv, {
    events: { all: (events) => this.#record(events) },
  });
  readonly #store = new QueueStore(this.ctx.storage.sql);
  readonly #ledger = new Ledger(this.#store, (batch, change) => this.#emit(batch, change));
  readonly #expiry = new Expiry(this.env, this.#kv, this.#store, this.#ledger);
  readonly #runners = new RunnerList(this.ctx.storage.sql);
  readonly #activity = new ActivityBoard();
  /** Runners wait on this, and not on every change, or each heartbeat would wake them all. */
  readonly #work = new Condition();

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);
    ctx.storage.transactionSync(() => upgradeStorage(ctx.storage, this.outbox));
  }

  /** Adding a batch again does nothing. */
  add(orgId: string, batches: Batch | Batch[], { hasOwnRunner = false } = {}): void {
    this.transact(() => {
      this.#expiry.noteRunner(hasOwnRunner);
      this.#kv.put("org", orgId);
      this.#announceSoon();
      for (const batch of [batches].flat().filter((each) => this.#store.addBatch(each)))
        this.#ledger.closeIfDone(batch);
    });
    this.#work.notify();
  }

  /** Returns once the owner has been told. A batch that has not arrived yet is cancelled in advance. */
  async cancel(orgId: string, batches: Batch | Batch[]): Promise<void> {
    const owners = [batches].flat().map(({ owner }) => owner);
    this.transact(() => {
      this.#kv.put("org", orgId);
      for (const batch of [batches].flat()) this.#store.addBatch(batch);
      this.#ledger.cancel(owners);
    });
    this.#work.notify();
    if (!(await this.outbox.flush()))
      throw new Error(`The cancel of ${owners.join(", ")} stands, but is not recorded yet.`);
  }

  /** Hands out no more of their jobs. It does not wait for the outbox, so it may be called from there. */
  drain(owners: string[], reason: CancelReason): void {
    this.transact(() => {
      for (const owner of owners) this.#ledger.drain(owner, reason);
    });
  }

  /** In the order of their keys. A key whose lease has had no heartbeat gets that again, since the reply was lost. */
  async lease({ publicKeys, confirms, ...demand }: LeaseAsk, waitMs: number): Promise<KeyedGrant[]> {
    const { ttlMs, hasOwnRunner } = this.#expiry;
    this.#expiry.noteRunner();
    if (this.#runners.note(demand.runner, demand.capabilities, Date.now())) this.#announceSoon();
    const offered = this.#runners.offeredBesides(demand.runner, Date.now());
    const grants = this.transact((now) => {
      const earlier = Map.groupBy(this.#store.offeredJobs(demand.runner), ({ offeredTo }) => offeredTo);
      const lost = publicKeys.map((key) => earlier.get(key)?.shift());
      const count = lost.filter((job) => !job).length;
      const owners = chooseOwners(this.#store.candidates(), { ...demand, offered, count });
      const holder = { runner: demand.runner, expiresAt: now + ttlMs, confirms: confirms ? 1 : 0 };
      return publicKeys.flatMap((public_key, position) => {
        const job = lost[position];
        const grant = job
          ? this.#ledger.grantAgain(job)
          : this.#grantNext(owners, { ...holder, offeredTo: public_key });
        return grant ? { ...grant, ttl_ms: ttlMs, public_key } : [];
      });
    });
    // The runner asks again when woken. A lease handed to a request that waited might go to one that has died.
    // A run's own runner must ask often, since its silence is taken for sleep.
    const mostMs = hasOwnRunner ? Math.min(waitMs, ttlMs / 4) : waitMs;
    if (grants.length === 0 && mostMs > 0) await this.#waitForWork(demand.capabilities, Date.now() + mostMs);
    return grants;
  }

  /** Each result is news, and a runner that was woken for jobs that it cannot have would only ask again. */
  async #waitForWork(capabilities: string[], deadline: number): Promise<void> {
    const isWaiting = ({ batch, available }: Candidate) => available > 0 && canServe(batch, capabilities);
    do await this.#work.wait(deadline - Date.now());
    while (Date.now() < deadline && !this.#store.candidates().some(isWaiting));
  }

  /**
   * Attempts for microVMs that do not exist yet. Each runs out after `bootMs` unless it is claimed. One whose id is not
   * among those `known` was lost on its way, and is given again.
   */
  leaseForBoot(capabilities: string[], count: number, bootMs: number, known: string[]) {
    const grants: Grant[] = this.transact((now) => {
      const holder = { runner: BOOTING, expiresAt: now + bootMs, offeredTo: null, confirms: 0 };
      const lost = this.#store
        .bootingJobs()
        .filter(({ attemptId }) => !known.includes(attemptId))
        .slice(0, count);
      for (const job of lost) this.#store.extendLease(job, holder.expiresAt);
      const demand = { runner: BOOTING, capabilities, count: count - lost.length, ahead: 0 };
      const fresh = chooseOwners(this.#store.candidates(), demand).map((owner) => this.#ledger.grant(owner, holder));
      return [...lost.map((job) => this.#ledger.grantAgain(job)), ...fresh].flatMap((grant) =>
        grant ? { ...grant, ttl_ms: this.#expiry.ttlMs } : [],
      );
    });
    return { grants, hasWork: this.#store.candidates().some(({ batch }) => canServe(batch, capabilities)) };
  }

  /** Turns an attempt that was waiting for its microVM into an ordinary lease. */
  claim({ job: { owner, index }, attempt }: Claim, by: BootClaim): boolean {
    return this.transact((now) => {
      const job = afterClaim(this.#store.job(owner, index), attempt.id, by);
      if (job) this.#store.saveJob({ ...job, expiresAt: now + this.#expiry.ttlMs });
      return job !== null;
    });
  }

  leave(runner: string): void {
    this.#runners.leave(runner);
    if (this.#expiry.hasOwnRunner) this.transact(() => this.#expiry.abandon());
    this.#work.notify();
  }

  load(): PoolLoad {
    const candidates = this.#store.candidates();
    const holders = candidates.flatMap((candidate) => candidate.holders);
    const waiting = candidates.reduce((sum, { available }) => sum + available, 0);
    return { waiting, running: holders.length, runners: this.#runners.list(holders, Date.now()) };
  }

  isLive({ job, attempt }: Claim): boolean {
    return holdsLease(this.#store.job(job.owner, job.index), attempt.id);
  }

  /** Null unless the attempt holds its lease, on a budget that its batch's jobs share. */
  draw(claim: Claim, asked: Draw): Drawn | null {
    return this.isLive(claim) ? this.#ledger.draw(claim, asked) : null;
  }

  /** The latest line of each of the owner's running jobs that has announced one. */
  activity(owner: string): { index: number; line: string }[] {
    const live = this.#activity.of(owner).filter(({ claim }) => this.isLive(claim));
    return live.map(({ claim, line }) => ({ index: claim.job.index, line })).sort((a, b) => a.index - b.index);
  }

  /** What would become of these attempts' results now. It decides nothing. */
  foresee(claims: Claim[]): Acceptance[] {
    return claims.map(({ job, attempt }) => judgeReport(this.#store.job(job.owner, job.index), attempt.id));
  }

  /** Extends the leases, or hands them back. Returns the ids of the attempts that hold none. */
  heartbeat(claims: Claim[], { release, unspent, cause, activity }: Omit<Heartbeat, "tokens">): string[] {
    this.#expiry.noteRunner();
    this.#activity.forgetBefore(Date.now() - this.#expiry.ttlMs);
    return this.transact((now) =>
      claims.flatMap(({ job: ref, attempt }) => {
        const job = this.#store.job(ref.owner, ref.index);
        if (!holdsLease(job, attempt.id)) return [attempt.id];
        this.#runners.touch(job.runner, now);
        const line = activity?.[attempt.id];
        if (line) this.#activity.note({ job: ref, attempt }, line, now);
        if (release) this.#ledger.lose(job, { isFailure: release === "failed", unspent, cause });
        else this.#store.extendLease(job, now + this.#expiry.ttlMs);
        return [];
      }),
    );
  }

  /** `results` is JSON text of `CheckedResult[]`, whose depth is too much for the types of a remote call. */
  report(results: string): Acceptance[] {
    return this.transact(() => (JSON.parse(results) as CheckedResult[]).map((result) => this.#ledger.finish(result)));
  }

  protected dueAt(now: number): number {
    return this.#expiry.dueAt(now);
  }

  protected async tick(): Promise<void> {
    this.transact((now) => this.#expiry.run(now));
    const [orgId, pool] = this.#kv.get<string>("name")?.split("/") ?? [];
    if (!orgId || !pool) return;
    const org = new Org(this.env, orgId);
    if (!this.#kv.get("isListed")) {
      await org.db.insert(pools).values({ orgId, name: pool }).onConflictDoNothing();
      this.#kv.put("isListed", true);
    }
    for (const tell of registered("onPoolNews")) await tell(org, pool);
  }

  protected override transact<Value>(decide: (now: number) => Value): Value {
    try {
      return super.transact(decide);
    } catch (error) {
      this.#store.forgetExpiry();
      throw error;
    }
  }

  /** Each tick tells the list of pools and the features of a shared pool. */
  #announceSoon(): void {
    const { name = "" } = this.ctx.id;
    if (name.includes(`/${PRIVATE_POOL_PREFIX}`)) return;
    this.#kv.put("name", name);
    this.wake();
  }

  /** Takes owners off the list until one can pay for a job. */
  #grantNext(owners: string[], holder: Holder): Omit<Grant, "ttl_ms"> | null {
    for (let owner = owners.shift(); owner !== undefined; owner = owners.shift()) {
      const grant = this.#ledger.grant(owner, holder);
      if (grant) return grant;
    }
    return null;
  }

  #emit({ kind, owner }: Batch, change: JobChange): void {
    this.outbox.add({ ...change, lane: "events", kind, owner, at: Date.now() });
    if (change.type === "closed") this.wake();
    else if (change.type !== "leased") this.#work.notify();
  }

  async #record(events: JobEvent[]): Promise<void> {
    const org = new Org(this.env, this.#kv.get<string>("org") ?? "");
    for (const [owner, owned] of Map.groupBy(events, (event) => event.owner))
      await kindOf(owned[0]?.kind ?? "").record(org, owner, owned);
  }
}

export function queueOf(org: Org, pool: string) {
  return org.env.QUEUES.getByName(`${org.id}/${pool}`);
}
