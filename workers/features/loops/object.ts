import type { Actor } from "../../../core/accounts/actor.ts";
import { differingFields } from "../../../core/assignments/compare.ts";
import type { LoopEvent, Timeline } from "../../../core/loops/events.ts";
import type { LoopInput, LoopRecord } from "../../../core/loops/job.ts";
import type { Loop as LoopView, SignedCheck } from "../../../core/loops/loop.ts";
import { type LoopState, newState, type Project, sessionIdOf } from "../../../core/loops/state.ts";
import { loopView, summaryOf } from "../../../core/loops/views.ts";
import type { PageQuery } from "../../../core/pages.ts";
import { Problem } from "../../../core/problems.ts";
import type { LoopPushRequest, Push } from "../../../core/pushes/push.ts";
import type { Artifact } from "../../../core/signing/statements.ts";
import { withRoom } from "../../platform/access/room.ts";
import { BaseObject } from "../../platform/objects/base.ts";
import { keysOf } from "../../platform/objects/keys.ts";
import { Outbox } from "../../platform/objects/outbox.ts";
import { Org } from "../../platform/org.ts";
import { startPush } from "../pushes/commands.ts";
import { ANNOUNCED, announceEvent } from "./announce.ts";
import { perform } from "./effects.ts";
import { checkOutcome } from "./machine/jobs.ts";
import { decide, type Input } from "./machine/machine.ts";
import type { Effect } from "./machine/step.ts";
import { offerOf } from "./push.ts";
import { countedLoops, writeRow } from "./rows.ts";
import { addEvent, createTimeline, readEvents } from "./timeline.ts";

type Message = { lane: "work"; effect: Effect } | { lane: "row" } | { lane: "webhook"; event: LoopEvent };
type Signatures = Pick<SignedCheck, "result" | "countersignature">;

interface Stored {
  org: string;
  project: Project;
  state: LoopState;
  /** Of its row in D1. */
  version?: number;
  [job: `input/${number}`]: LoopInput | undefined;
  [check: `check/${number}`]: SignedCheck | undefined;
}

/** One loop: its phase, its claims and verdicts, its watchdog, and the head of its repository. */
export class Loop extends BaseObject {
  readonly #kv = keysOf<Stored>(this.ctx.storage);
  protected override readonly outbox = new Outbox<Message>(this.ctx.storage.kv, {
    work: { each: ({ effect }) => this.#perform(effect) },
    row: { all: () => this.#writeRow() },
    webhook: { each: ({ event }) => announceEvent(this.#org, this.#kv.get("state").id, this.#spec.name, event) },
  });

  up({ org, id, isFresh, ...project }: Project & { org: string; id: string; isFresh: boolean }, by: Actor) {
    return this.#withRoom(org, id, () => {
      const before = this.#kv.get("project") ?? null;
      if (before) requireFit(before, project, this.#kv.get("state"));
      return this.#listed({ type: "up", by: by.name, before, isFresh }, () => {
        this.#kv.put("project", project);
        if (before) return;
        // Only now, so that asking for an id that does not exist stores nothing.
        createTimeline(this.ctx.storage.sql);
        this.#kv.put("org", org);
        this.#kv.put("state", newState(id, project.spec, Date.now()));
      });
    });
  }

  resume(by: Actor): Promise<LoopView> {
    return this.#withRoom(this.#kv.get("org"), this.#kv.get("state").id, () =>
      this.#listed({ type: "up", by: by.name, before: this.#kv.get("project"), isFresh: false }),
    );
  }

  /** `is_busy` stays set until the turns that it cancels have ended, and their work is pushed. */
  stop(by: Actor): Promise<LoopView> {
    return this.#listed({ type: "down", by: by.name });
  }

  setPhase(phase: string, by: Actor): Promise<LoopView> {
    return this.#listed({ type: "set_phase", by: by.name, phase });
  }

