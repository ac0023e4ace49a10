import type { Actor } from "../../../core/accounts/actor.ts";
import { clip } from "../../../core/encoding/text.ts";
import { Problem } from "../../../core/problems.ts";
import type { EventBody } from "../../../core/sessions/events.ts";
import type { TurnUpdate } from "../../../core/sessions/job.ts";
import { SESSION_LIMITS } from "../../../core/sessions/limits.ts";
import { hasEnded, type PermissionRequest, type Turn, titleOf, turnNumberOf } from "../../../core/sessions/session.ts";
import type { AttemptRef } from "../../../core/signing/statements.ts";
import type { Outbox } from "../../platform/objects/outbox.ts";
import type { Announced } from "./announce.ts";
import { recall } from "./history.ts";
import type { Prompt } from "./requests.ts";
import type { SessionState, SessionStore, SignedTurn } from "./store.ts";
import { addUsage, newTurn, type TurnState, trackCalls, turnIdOf, turnToDispatch } from "./turns.ts";

const LOST = "The worktree is as it was before this turn.";
const UNKNOWN = "The turn ended before this call reported. It may or may not have run.";

export type Message =
  | { lane: "queue"; action: "add" | "cancel"; turnId: string }
  | { lane: "row" }
  | { lane: "push" }
  | { lane: "webhook"; event: Announced }
  | { lane: "owner"; turn: Turn };

/** One transaction on an agent session: what happens to its turns, with the events and messages that follow. */
export class Change {
  readonly session: SessionState;
  readonly #store: SessionStore;
  readonly #outbox: Outbox<Message>;
  readonly #now = Date.now();
  readonly #time = new Date(this.#now).toISOString();
  /** Whether a list of sessions would show it. Most events of a transcript would not. */
  #isVisible = false;

  constructor(session: SessionState, store: SessionStore, outbox: Outbox<Message>) {
    this.session = session;
    this.#store = store;
    this.#outbox = outbox;
  }

