import { differingFields } from "../../../core/assignments/compare.ts";
import { clip } from "../../../core/encoding/text.ts";
import type { Frame } from "../../../core/jobs/channel.ts";
import type { Claim } from "../../../core/jobs/protocol.ts";
import {
  Answer,
  LIVE_ENVIRONMENT_LIMITS,
  type Opening,
  type Order,
  type StepOrder,
  type StepReply,
} from "../../../core/live-environments/job.ts";
import { Problem } from "../../../core/problems.ts";
import { noVerdict } from "../../../core/trials/verdict.ts";
import { withRoom } from "../../platform/access/room.ts";
import type { Env } from "../../platform/env.ts";
import { keyConflict } from "../../platform/idempotency/kinds.ts";
import { ChannelObject } from "../../platform/objects/channel.ts";
import { keysOf } from "../../platform/objects/keys.ts";
import { Outbox } from "../../platform/objects/outbox.ts";
import { Serial } from "../../platform/objects/serial.ts";
import { Org } from "../../platform/org.ts";
import { queueOf } from "../../platform/queue/object.ts";
import { singleJob } from "../../platform/queue/single-job.ts";
import { findPack } from "./launch.ts";
import { deadlineOf, type Ending, isLive, type LiveState, listingOf, type Orders, refusalOf } from "./lifecycle.ts";
import { countedEnvironments, writeRow } from "./rows.ts";
import {
  type KeptCall,
  type LiveEnvironmentResult,
  type LiveEnvironmentView,
  type StartLiveEnvironment,
} from "./schemas.ts";
import { takeFromSession } from "./upgrade.ts";

export type View = Omit<LiveEnvironmentView, "mcp_url">;

interface Stored {
  /** Absent only until it is started, and `guard` lets no other call in before that. */
  state: LiveState;
  orders: Orders;
  opening?: Opening;
  calls?: KeptCall[];
}

