import { setMaxListeners } from "node:events";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { Condition } from "../../../core/condition.ts";
import { clip } from "../../../core/encoding/text.ts";
import { randomText } from "../../../core/ids.ts";
import {
  type Heartbeat,
  HeartbeatReply,
  type Lease,
  type LeaseRequest,
  Leases,
  OwnPool,
  PRIVATE_POOL_PREFIX,
  type Report,
} from "../../../core/jobs/protocol.ts";
import { LIMITS } from "../../../core/limits.ts";
import { messageOf, Problem } from "../../../core/problems.ts";
import { seal } from "../../../core/signing/envelope.ts";
import { generateSigner, type Signer } from "../../../core/signing/keys.ts";
import { ResultStatement } from "../../../core/signing/statements.ts";
import type { Connection } from "../client/connection.ts";
import { waitForRoom } from "../client/outage.ts";
import { errorCode, isDiskFull } from "../host/files.ts";
import { VERSION } from "../host/package.ts";
import type { Sandboxes } from "../sandbox/workspace.ts";
import type { Scheduler } from "../scheduler/scheduler.ts";
import type { HandBack, Slot } from "../scheduler/slot.ts";
import { Attempt, type JobHandler } from "./attempt.ts";
import { HeartbeatThread } from "./heartbeat-thread.ts";
import { Reporter } from "./reporter.ts";

export interface RunnerOptions {
  connection: Connection;
  sandboxes: Sandboxes;
  handlers: Record<string, JobHandler>;
  pool: string;
  /** Jobs at once. With none, the scheduler decides. */
  slots?: number | undefined;
  scheduler?: Scheduler;
  /** It serves its own user, so an evaluation that names its concurrency gets that, whatever the scheduler says. */
  obeysRuns?: boolean;
  log: (line: string) => void;
  /** In a microVM: the one job to do. Nothing else is leased. */
  only?: ClaimedJob;
}

export interface ClaimedJob {
  lease: Lease;
  signer: Signer;
}

interface Held {
  lease: Lease;
  signer: Signer;
  /** It is `offered` until a heartbeat for it is answered. Until then the Queue takes it that nothing has run. */
  state: "offered" | "ready" | "running" | "reporting";
  since: number;
  stop: AbortController;
  attempt?: Attempt;
  /** The scheduler has stopped it, and it goes back to the queue. */
  handedBack?: HandBack;
}

/** While jobs are this quick, a round trip for each would cost more than the job, so leases are fetched ahead. */
const QUICK_JOB_MS = 500;
const AHEAD = 16;
/** A lease that has not started by then goes back, for another runner to take. */
const READY_FOR_MS = 5000;
const ANSWER_MS = 5000;
const WAIT_FOR_WORK_MS = 15_000;
const DISK_FULL = "The runner's disk is full. Free some space, or start it with another TMPDIR.";

/** One for the process, so that its lanes are listed as one runner. */
export const RUNNER_NAME = `${hostname().slice(0, 100)}-${randomText(8)}`;

/** Leases jobs, keeps their leases alive, runs them, and signs and reports each result. It always dials out. */
export class Runner {
  readonly #options: RunnerOptions;
  readonly #signal: AbortSignal;
  readonly #reporter: Reporter;
  readonly #held = new Set<Held>();
  readonly #jobs = new Set<Promise<void>>();
  readonly #changed = new Condition();
  readonly #end = new AbortController();
  #quickUntil = 0;