  commit(): void {
    if (!this.#isVisible) return;
    for (let next = this.#next(); next; next = this.#next()) {
      const isSpent = this.session.spentUsd >= (this.session.spec.limits.max_cost_usd ?? Infinity);
      if (isSpent && !this.#store.part("prompt", next.turn.number)?.asks_approval) {
        this.#end(next, {
          status: "failed",
          failure: { category: "budget_spent", cause: "The session's budget is spent." },
        });
        continue;
      }
      this.#store.saveTurn({ ...next, isDispatched: true });
      this.#outbox.add({ lane: "queue", action: "add", turnId: next.turn.id });
    }
    this.#store.saveSession({ ...this.session, updatedAt: this.#now, version: this.session.version + 1 });
    this.#outbox.add({ lane: "row" });
  }

  addTurn(prompt: Prompt, resumes: string | null = null): TurnState {
    const [session_id, number] = [this.session.spec.id, (this.#store.lastTurn()?.turn.number ?? 0) + 1];
    const id = turnIdOf(session_id, number);
    const state = newTurn({ id, session_id, number, title: titleOf(prompt.text), resumes, created_at: this.#time });
    this.#store.addTurn(state, prompt);
    this.#note(id, { type: "prompt", text: prompt.text });
    return state;
  }

  begin(state: TurnState, attempt: AttemptRef): TurnState {
    const begun: TurnState = { ...state, attempt, turn: { ...state.turn, status: "running", started_at: this.#time } };
    this.#store.saveTurn(begun);
    this.#note(state.turn.id, { type: "turn_started" });
    return begun;
  }

  /** Stores those of an attempt's events that are new. */
  receive(before: TurnState, { first, events, usage, setup, taken }: TurnUpdate): void {
    if (first > before.received) throw new Problem("conflict", `Events from ${before.received} on are missing.`);
    const isOver = hasEnded(before.turn.status);
    const state = {
      ...before,
      turn: { ...before.turn, usage: isOver ? before.turn.usage : (usage ?? before.turn.usage) },
    };
    if (setup && !isOver) this.#store.savePart("setup", state.turn.number, setup);
    if (!isOver) state.untaken = state.untaken.filter((id) => id !== taken);
    for (const { late, body } of events.slice(before.received - first)) {
      state.received++;
      state.chars += JSON.stringify(body).length;
      // The runner keeps to the limits by itself, and says where it cut. This is for one that does not.
      if (state.received > 2 * SESSION_LIMITS.turnEvents || state.chars > 2 * SESSION_LIMITS.turnTranscriptChars)
        continue;
      this.#store.addEvent(state.turn.id, body, this.#now, late || isOver);
      state.openCalls = trackCalls(state.openCalls, body);
      if (body.type === "permission_requested" && !isOver && state.cancelledAt === null) this.#request(state, body);
    }
    this.#store.saveTurn(state);
  }

  answer(request: PermissionRequest, status: "approved" | "denied", by: Actor, note: string | null): PermissionRequest {
    const decided = this.#settle(request, status, by, note);
    const state = this.#store.turn(turnNumberOf(request.turn_id));
    if (state) this.#store.saveTurn({ ...state, version: state.version + 1, untaken: [...state.untaken, request.id] });
    this.#resumeIfAnswered(turnNumberOf(request.turn_id));
    return decided;
  }

  withdraw(requests: PermissionRequest[], by: Actor | null, why: string): void {
    for (const request of requests) this.#settle(request, "withdrawn", by, why);
  }

  cancel(state: TurnState, by: Actor | null): void {
    const { id, status } = state.turn;
    this.withdraw(this.#pendingOf(state), by, "The turn was cancelled.");
    if (hasEnded(status) || state.cancelledAt !== null) return;
    this.#note(id, { type: "cancel_requested", by: by?.name ?? "Assay" });
    if (status === "queued") this.abandon(state, "cancelled");
    else this.#store.saveTurn({ ...state, cancelledAt: this.#now, version: state.version + 1 });
  }

  close(by: Actor | null): void {
    if (this.session.isClosed) return;
    this.session.isClosed = true;
    for (const state of this.#store.openTurns()) this.cancel(state, by);
    this.withdraw(this.#store.pendingRequests(), by, "The session was closed.");
    this.#note(null, { type: "closed", by: by?.name ?? "Assay" });
  }

  /** Ends a turn that will have no result. Its requests go on waiting. */
  abandon(state: TurnState, status: "cancelled" | "interrupted", why = "Its runner stopped."): void {
    if (hasEnded(state.turn.status)) return;
    if (state.isDispatched) this.#outbox.add({ lane: "queue", action: "cancel", turnId: state.turn.id });
    const failure =
      state.attempt || status === "interrupted"
        ? { category: "runner_lost" as const, cause: `${clip(why, 1500)} ${LOST}` }
        : null;
    this.#end(state, { status: state.cancelledAt === null ? status : "cancelled", failure });
    this.#resumeIfAnswered(state.turn.number);
  }

  finish(state: TurnState, signed: SignedTurn): void {
    if (hasEnded(state.turn.status)) return;
    const { status, failure, usage, waited_ms, work, check } = signed.record;
    this.#store.savePart("signed", state.turn.number, signed);
    if (work && check) {
      const defied = check.findings.flatMap(({ code, path }) =>
        code === "denied_change" && path !== null ? path : [],
      );
      const { base, head } = work;
      this.session.kept = { base, head, artifacts: signed.artifacts, approvals: check.approvals, defied };
      this.session.verdict = check.verdict;
    } else if (work) {
      const { approvals = [], defied = [] } = this.session.kept ?? {};
      this.session.kept = { base: work.base, head: work.head, artifacts: signed.artifacts, approvals, defied };
    }
    this.withdraw(this.#pendingOf(state), null, "The turn ended.");
    const found = {
      verdict: check?.verdict ?? null,
      head: work?.head ?? null,
      changed_files: work?.changed_files ?? null,
    };
    this.#end(state, { status, failure, usage, waited_ms, ...found });
  }

  /** An answer that came too late for its turn is not lost: a new turn starts the prompt again, and has it. */
  #resumeIfAnswered(number: number): void {
    const [state, prompt] = [this.#store.turn(number), this.#store.part("prompt", number)];
    if (state?.turn.status !== "interrupted" || !prompt) return;
    if (state.untaken.length === 0 || this.#pendingOf(state).length > 0) return;
    const { turn } = this.addTurn({ ...prompt, key: `\nresume ${state.turn.id}` }, state.turn.id);
    const text = `Turn ${number} was interrupted while it waited. Turn ${turn.number} starts it again, with the answer.`;
    this.#note(turn.id, { type: "notice", text });
  }

  #end(state: TurnState, ending: Pick<Turn, "status" | "failure"> & Partial<Turn>): void {
    const { id, number, started_at } = state.turn;
    const duration_ms = started_at === null ? null : Math.max(this.#now - Date.parse(started_at), 0);
    const turn: Turn = { ...state.turn, ...ending, ended_at: this.#time, duration_ms };
    const unstarted = this.#store
      .requestsOf(id)
      .filter((request) => request.status !== "approved" || state.untaken.includes(request.id))
      .map(({ call }) => call.call_id);
    for (const call_id of state.openCalls.filter((each) => !unstarted.includes(each)))
      this.#note(id, { type: "tool_result", call_id, status: "unknown", output: UNKNOWN });
    this.#note(id, { type: "turn_ended", status: turn.status, detail: turn.failure?.cause ?? null });
    this.#store.saveTurn({ ...state, turn, openCalls: [], version: state.version + 1 });
    const prompt = started_at === null ? undefined : this.#store.part("prompt", number);
    if (prompt) this.#store.savePart("recalled", number, recall(prompt.text, turn.status, this.#store.eventsOf(id)));
    this.session.usage = addUsage(this.session.usage, turn.usage);
    this.session.spentUsd += turn.usage.cost_usd ?? 0;
    this.session.durationMs += duration_ms ?? 0;
    this.#outbox.add({ lane: "webhook", event: { turn } });
    if (this.session.spec.push && turn.status !== "cancelled") this.#outbox.add({ lane: "push" });
    if (this.session.spec.owner) this.#outbox.add({ lane: "owner", turn });
  }

  #request(
    { turn }: TurnState,
    { request_id, call, reason }: Extract<EventBody, { type: "permission_requested" }>,
  ): void {
    if (this.#store.request(request_id)) return;
    const request: PermissionRequest = {
      id: request_id,
      session_id: turn.session_id,
      turn_id: turn.id,
      call,
      reason,
      status: "pending",
      created_at: this.#time,
      decided_at: null,
      decided_by: null,
      note: null,
    };
    this.#store.saveRequest(request);
    this.#outbox.add({ lane: "webhook", event: { request } });
    this.#isVisible = true;
  }

  #settle(request: PermissionRequest, status: PermissionRequest["status"], by: Actor | null, note: string | null) {
    const settled = { ...request, status, decided_at: this.#time, decided_by: by, note };
    this.#store.saveRequest(settled);
    this.#outbox.add({ lane: "webhook", event: { request: settled } });
    this.#note(request.turn_id, {
      type: "permission_decided",
      request_id: request.id,
      call_id: request.call.call_id,
      decision: status === "approved" ? "allow" : "deny",
      by: by?.name ?? "Assay",
      reason: note ?? "",
      ...(status === "withdrawn" && { withdrawn: true }),
    });
    return settled;
  }

  #pendingOf({ turn }: TurnState): PermissionRequest[] {
    return this.#store.pendingRequests().filter(({ turn_id }) => turn_id === turn.id);
  }

  #next(): TurnState | null {
    return turnToDispatch(this.#store.openTurns(), this.#store.pendingRequests());
  }

  #note(turnId: string | null, body: EventBody): void {
    this.#store.addEvent(turnId, body, this.#now);
    this.#isVisible = true;
  }
}
