import type { PastTurn } from "../../../core/sessions/events.ts";
import type { Answer, TurnInput, TurnOrders } from "../../../core/sessions/job.ts";
import { TURN_FILES } from "../../../core/sessions/record.ts";
import {
  hasEnded,
  type PermissionRequest,
  type Session,
  type SessionSummary,
  type TurnResult,
  turnNumberOf,
} from "../../../core/sessions/session.ts";
import { branchOf } from "../../../core/sessions/spec.ts";
import { fitHistory } from "./history.ts";
import type { SessionState, SessionStore } from "./store.ts";
import { addUsage, statusOf, type TurnState } from "./turns.ts";

export function summaryOf(session: SessionState, store: SessionStore): SessionSummary {
  const { id, worktree_id, model_id, assignment_id, ticket_url, agent, brain, repository, pool } = session.spec;
  const [open, last] = [store.openTurns(), store.lastTurn()?.turn ?? null];
  return {
    id,
    worktree_id,
    status: statusOf(session.isClosed, open, store.pendingRequests().length),
    title: store.turn(1)?.turn.title ?? "",
    assignment_id,
    ticket_url,
    agent: { id: agent.id, revision: agent.revision, display_name: agent.display_name },
    model_id,
    brain: brain.name,
    repository_id: repository.id,
    pool,
    branch: branchOf(session.spec),
    base: session.kept?.base ?? null,
    head: session.kept?.head ?? null,
    verdict: session.verdict,
    turns: last?.number ?? 0,
    last_turn: last,
    usage: open.map(({ turn }) => turn.usage).reduce(addUsage, session.usage),
    duration_ms: session.durationMs,
    created_at: new Date(session.createdAt).toISOString(),
    updated_at: new Date(session.updatedAt).toISOString(),
  };
}

export function sessionView(session: SessionState, store: SessionStore): Session {
  const named = (wanted: string) => session.kept?.artifacts.find(({ name }) => name === wanted) ?? null;
  return {
    ...summaryOf(session, store),
    owner: session.spec.owner,
    policy: session.spec.policy,
    limits: session.spec.limits,
    bundle: named(TURN_FILES.bundle),
    patch: named(TURN_FILES.sessionDiff),
    pending_requests: store.pendingRequests(),
  };
}

export function resultOf({ turn }: TurnState, store: SessionStore): TurnResult {
  const { record, artifacts = [], result = null, countersignature = null } = store.part("signed", turn.number) ?? {};
  const setup = store.part("setup", turn.number);
  return {
    ...turn,
    work: record?.work ?? null,
    check: record?.check ?? null,
    ...(setup && { setup }),
    artifacts,
    result,
    countersignature,
  };
}

function answerOf({ id, status, decided_by, note }: PermissionRequest): Answer {
  return { request_id: id, allowed: status === "approved", by: decided_by?.name ?? "Assay", note: note ?? "" };
}

export function ordersOf(state: TurnState, store: SessionStore): TurnOrders {
  const decided = store.requestsOf(state.turn.id).filter(({ status }) => status !== "pending");
  const live = state.cancelledAt === null ? "run" : "cancel";
  return { version: state.version, state: hasEnded(state.turn.status) ? "over" : live, answers: decided.map(answerOf) };
}

function historyOf(store: SessionStore): PastTurn[] {
  function* between(from: number, to: number): Generator<PastTurn> {
    for (let number = from; number >= to; number--) {
      const past = store.part("recalled", number);
      if (past) yield past;
    }
  }
  const last = store.lastTurn()?.turn.number ?? 0;
  for (let number = 1; number <= last; number++) {
    const first = store.part("recalled", number);
    if (first) return fitHistory(first, between(last, number + 1));
  }
  return [];
}

export function inputOf(
  { org, spec, kept, spentUsd }: SessionState,
  { turn }: TurnState,
  store: SessionStore,
): TurnInput {
  const prompt = store.part("prompt", turn.number);
  if (!prompt) throw new Error(`The prompt of ${turn.id} is missing.`);
  const budget = Math.min((spec.limits.max_cost_usd ?? Infinity) - spentUsd, prompt.max_cost_usd ?? Infinity);
  const cutOff = turn.resumes === null ? undefined : store.turn(turnNumberOf(turn.resumes));
  const unused = cutOff?.untaken.flatMap((id) => store.request(id) ?? []) ?? [];
  return {
    org,
    turn_id: turn.id,
    number: turn.number,
    spec: prompt.use ? { ...spec, price: undefined, ...prompt.use } : spec,
    prompt: prompt.text,
    start: prompt.start ?? null,
    ...(prompt.setting && { setting: prompt.setting }),
    ...(prompt.asks_approval && { asks_approval: true }),
    history: prompt.forget ? [] : historyOf(store),
    kept,
    max_cost_usd: budget === Infinity ? null : budget,
    answered: unused.map((request) => ({ ...answerOf(request), call: request.call })),
  };
}
