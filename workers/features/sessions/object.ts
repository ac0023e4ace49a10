import type { Actor } from "../../../core/accounts/actor.ts";
import { differingFields } from "../../../core/assignments/compare.ts";
import type { Frame } from "../../../core/jobs/channel.ts";
import type { Claim } from "../../../core/jobs/protocol.ts";
import { type Page, type PageQuery, toPage } from "../../../core/pages.ts";
import { Problem } from "../../../core/problems.ts";
import type { Push, PushRequest } from "../../../core/pushes/push.ts";
import type { SessionEvent } from "../../../core/sessions/events.ts";
import { type TurnInput, type TurnOrders, TurnUpdate } from "../../../core/sessions/job.ts";
import { SESSION_LIMITS } from "../../../core/sessions/limits.ts";
import {
  hasEnded,
  type PermissionRequest,
  type Session as SessionView,
  type Transcript,
  type Turn,
  type TurnResult,
} from "../../../core/sessions/session.ts";
import { branchOf, type SessionSpec } from "../../../core/sessions/spec.ts";
import type { AttemptRef } from "../../../core/signing/statements.ts";
import { NO_USAGE } from "../../../core/trials/record.ts";
import { withRoom } from "../../platform/access/room.ts";
import { isRefusal } from "../../platform/http/problems.ts";
import { invalidRequest } from "../../platform/http/router.ts";
import { ChannelObject } from "../../platform/objects/channel.ts";
import { Outbox } from "../../platform/objects/outbox.ts";
import { Org } from "../../platform/org.ts";
import { queueOf } from "../../platform/queue/object.ts";
import { singleJob } from "../../platform/queue/single-job.ts";
import { remoteOf } from "../presets/resolve.ts";
import { startPush } from "../pushes/commands.ts";
import { announce } from "../webhooks/announce.ts";
import { announcementOf } from "./announce.ts";
import { Change, type Message } from "./change.ts";
import { offerOf } from "./offer.ts";
import { ownerOf } from "./owners.ts";
import type { Prompt } from "./requests.ts";
import { countedSessions, writeRow } from "./rows.ts";
import { type SessionState, SessionStore, type SignedTurn } from "./store.ts";
import { admit, currentTurn, giveUpAt, statusOf, type TurnState } from "./turns.ts";
import { inputOf, ordersOf, resultOf, sessionView, summaryOf } from "./views.ts";

const ORDERS_WAIT_MS = 20_000;