  constructor(options: RunnerOptions, signal: AbortSignal) {
    this.#options = options;
    this.#signal = AbortSignal.any([signal, this.#end.signal]);
    setMaxListeners(0, this.#signal);
    this.#signal.addEventListener("abort", () => this.#changed.notify());
    if (options.scheduler) options.scheduler.onRoom = () => queueMicrotask(() => this.#startReady());
    this.#reporter = new Reporter(options.connection, this.#signal, () => this.#in("offered", "ready").length > 0);
  }

  /** Runs until its signal. Then it stops its sandboxes and hands their jobs back. */
  async run(): Promise<void> {
    const beating = this.#keepBeating();
    try {
      const { only } = this.#options;
      await (only ? this.#doOnly(only) : this.#keepLeasing());
    } finally {
      const unfinished = [...this.#held];
      this.#end.abort();
      for (const { stop } of unfinished) stop.abort();
      await Promise.all([beating, ...this.#jobs, this.#beat(unfinished, { release: "stopping" }), this.#leave()]);
    }
  }

  /** If this is lost, the runner counts as gone once it has been silent for a while. */
  async #leave(): Promise<void> {
    const { connection, pool, only } = this.#options;
    if (only || pool.startsWith(PRIVATE_POOL_PREFIX)) return;
    const call = { json: { runner: RUNNER_NAME, pool }, patienceMs: 0, signal: AbortSignal.timeout(2000) };
    await connection.json(OwnPool, "/runner/departures", call).catch(() => {});
  }

  #in(...states: Held["state"][]): Held[] {
    return [...this.#held].filter(({ state }) => states.includes(state));
  }

  /** Whether someone has said how many such jobs run at once. */
  #isFixed({ lease }: Held): boolean {
    const { slots, obeysRuns = false } = this.#options;
    return slots !== undefined || (obeysRuns && lease.concurrency !== null);
  }

  /** How many more jobs may start: of those whose concurrency is fixed, and of any. */
  get #room(): { fixed: number; any: number } {
    const { slots, scheduler } = this.#options;
    const fixed = [...this.#held].filter((held) => this.#isFixed(held));
    const most = slots ?? Math.max(0, ...fixed.map(({ lease }) => lease.concurrency ?? 0));
    const any = slots === undefined ? (scheduler?.room ?? 0) : 0;
    return { fixed: Math.max(most - fixed.filter(({ state }) => state === "running").length, any), any };
  }

  async #doOnly(job: ClaimedJob): Promise<void> {
    if (!(job.lease.job.kind in this.#options.handlers)) return;
    this.#take([job]);
    while (this.#held.size > 0 && !this.#signal.aborted) await this.#changed.wait(1000);
  }

  #take(jobs: ClaimedJob[]): void {
    const offered = jobs.map(
      (job): Held => ({ ...job, state: "offered", since: Date.now(), stop: new AbortController() }),
    );
    for (const held of offered) this.#held.add(held);
    void this.#beat(offered, {});
  }

  async #keepLeasing(): Promise<void> {
    const { connection, pool, handlers, sandboxes, log } = this.#options;
    const kinds = Object.keys(handlers).map((kind) => `job:${kind}`);
    let signers: Signer[] = [];
    let isReachable = true;
    /** How many keys are in a request that had no answer. Any of them may have a lease, which asking again brings. */
    let unanswered = 0;
    while (!this.#signal.aborted) {
      const ahead = Date.now() < this.#quickUntil ? AHEAD : 0;
      const room = Math.min(this.#room.fixed + ahead - this.#in("offered", "ready").length, LIMITS.batch);
      const wanted = unanswered || room;
      if (unanswered === 0 && room <= ahead / 2) {
        await this.#changed.wait(1000);
        continue;
      }
      while (signers.length < wanted) signers.push(await generateSigner());
      const public_keys = signers.slice(0, wanted).map(({ publicKey }) => publicKey);
      const json: LeaseRequest = {
        runner: RUNNER_NAME,
        pool,
        capabilities: [...kinds, ...sandboxes.provider.capabilities],
        public_keys,
        ahead: 2 * ahead,
        confirms: true,
        wait_ms: WAIT_FOR_WORK_MS,
      };
      try {
        const { leases } = await connection.json(Leases, "/runner/leases", {
          json,
          signal: this.#signal,
          patienceMs: 5000,
          answerMs: WAIT_FOR_WORK_MS + 2 * ANSWER_MS,
        });
        const jobs = leases.flatMap((lease) => {
          const signer = signers.find(({ publicKey }) => publicKey === lease.public_key);
          return signer ? { lease, signer } : [];
        });
        signers = signers.filter((signer) => !jobs.some((job) => job.signer === signer));
        this.#take(jobs);
        if (!isReachable) log(`Connected to ${connection.url} again.`);
        [isReachable, unanswered] = [true, 0];
      } catch (error) {
        if (this.#signal.aborted) return;
        if (!(error instanceof Problem) || error.toDocument().status < 500) throw error;
        if (isReachable) log(`${error.message} Trying again until it is back.`);
        [isReachable, unanswered] = [false, wanted];
      }
    }
  }

  #startReady(): void {
    for (const held of this.#signal.aborted ? [] : this.#in("ready")) {
      const { fixed, any } = this.#room;
      if (fixed === 0) break;
      if (any === 0 && !this.#isFixed(held)) continue;
      const fellows = this.#in("running").filter(({ lease }) => lease.job.owner === held.lease.job.owner);
      if (fellows.length >= (held.lease.concurrency ?? Infinity)) continue;
      held.state = "running";
      const job = this.#do(held).finally(() => {
        this.#jobs.delete(job);
        this.#held.delete(held);
        this.#startReady();
      });
      this.#jobs.add(job);
    }
    this.#changed.notify();
  }

  async #do(held: Held): Promise<void> {
    const { job, attempt } = held.lease;
    const started = Date.now();
    try {
      const report = await this.#perform(held);
      if (held.handedBack) throw held.stop.signal.reason;
      // A lease that waits would hold a share of the budget that a running job could use.
      const isQuick = Date.now() - started < QUICK_JOB_MS && held.lease.budget === null;
      this.#quickUntil = isQuick ? Date.now() + 2 * QUICK_JOB_MS : 0;
      held.state = "reporting";
      this.#startReady();
      const { outcome, detail } = await this.#reporter.report(report);
      if (outcome === "refused") throw new Error(`Its result was refused. ${detail}`);
    } catch (error) {
      if (held.handedBack?.isProvokable) {
        const cause = `The runner was crowded: ${held.handedBack.reason}. Name a lower --concurrency.`;
        return this.#beat([held], { release: "failed", cause });
      }
      if (held.handedBack) return this.#beat([held], { release: "stopping" });
      if (held.stop.signal.aborted || this.#signal.aborted) return;
      this.#options.log(
        `Attempt ${attempt.number} at ${job.kind} ${job.owner}.${job.index} failed: ${messageOf(error)}`,
      );
      // Nobody reads a microVM's log, and on a full disk there may be none.
      const isFull = errorCode(error) === "ENOSPC" || isDiskFull(this.#options.sandboxes.scratch.path, false);
      const cause = isFull ? DISK_FULL : this.#options.only && clip(messageOf(error), 400);
      await this.#beat([held], { release: "failed", cause });
    }
  }

  async #perform(held: Held): Promise<Report> {
    const { lease, signer, stop } = held;
    const { connection, sandboxes, handlers } = this.#options;
    const handler = handlers[lease.job.kind];
    if (!handler) throw new Error(`This runner cannot do a ${lease.job.kind} job.`);
    const attempt = new Attempt(connection, sandboxes, lease, stop.signal);
    held.attempt = attempt;
    using _ = (attempt.slot = this.#slotFor(held, attempt));
    // Nobody can free a microVM's disk.
    if (!this.#options.only) await waitForRoom(sandboxes.scratch.path, DISK_FULL, stop.signal);
    const since = Date.now();
    const record = await handler(attempt).finally(() => attempt.workspace.dispose());
    const started = new Date(since + Math.floor(attempt.slot?.queuedMs ?? 0));
    const statement = ResultStatement.make([{ name: "input", digest: lease.input_digest }, ...attempt.artifacts], {
      job: lease.job,
      attempt: lease.attempt,
      runner: { name: RUNNER_NAME, version: VERSION },
      started_at: started.toISOString(),
      duration_ms: Math.max(Date.now() - started.getTime(), 0),
      record,
    });
    return { token: lease.token, envelope: await seal(statement, signer), inline: attempt.inline };
  }

  #slotFor(held: Held, { workspace, signal, lease: { job } }: Attempt): Slot | undefined {
    const { scheduler, log } = this.#options;
    const handBack = (why: HandBack) => {
      log(`The ${job.kind} ${job.owner}.${job.index} goes back to the queue, and fewer run at once: ${why.reason}.`);
      held.handedBack = why;
      held.stop.abort();
    };
    return scheduler?.open(workspace, { signal, isFixed: this.#isFixed(held), handBack });
  }

  /** Ten beats to a lease: a cancel arrives quickly, and a few lost beats lose nothing. */
  async #keepBeating(): Promise<void> {
    const backup = new HeartbeatThread();
    while (!this.#signal.aborted) {
      const ttls = [...this.#held].map(({ lease }) => lease.ttl_ms);
      const ttl = Math.min(...ttls, ttls.length > 0 ? 30_000 : 10_000);
      await sleep(ttl / 10, undefined, { signal: this.#signal }).catch(() => {});
      if (this.#signal.aborted) break;
      const overdue = this.#in("ready").filter(({ since }) => Date.now() - since > READY_FOR_MS);
      for (const held of overdue) this.#held.delete(held);
      const held = [...this.#held];
      backup.cover(
        this.#options.connection.url,
        held.map(({ lease }) => lease),
      );
      // Not waited for: a beat that hangs, as on a connection from before a sleep, must not hold up the next.
      const unanswered = AbortSignal.any([this.#signal, AbortSignal.timeout(Math.max(ttl, ANSWER_MS))]);
      void this.#beat(overdue, { release: "stopping" });
      void this.#beat(held, {}, unanswered);
    }
    await backup.close();
  }

  async #beat(
    all: Held[],
    { release, cause }: Pick<Heartbeat, "release" | "cause">,
    signal?: AbortSignal,
  ): Promise<void> {
    for (let start = 0; start < all.length; start += LIMITS.batch) {
      const batch = all.slice(start, start + LIMITS.batch);
      const tokens = batch.map(({ lease }) => lease.token);
      const unspent = release && batch.every(({ attempt }) => !attempt?.maySpend);
      const activity = Object.fromEntries(batch.map(({ lease, attempt }) => [lease.attempt.id, attempt?.activity]));
      const call = {
        json: { tokens, release, unspent, cause, activity },
        token: tokens[0],
        patienceMs: 0,
        signal: signal ?? AbortSignal.timeout(ANSWER_MS),
      };
      // If the server is away, the next beat tries again, and at worst the lease runs out.
      const reply = await this.#options.connection.json(HeartbeatReply, "/runner/heartbeats", call).catch(() => null);
      for (const held of batch.filter(({ lease }) => reply?.lost.includes(lease.attempt.id))) {
        held.stop.abort();
        if (held.state === "offered" || held.state === "ready") this.#held.delete(held);
      }
      const confirmed = reply && !release ? batch.filter(({ state }) => state === "offered") : [];
      for (const held of confirmed) Object.assign(held, { state: "ready", since: Date.now() });
      if (confirmed.length > 0) this.#startReady();
    }
  }
}
