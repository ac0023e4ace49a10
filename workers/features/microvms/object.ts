import { messageOf } from "../../../core/problems.ts";
import type { PoolMicroVms } from "../../../core/runners/pool.ts";
import { logError } from "../../platform/log.ts";
import { BaseObject } from "../../platform/objects/base.ts";
import { Org } from "../../platform/org.ts";
import { queueOf } from "../../platform/queue/object.ts";
import { ANY_JOB } from "../../platform/queue/scheduling.ts";
import { bootTokens } from "./boot.ts";
import { claimOf, mayStore, othersWith } from "./builds.ts";
import { reachFor } from "./job.ts";
import { afterRefusal, type Outage, roomFor, waitAfter } from "./outage.ts";
import { networkPolicy } from "./policy.ts";
import { type MicroVmSettings, readSettings } from "./schemas.ts";
import { hasMicroVms } from "./settings.ts";
import { FleetStore, type Machine } from "./store.ts";
import { refusalOf, Vercel } from "./vercel.ts";

/** Queues wake the Fleet when something changes. This is for a call that was lost. */
const POLL_MS = 5000;
const QUEUES_AT_ONCE = 100;
const STOPS_AT_ONCE = 16;
/** After these, the microVM is left to the sweep. */
const STOP_TRIES = 8;

/**
 * The deployment's microVMs: one for each attempt that it takes from a Queue, and none once that attempt has ended. It
 * holds ids only. The Queue stays the judge of every attempt.
 */
export class Fleet extends BaseObject {
  readonly #store = new FleetStore(this.ctx.storage.sql);
  /** The microVMs with a call to Vercel under way. After a restart there are none, so those calls are made again. */
  readonly #calls = new Map<string, Machine["state"]>();

  /** A job of each of these Queues may have arrived or ended. */
  notify(queues: { org: string; pool: string }[]): void {
    for (const { org, pool } of queues) this.#store.wake(org, pool);
    this.wake();
  }