/** One live environment. It puts its callers in order, and passes each call to the attempt that holds the world. */
export class LiveEnvironment extends ChannelObject {
  readonly #kv = keysOf<Stored>(this.ctx.storage);
  readonly #calls = new Serial();
  #answer: PromiseWithResolvers<Answer | null> | null = null;
  protected override readonly outbox = new Outbox<{ lane: "end" }>(this.ctx.storage.kv, {
    end: { all: () => this.#recordEnd() },
  });

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);
    if (this.#exists) return;
    const adopt = (entries: Record<string, unknown>) =>
      this.transact(() => {
        for (const [key, value] of Object.entries(entries)) ctx.storage.kv.put(key, value);
        if (!isLive(this.#state.phase)) this.outbox.add({ lane: "end" });
      });
    void ctx.blockConcurrencyWhile(() => takeFromSession(env, ctx.id.name ?? "", adopt));
  }

  /** Answers once the world is up. A refused request records nothing, and leaves its key free. */
  start(orgId: string, id: string, request: StartLiveEnvironment): Promise<{ view: View; isReplay: boolean }> {
    return this.#inTurn(async () => {
      const [org, isReplay] = [new Org(this.env, orgId), this.#exists];
      const fields = isReplay ? differingFields(this.#state.request, request) : [];
      if (fields.length > 0) throw keyConflict(fields);
      if (!isReplay) {
        const fixed = { id, org: orgId, task: await findPack(org, request), request };
        const phase = { status: "starting" } as const;
        await withRoom(org, countedEnvironments, id, () => {
          this.transact((now) => {
            this.#kv.put("state", { ...fixed, phase, seed: request.seed, steps: 0, createdAt: now, usedAt: now });
            this.#kv.put("orders", { number: 0, open: null, attempt: null });
          });
          return writeRow(org, listingOf(this.#state));
        });
      } else if (this.#state.phase.status === "starting") await writeRow(org, listingOf(this.#state));
      if (this.#state.phase.status === "starting") {
        await this.#queue.add(orgId, this.#batch);
        await this.#send({ type: "reset", seed: request.seed });
      }
      await this.#untilRecorded();
      return { view: this.read(), isReplay };
    });
  }

  read(): View {
    const [state, opening] = [this.#state, this.#kv.get("opening")];
    const { status } = state.phase;
    if (!opening || status === "starting" || status === "unstarted" || status === "expired") throw this.#refusal;
    return {
      id: state.id,
      task: state.task.name,
      task_digest: state.task.digest,
      status,
      ...opening,
      steps: state.steps,
      ...(state.request.keep_calls && { calls: this.#kv.get("calls") ?? [] }),
      idle_timeout_sec: state.request.idle_timeout_sec,
      created_at: new Date(state.createdAt).toISOString(),
      expires_at: status === "ready" ? new Date(deadlineOf(state)).toISOString() : null,
    };
  }

  step(order: StepOrder): Promise<StepReply> {
    return this.#inTurn(async () => {
      const answer = await this.#ask(order);
      if (answer.type === "stepped") return this.#keep(order, answer.reply);
      const detail = answer.type === "conflict" ? answer.detail : "The runner lost its place.";
      throw new Problem("conflict", detail, ["step"]);
    });
  }

  reset(seed: number | undefined): Promise<View> {
    return this.#inTurn(async () => {
      await this.#ask({ type: "reset", seed: seed ?? this.#state.seed });
      return this.read();
    });
  }

  finish(): Promise<LiveEnvironmentResult> {
    return this.#inTurn(async () => {
      const before = this.#state;
      if (before.phase.status === "ready" || before.phase.status === "grading") {
        this.#kv.put("state", { ...before, phase: { status: "grading" } });
        await this.#send({ type: "finish" });
      }
      await this.#untilRecorded();
      const { id, phase, task, seed, steps } = this.#state;
      if (!("verdict" in phase)) throw this.#refusal;
      const { verdict, result, countersignature } = phase;
      return { id, task: task.name, task_digest: task.digest, seed, steps, ...verdict, result, countersignature };
    });
  }

  task(): LiveState["task"] {
    return this.#state.task;
  }

  /** The first ending stands. */
  end(phase: Ending): void {
    if (!isLive(this.#state.phase)) return;
    this.transact(() => {
      this.#kv.put("state", { ...this.#state, phase });
      this.#settle(null);
      this.outbox.add({ lane: "end" });
    });
    this.hangUp();
  }

  interrupt(): void {
    const verdict = noVerdict("runner_lost", "Its runner stopped, and the world went with it.");
    this.end({ status: "interrupted", verdict, result: null, countersignature: null });
  }

  /** A lease that is handed back before its attempt has connected loses nothing, and another runner may take it. */
  async requeued(): Promise<void> {
    const [{ attempt }, job] = [this.#kv.get("orders"), { kind: "environment", owner: this.#state.id, index: 0 }];
    if (attempt !== null && !(await this.#queue.isLive({ job, attempt }))) this.interrupt();
  }

  protected override guard(id: string, method: string): void {
    if (method !== "start" && !this.#exists) throw new Problem("not_found", `There is no environment ${id}.`);
  }

  protected admit({ attempt }: Claim): boolean {
    const orders = this.#kv.get("orders");
    if (!isLive(this.#state.phase) || (orders.attempt ?? attempt).id !== attempt.id) return false;
    this.#kv.put("orders", { ...orders, attempt });
    return true;
  }

  protected ordersFor(): Frame | null {
    const { number, open } = this.#kv.get("orders");
    return open && { number, body: open };
  }

  /** Each order has one answer, so an answer has its order's number. It is stored even if whoever asked has gone. */
  protected receive(_: Claim, { number, body }: Frame): void {
    if (this.ordersFor()?.number !== number) return;
    const answer = Answer.safeParse(body).data;
    if (!answer) throw new Problem("invalid_request", "This is not an answer to a live environment's order.");
    this.transact((now) => {
      const state = { ...this.#state, usedAt: now };
      if (answer.type === "stepped") state.steps = Math.max(state.steps, answer.reply.step);
      if (answer.type === "opened") {
        this.#kv.put("opening", answer.opening);
        if (state.request.keep_calls) this.#kv.delete("calls");
        Object.assign(state, { seed: answer.opening.seed, steps: 0 });
        if (state.phase.status === "starting") state.phase = { status: "ready" };
      }
      this.#kv.put("state", state);
      this.#settle(answer);
    });
  }

  /** It is not idle while a caller waits for the attempt. */
  protected dueAt(now: number): number {
    const state = this.#state;
    return state.phase.status === "ready" && this.#answer ? Math.max(deadlineOf(state), now + 1000) : deadlineOf(state);
  }

  protected tick(): void {
    const status = this.#state.phase.status === "starting" ? "unstarted" : "expired";
    if (this.dueAt(Date.now()) <= Date.now()) this.end({ status });
  }

  /** Whoever hears that it has ended can start another in its place at once. */
  async #untilRecorded(): Promise<void> {
    if (!isLive(this.#state.phase)) await this.outbox.flush("end");
  }

  async #recordEnd(): Promise<void> {
    const state = this.#state;
    if (state.phase.status !== "finished") await this.#queue.cancel(state.org, this.#batch);
    await writeRow(new Org(this.env, state.org), listingOf(state));
  }

  async #ask(order: Order): Promise<Answer> {
    const answer = this.#state.phase.status === "ready" && (await this.#send(order));
    if (!answer) throw this.#refusal;
    return answer;
  }

  /** Resolves with the attempt's answer, or with null if the environment ends first. */
  async #send(order: Order): Promise<Answer | null> {
    const answered = () => (this.#answer = Promise.withResolvers()).promise;
    // One may be open from before this object was restarted.
    if (this.#kv.get("orders").open) await answered();
    if (!isLive(this.#state.phase)) return null;
    const orders = this.#kv.get("orders");
    this.transact(() => this.#kv.put("orders", { ...orders, number: orders.number + 1, open: order }));
    return answered();
  }

  #settle(answer: Answer | null): void {
    this.#kv.put("orders", { ...this.#kv.get("orders"), open: null });
    this.#answer?.resolve(answer);
    this.#answer = null;
  }

  #keep({ call }: StepOrder, reply: StepReply): StepReply {
    if (!this.#state.request.keep_calls) return reply;
    const [{ keptCalls, keptChars }, { step, ok }, calls] = [
      LIVE_ENVIRONMENT_LIMITS,
      reply,
      this.#kv.get("calls") ?? [],
    ];
    if (calls.some((each) => each.step >= step)) return reply;
    const said = reply.ok ? JSON.stringify(reply.result ?? null, null, 2) : reply.error;
    const args = clip(JSON.stringify(call.arguments ?? {}), keptChars);
    const kept = { step, name: call.name, arguments: args, ok, reply: clip(said, keptChars) };
    this.#kv.put("calls", [...calls, kept].slice(-keptCalls));
    return reply;
  }

  #inTurn<Value>(work: () => Promise<Value>): Promise<Value> {
    const { size } = this.#calls;
    if (size >= LIVE_ENVIRONMENT_LIMITS.waitingCalls)
      throw new Problem("unavailable", `${size} calls already wait for this environment. Send fewer at once.`);
    return this.#calls.run(work);
  }

  get #exists(): boolean {
    return this.#kv.get("state") !== undefined;
  }

  get #state(): LiveState {
    return this.#kv.get("state");
  }

  get #refusal(): Problem {
    return refusalOf(this.#state, this.#kv.get("opening") !== undefined);
  }

  get #queue() {
    return queueOf(new Org(this.env, this.#state.org), this.#state.request.pool);
  }

  get #batch() {
    return singleJob("environment", this.#state.id, 1);
  }
}