  push({ remote = this.#spec.repository.source, ...request }: LoopPushRequest): Promise<Push> {
    const { offer, branch } = offerOf(this.#spec, this.read());
    return startPush(this.#org, this.#spec.pool, { ...request, remote, defaultBranch: branch, offer });
  }

  read(): LoopView {
    return loopView(this.#spec, this.#kv.get("state"), Date.now());
  }

  /** With nothing past the cursor, it waits up to `waitMs` for more. */
  async events({ cursor, limit }: PageQuery, { newestFirst = false, waitMs = 0 } = {}): Promise<Timeline> {
    const page = () => readEvents(this.ctx.storage.sql, cursor, limit + 1, newestFirst);
    await this.changed.until(() => page().length > 0, waitMs);
    const found = page();
    const items = found.slice(0, limit);
    const last = items.at(-1)?.cursor ?? cursor ?? "0";
    return {
      items,
      next_cursor: found.length > limit ? last : null,
      cursor: last,
      status: this.#kv.get("state").status,
    };
  }

  check(number: number): SignedCheck {
    const check = this.#kv.get(`check/${number}`);
    if (!check) throw new Problem("not_found", `This loop has no signed check ${number}.`);
    return check;
  }

  /** Null once the job has ended. */
  input(number: number): LoopInput | null {
    return this.#kv.get(`input/${number}`) ?? null;
  }

  endJob(number: number, record: LoopRecord, artifacts: Artifact[], signatures?: Signatures): void {
    const order = this.#kv.get(`input/${number}`)?.order;
    this.#decide({ type: "job_ended", number, record, artifacts }, () => {
      this.#kv.delete(`input/${number}`);
      if (order?.op !== "check" || record.outcome !== "checked" || !signatures) return;
      const { code, phase, gate } = order;
      const check = { number, code, phase, gate: gate.id, ...checkOutcome(record), artifacts, ...signatures };
      this.#kv.put(`check/${number}`, check);
    });
  }

  /** Only the turn that the loop asked for counts, and it is read afresh. */
  async turnEnded(session: string): Promise<void> {
    const state = this.#kv.get("state");
    const agent = [...state.agents.values()].find((each) => sessionIdOf(state, each) === session);
    if (agent?.turn) await this.#perform({ do: "look", agent: agent.name, session, key: agent.turn.key });
  }

  protected override guard(id: string, method: string): void {
    if (method !== "up" && !this.#kv.get("org")) throw new Problem("not_found", `There is no loop ${id}.`);
  }

  protected dueAt(): number {
    return this.#kv.get("state").wakeAt ?? Infinity;
  }

  protected tick(): void {
    this.#decide({ type: "time" });
  }

  #decide(input: Input, prepare?: () => void): void {
    this.transact((now) => {
      prepare?.();
      const [project, before] = [this.#kv.get("project"), this.#kv.get("state")];
      const { state, effects, events } = decide(project, before, input, now);
      this.#kv.put("state", state);
      for (const effect of effects) this.#plan(effect, project, state);
      for (const event of events.map((each) => addEvent(this.ctx.storage.sql, each)))
        if (ANNOUNCED[event.type]) this.outbox.add({ lane: "webhook", event });
      if (JSON.stringify(summaryOf(project.spec, before)) !== JSON.stringify(summaryOf(project.spec, state)))
        this.outbox.add({ lane: "row" });
    });
  }

  #plan(effect: Effect, { spec }: Project, { id }: LoopState): void {
    const { memory_mb, storage_mb } = spec.limits;
    if (effect.do === "job") {
      const input = { org: this.#kv.get("org"), loop_id: id, limits: { memory_mb, storage_mb }, order: effect.order };
      this.#kv.put(`input/${effect.number}`, input);
    }
    this.outbox.add({ lane: "work", effect });
  }

  #withRoom(org: string, id: string, start: () => Promise<LoopView>): Promise<LoopView> {
    const isRunning = this.#kv.get("org") && this.#kv.get("state").status === "running";
    return isRunning ? start() : withRoom(new Org(this.env, org), countedLoops, id, start);
  }

  /** A change that its caller can then find in the list. */
  async #listed(input: Input, prepare?: () => void): Promise<LoopView> {
    this.#decide(input, prepare);
    await this.outbox.flush("row");
    return this.read();
  }

  async #perform(effect: Effect): Promise<void> {
    const input = await perform(this.#org, this.#spec, this.#kv.get("state"), effect);
    if (input) this.#decide(input);
  }

  #writeRow(): Promise<void> {
    const version = (this.#kv.get("version") ?? 0) + 1;
    this.#kv.put("version", version);
    return writeRow(this.#org, summaryOf(this.#spec, this.#kv.get("state")), version);
  }

  get #spec() {
    return this.#kv.get("project").spec;
  }

  get #org(): Org {
    return new Org(this.env, this.#kv.get("org"));
  }
}

function requireFit(before: Project, next: Project, { status }: LoopState): void {
  const plain = ({ spec, tasks }: Project) => ({ ...spec, tasks: Object.fromEntries(tasks) });
  const fields = differingFields(plain(before), plain(next));
  if (status === "running" && fields.length > 0) {
    const detail = `This branch's loop is running with another ${fields.join(", ")}. Take it down, and then up, to change that.`;
    throw new Problem("idempotency_conflict", detail, fields);
  }
  if (fields.includes("pool"))
    throw new Problem("conflict", `This branch's loop belongs to the pool ${before.spec.pool}.`, ["pool"]);
}