/** One agent session: the order of its turns, the requests that wait, and the transcript. A turn is named by its id, its number, or `latest`. */
export class Session extends ChannelObject {
  readonly #store = new SessionStore(this.ctx.storage);
  protected override readonly outbox = new Outbox<Message>(this.ctx.storage.kv, {
    queue: { each: ({ action, turnId }) => this.#queue[action](this.#org.id, singleJob("turn", turnId, 1)) },
    row: { all: () => writeRow(this.#org, summaryOf(this.#session, this.#store), this.#session.version) },
    webhook: { each: ({ event }) => announce(this.#org, [announcementOf(event, this.#session.spec)]) },
    push: { all: () => this.#pushIfIdle() },
    owner: { each: ({ turn }) => this.#tellOwner(turn) },
  });

  open(org: string, spec: SessionSpec): Promise<SessionView> {
    const open = () => this.#open(org, spec);
    return spec.owner || this.#store.session()
      ? open()
      : withRoom(new Org(this.env, org), countedSessions, spec.id, open);
  }

  async #open(org: string, spec: SessionSpec): Promise<SessionView> {
    const earlier = this.#store.session();
    if (earlier) requireSame(`The session ${spec.id} was opened`, earlier.spec, spec);
    else {
      const unused = { isClosed: false, kept: null, verdict: null, usage: NO_USAGE, spentUsd: 0, durationMs: 0 };
      this.transact((now) => {
        this.#store.create({ org, spec, createdAt: now, updatedAt: now, version: 1, ...unused });
        this.outbox.add({ lane: "row" });
      });
    }
    await this.outbox.flush("row");
    return this.read();
  }

  /** The same key gives the same turn, even once the session is closed. */
  prompt(prompt: Prompt, by: Actor | null): Promise<{ turn: Turn; isReplay: boolean }> {
    const [{ spec, isClosed, createdAt }, add] = [this.#session, () => this.#prompt(prompt, by)];
    const isIdle = statusOf(isClosed, this.#store.openTurns(), this.#store.pendingRequests().length) === "idle";
    const isOld = Date.now() - createdAt >= SESSION_LIMITS.countedWhileIdleSec * 1000;
    const needsRoom = isIdle && isOld && !spec.owner && !this.#store.turnWithKey(prompt.key);
    return needsRoom ? withRoom(this.#org, countedSessions, spec.id, add) : add();
  }

  #prompt(prompt: Prompt, by: Actor | null): Promise<{ turn: Turn; isReplay: boolean }> {
    return this.#listed((change) => {
      const earlier = this.#store.turnWithKey(prompt.key)?.turn;
      if (earlier) {
        requireSame("This key was first used", this.#store.part("prompt", earlier.number), prompt);
        return { turn: earlier, isReplay: true };
      }
      if (by !== null && change.session.spec.owner?.kind === "loop")
        throw new Problem("conflict", "Only its loop prompts this session. Push a note to the agent's inbox instead.");
      const open = this.#store.openTurns();
      this.#requireRoom(change.session, open.length, prompt.asks_approval);
      const outlived = this.#store
        .pendingRequests()
        .filter(({ turn_id }) => !open.some(({ turn }) => turn.id === turn_id));
      change.withdraw(outlived, by, "A new prompt took its place.");
      return { turn: change.addTurn(prompt).turn, isReplay: false };
    });
  }

  /** A running turn stays `running` until its runner has stopped it. Null if no turn was under way. */
  async cancel(by: Actor | null, turn?: string): Promise<Turn | null> {
    const named = turn ?? this.#store.pendingRequests()[0]?.turn_id ?? currentTurn(this.#store.openTurns())?.turn.id;
    if (named === undefined) return null;
    await this.#listed((change) => change.cancel(this.#turn(named), by));
    return this.#turn(named).turn;
  }

  async close(by: Actor | null): Promise<SessionView> {
    await this.#listed((change) => change.close(by));
    return this.read();
  }

  /** The first answer stands. The same one again changes nothing. */
  answer(answer: { id: string; status: "approved" | "denied"; by: Actor; note: string | null }) {
    return this.#listed((change): PermissionRequest => {
      const request = this.#store.request(answer.id);
      if (!request) throw new Problem("not_found", `This session has no permission request ${answer.id}.`);
      if (request.status === "pending") return change.answer(request, answer.status, answer.by, answer.note);
      if (request.status === answer.status) return request;
      const by = request.decided_by ? ` by ${request.decided_by.name}` : "";
      throw new Problem("conflict", `${request.id} was already ${request.status}${by}. ${request.note ?? ""}`.trim());
    });
  }

  /** Where a push would go. */
  remote(): Promise<string> {
    return remoteOf(this.#org, this.#session.spec.repository);
  }

  async push(request: PushRequest): Promise<Push> {
    const { spec } = this.#session;
    const { branch: defaultBranch = branchOf(spec), ...settings } = spec.push ?? {};
    const remote = await this.remote();
    const offer = offerOf(this.#session, this.#store);
    return startPush(this.#org, spec.pool, { ...settings, ...request, remote, defaultBranch, offer });
  }

  read(): SessionView {
    return sessionView(this.#session, this.#store);
  }

  /** The turn that a prompt's key gave. `heardAt` is null unless the agent should be at work, and so have something to say. */
  findTurn(key: string): { turn: TurnResult; heardAt: number | null } | null {
    const state = this.#store.turnWithKey(key);
    if (!state) return null;
    const isWorking = state.turn.status === "running" && this.#store.pendingRequests().length === 0;
    return { turn: resultOf(state, this.#store), heardAt: isWorking ? this.#store.lastEventAt() : null };
  }

  turns({ cursor, limit }: PageQuery): Page<Turn> {
    const turns = this.#store.turnsAfter(Number(cursor) || 0, limit + 1).map(({ turn }) => turn);
    return toPage(turns, limit, ({ number }) => String(number));
  }

  /** It waits up to `waitMs` for the turn to end. */
  async result(turn: string, waitMs = 0): Promise<TurnResult> {
    const { id } = this.#turn(turn).turn;
    await this.changed.until(() => hasEnded(this.#turn(id).turn.status), waitMs);
    return resultOf(this.#turn(id), this.#store);
  }

  requests({ cursor, limit }: PageQuery): Page<PermissionRequest> {
    return toPage(this.#store.requestsAfter(cursor ?? "", limit + 1), limit, ({ id }) => id);
  }

  /** With nothing past the cursor, it waits up to `waitMs` for more. */
  async events({ cursor = "0", limit }: PageQuery, waitMs = 0): Promise<Transcript> {
    await this.changed.until(() => this.#store.eventsAfter(Number(cursor), 0).hasMore, waitMs);
    const { items, hasMore } = this.#store.eventsAfter(Number(cursor), limit);
    const last = items.at(-1)?.cursor ?? cursor;
    const status = statusOf(this.#session.isClosed, this.#store.openTurns(), this.#store.pendingRequests().length);
    return { items, next_cursor: hasMore ? last : null, cursor: last, status };
  }

  /** The last events before a cursor, or of all, oldest first. `earlier` is the `before` of the page before them. */
  lastEvents({ before, limit }: { before?: string; limit: number }): { items: SessionEvent[]; earlier: string | null } {
    const { items, hasMore } = this.#store.eventsBefore(Number(before ?? Number.MAX_SAFE_INTEGER), limit);
    return { items: items.toReversed(), earlier: hasMore ? (items.at(-1)?.cursor ?? null) : null };
  }

  input(turn: string): TurnInput {
    return inputOf(this.#session, this.#turn(turn), this.#store);
  }

  /** An attempt tells what has happened, and hears what to do. */
  async update({ job: { owner: turn }, attempt }: Claim, update: TurnUpdate): Promise<TurnOrders> {
    const holdsLease = this.#turn(turn).attempt?.id === attempt.id || (await this.#judge(turn, attempt)) === "accepted";
    const isOwn = this.#change((change) => {
      const state = this.#turn(turn);
      const admission = admit(state, attempt.id, holdsLease);
      if (admission === "usurp") change.abandon(state, "interrupted");
      if (admission === "usurp" || admission === "stale") return false;
      change.receive(admission === "begin" ? change.begin(state, attempt) : state, update);
      return true;
    });
    if (!isOwn) return { version: 0, state: "over", answers: [] };
    await this.changed.until(() => this.#turn(turn).version > (update.seen ?? -1), ORDERS_WAIT_MS);
    return ordersOf(this.#turn(turn), this.#store);
  }

  finish(turn: string, signed: SignedTurn): void {
    this.#change((change) => change.finish(this.#turn(turn), signed));
  }

  interrupt(turn: string, cause?: string): void {
    this.#change((change) => change.abandon(this.#turn(turn), "interrupted", cause));
  }

  /** A lease that is handed back before its attempt has called in loses nothing, and another runner may take it. */
  async requeued(turn: string): Promise<void> {
    const { attempt } = this.#turn(turn);
    if (attempt !== null && (await this.#judge(turn, attempt)) === "stale") this.interrupt(turn);
  }

  protected override guard(id: string, method: string): void {
    if (method !== "open" && !this.#store.session()) throw new Problem("not_found", `There is no session ${id}.`);
  }

  /** An attempt's first message is what claims the turn. */
  protected admit(): boolean {
    return true;
  }

  protected ordersFor({ job }: Claim): Frame {
    const orders = ordersOf(this.#turn(job.owner), this.#store);
    return { number: orders.version, body: orders };
  }

  protected async receive(claim: Claim, { body }: Frame): Promise<void> {
    const { data: update, error } = TurnUpdate.safeParse(body);
    if (error) throw invalidRequest(error);
    if ((await this.update(claim, update)).state === "over")
      throw new Problem("stale_attempt", "The turn has ended, or is another attempt's.");
  }

  protected dueAt(): number {
    const current = currentTurn(this.#store.openTurns());
    return current ? giveUpAt(current, this.#session.spec.limits.cancel_grace_sec) : Infinity;
  }

  protected tick(): void | Promise<void> {
    const current = currentTurn(this.#store.openTurns());
    if (current && this.dueAt() <= Date.now()) this.#change((change) => change.abandon(current, "cancelled"));
  }

  #change<Value>(decide: (change: Change) => Value): Value {
    return this.transact(() => {
      const change = new Change(this.#session, this.#store, this.outbox);
      const value = decide(change);
      change.commit();
      return value;
    });
  }

  /** A change that its caller can then find in the list. */
  async #listed<Value>(decide: (change: Change) => Value): Promise<Value> {
    const value = this.#change(decide);
    await this.outbox.flush("row");
    return value;
  }

  /** A recipe's last step. */
  async #pushIfIdle(): Promise<void> {
    if (this.#store.openTurns().length > 0) return;
    await this.push({}).catch((error: unknown) => {
      if (!isRefusal(error)) throw error;
      this.transact((now) => this.#store.addEvent(null, { type: "notice", text: error.message }, now));
    });
  }

  async #tellOwner(turn: Turn): Promise<void> {
    const { owner } = this.#session.spec;
    if (owner) await ownerOf(owner.kind)?.(this.#org, owner.id, turn);
  }

  async #judge(turnId: string, attempt: AttemptRef) {
    const [outcome] = await this.#queue.foresee([{ job: { kind: "turn", owner: turnId, index: 0 }, attempt }]);
    return outcome;
  }

  #requireRoom({ spec, isClosed, spentUsd }: SessionState, open: number, isFree = false): void {
    const { turns, queuedTurns } = SESSION_LIMITS;
    if (isClosed) throw new Problem("gone", `The session ${spec.id} is closed. Its work can still be fetched.`);
    if (!isFree && spentUsd >= (spec.limits.max_cost_usd ?? Infinity))
      throw new Problem("conflict", `The session's budget of $${spec.limits.max_cost_usd} is spent. Open another.`);
    if ((this.#store.lastTurn()?.turn.number ?? 0) >= turns)
      throw new Problem("conflict", `A session has at most ${turns} turns. Open another.`);
    if (open >= queuedTurns) throw new Problem("conflict", `${open} turns already wait. Let some end, or cancel them.`);
  }

  #turn(reference: string): TurnState {
    const { id } = this.#session.spec;
    const number = reference.startsWith(`${id}.`) ? reference.slice(id.length + 1) : reference;
    const state = /^\d{1,9}$/.test(number) ? this.#store.turn(Number(number)) : undefined;
    const found = reference === "latest" ? this.#store.lastTurn() : state;
    if (!found) throw new Problem("not_found", `The session ${id} has no turn ${reference}.`);
    return found;
  }

  get #queue() {
    return queueOf(this.#org, this.#session.spec.pool);
  }

  get #org(): Org {
    return new Org(this.env, this.#session.org);
  }

  get #session(): SessionState {
    const session = this.#store.session();
    if (!session) throw new Error("The session has not been opened.");
    return session;
  }
}

function requireSame(what: string, first: unknown, second: unknown): void {
  const fields = differingFields(first, second);
  if (fields.length > 0)
    throw new Problem("idempotency_conflict", `${what} with another ${fields.join(", ")}.`, fields);
}