  describe(org: string, pool: string): PoolMicroVms {
    const running = this.#store.machines().filter((each) => each.org === org && each.pool === pool).length;
    try {
      readSettings(this.env);
      return { running, problem: this.#outage?.problem ?? null };
    } catch (error) {
      return { running, problem: messageOf(error) };
    }
  }

  /** Those of these microVMs that no attempt owns. */
  orphans(names: string[]): string[] {
    const owned = new Set(this.#store.machines().map(({ name }) => name));
    return names.filter((name) => !owned.has(name));
  }

  /** Null unless the attempt has a microVM that is not sealed. */
  claimBuild(org: string, attempt: string, image: string): "build" | "wait" | null {
    const own = this.#unsealed(org, attempt);
    if (!own) return null;
    const claim = claimOf(image, own, this.#store.machines());
    if (own.builds?.[image] !== claim) this.#store.change(own, { builds: { [image]: claim } });
    return claim;
  }

  isBuilding(org: string, attempt: string, image: string): boolean {
    return this.#unsealed(org, attempt)?.builds?.[image] === "build";
  }

  /** Those who waited would most likely fare the same, and must not do so one after another. */
  giveUpBuild(org: string, attempt: string, image: string): void {
    const own = this.#unsealed(org, attempt);
    if (!own) return;
    const waiting = othersWith("wait", image, own, this.#store.machines());
    for (const each of waiting) this.#store.change(each, { builds: { [image]: "build" } });
    this.#store.change(own, { builds: { [image]: "gave up" } });
  }

  seal(org: string, attempt: string): void {
    const own = this.#unsealed(org, attempt);
    if (own) this.#store.change(own, { isSealed: true });
  }

  #unsealed(org: string, attempt: string): Machine | undefined {
    return this.#store
      .machines()
      .find((each) => each.org === org && each.grant.attempt.id === attempt && mayStore(each));
  }

  protected dueAt(now: number): number {
    const machines = this.#store.machines();
    if (!this.env.VERCEL_TOKEN || (machines.length === 0 && this.#store.queues(1).length === 0)) return Infinity;
    const due = [this.#outage?.until ?? 0, ...machines.flatMap(({ retryAt, endsAt }) => [retryAt, endsAt])];
    return Math.min(now + POLL_MS, ...due.filter((at) => at > now));
  }

  protected async tick(): Promise<void> {
    const settings = readSettings(this.env);
    if (!settings) return;
    await this.#retire(settings);
    await this.#admit(settings);
    this.#callVercel(settings);
  }

  get #outage(): Outage | undefined {
    return this.ctx.storage.kv.get<Outage>("backoff");
  }

  #queueOf({ org, pool }: { org: string; pool: string }) {
    return queueOf(new Org(this.env, org), pool);
  }

  /** Marks each microVM whose attempt has a result, was cancelled, has expired or has run out of time. */
  async #retire({ MICROVM_TIMEOUT_MS }: MicroVmSettings): Promise<void> {
    const active = this.#store.machines().filter(({ state }) => state !== "stopping");
    const retire = async (machines: Machine[]) => {
      const queue = machines[0] && this.#queueOf(machines[0]);
      if (!queue) return;
      const overdue = machines.filter(({ endsAt }) => endsAt <= Date.now()).map(({ grant }) => grant);
      const cause = `The last microVM reached its limit of ${MICROVM_TIMEOUT_MS / 1000} s (MICROVM_TIMEOUT_MS).`;
      if (overdue.length > 0) await queue.heartbeat(overdue, { release: "failed", cause });
      const outcomes = await queue.foresee(machines.map(({ grant }) => grant));
      for (const [position, machine] of machines.entries())
        if (outcomes[position] !== "accepted") this.#store.change(machine, { state: "stopping" });
    };
    const groups = [...Map.groupBy(active, ({ org, pool }) => `${org}/${pool}`)];
    await Promise.all(groups.map(([queue, machines]) => retire(machines).catch(unreachable(queue))));
  }

  /** Takes attempts for the room that there is. Queues take turns, so no org can keep another waiting. */
  async #admit(settings: MicroVmSettings): Promise<void> {
    const { MICROVM_CONCURRENCY, MICROVM_CAPABILITIES, MICROVM_BOOT_MS, MICROVM_TIMEOUT_MS } = settings;
    const queues = this.#store.queues(QUEUES_AT_ONCE);
    for (const [position, waiting] of queues.entries()) {
      const machines = this.#store.machines();
      const counts = { total: machines.length, starting: machines.filter(({ state }) => state === "starting").length };
      const room = roomFor(counts, MICROVM_CONCURRENCY, this.#outage, Date.now());
      if (room === 0) return;
      const { org, pool } = waiting;
      const share = Math.ceil(room / (queues.length - position));
      const known = machines.map(({ grant }) => grant.attempt.id);
      this.#store.moveToBack(waiting);
      const reply = hasMicroVms(this.env, org, pool)
        ? await this.#queueOf(waiting)
            .leaseForBoot([ANY_JOB, ...MICROVM_CAPABILITIES], share, MICROVM_BOOT_MS, known)
            .catch(unreachable(`${org}/${pool}`))
        : { grants: [], hasWork: false };
      if (reply && !reply.hasWork) this.#store.forget(waiting);
      for (const grant of reply?.grants ?? []) {
        const name = `assay-${grant.attempt.id.replace("_", "-")}`;
        const endsAt = Date.now() + MICROVM_TIMEOUT_MS;
        this.#store.add({ name, org, pool, grant, state: "starting", endsAt, stopFailures: 0, retryAt: 0 });
      }
    }
  }

  /** The alarm does not wait for these, so a call that hangs holds up no other microVM. */
  #callVercel(settings: MicroVmSettings): void {
    for (const machine of this.#store.machines()) {
      const { name, state, retryAt } = machine;
      if (state === "running" || this.#calls.has(name) || retryAt > Date.now()) continue;
      const stops = [...this.#calls.values()].filter((each) => each === "stopping").length;
      if (state === "stopping" && stops >= STOPS_AT_ONCE) continue;
      this.#calls.set(name, state);
      const call = state === "starting" ? this.#start(machine, settings) : this.#stop(machine, settings);
      this.ctx.waitUntil(
        call.catch(unreachable(`${machine.org}/${machine.pool}`)).finally(() => {
          this.#calls.delete(name);
          this.wake();
        }),
      );
    }
  }

  async #start(machine: Machine, settings: MicroVmSettings): Promise<void> {
    const { name, org, pool, grant } = machine;
    const startedAt = Date.now();
    const { PUBLIC_URL, MICROVM_REGISTRIES } = settings;
    const reach = await reachFor(new Org(this.env, org), grant.job, MICROVM_REGISTRIES).catch(
      unreachable(`${org}/${pool}`),
    );
    if (!reach) return this.#handBack(machine, true, "The job's input could not be read. See the Worker's log.");
    try {
      const policy = networkPolicy(PUBLIC_URL, MICROVM_REGISTRIES, reach);
      const token = await bootTokens.make(this.env, { org, pool, grant, hosts: reach.hosts });
      await new Vercel(this.env, settings).start(name, policy, token);
      this.#store.change(machine, { state: "running" });
      if (startedAt >= (this.#outage?.at ?? Infinity)) this.ctx.storage.kv.delete("backoff");
    } catch (error) {
      logError("A microVM did not start.", error, { microvm: name, org });
      const { outage, usesAttempt } = afterRefusal(this.#outage, refusalOf(error, startedAt), {
        now: Date.now(),
        firstMs: settings.MICROVM_BACKOFF_MS,
        othersRun: this.#store.machines().some(({ state }) => state === "running"),
      });
      this.ctx.storage.kv.put("backoff", outage);
      await this.#handBack(machine, usesAttempt, outage.problem);
    }
  }

  /** A start that failed may have made a microVM all the same, so it is stopped like any other. */
  async #handBack(machine: Machine, usesAttempt: boolean, cause: string): Promise<void> {
    this.#store.change(machine, { state: "stopping" });
    await this.#queueOf(machine).heartbeat([machine.grant], { release: usesAttempt ? "failed" : "stopping", cause });
  }

  async #stop(machine: Machine, settings: MicroVmSettings): Promise<void> {
    try {
      await new Vercel(this.env, settings).stop(machine.name);
      this.#store.remove(machine);
    } catch (error) {
      logError("A microVM did not stop.", error, { microvm: machine.name, org: machine.org });
      const stopFailures = machine.stopFailures + 1;
      const retryAt = Date.now() + waitAfter(stopFailures, settings.MICROVM_BACKOFF_MS);
      // With a bad token every start and stop fails, and rows that stayed would fill the cap for good.
      if (stopFailures >= STOP_TRIES) this.#store.remove(machine);
      else this.#store.change(machine, { stopFailures, retryAt });
    }
  }
}

function unreachable(queue: string) {
  return (error: unknown): undefined => {
    logError("The Fleet could not serve a Queue.", error, { queue });
  };
}
