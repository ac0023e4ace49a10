import { z } from "zod";
import { Actor } from "../accounts/actor.ts";
import { clip } from "../encoding/text.ts";
import { Setup } from "../environments/setup.ts";
import { Envelope } from "../signing/envelope.ts";
import { Artifact } from "../signing/statements.ts";
import { Usage } from "../trials/record.ts";
import { SessionEvent, TurnStatus } from "./events.ts";
import { Policy, Proposal } from "./proposal.ts";
import { TurnCheck, TurnFailure, Work } from "./record.ts";
import { CommitId, SessionLimits, SessionSpec } from "./spec.ts";

const Time = z.iso.datetime();

export const PermissionRequest = z
  .object({
    id: z.string(),
    session_id: z.string(),
    turn_id: z.string(),
    call: Proposal,
    reason: z.string().describe("Why it needs an answer."),
    status: z.enum(["pending", "approved", "denied", "withdrawn"]),
    created_at: Time,
    decided_at: Time.nullable(),
    decided_by: Actor.nullable(),
    note: z.string().nullable(),
  })
  .meta({ id: "PermissionRequest" });
export type PermissionRequest = z.infer<typeof PermissionRequest>;

export const Turn = z
  .object({
    id: z.string().describe("It proves that the prompt was accepted, and no more."),
    session_id: z.string(),
    number: z.int(),
    title: z.string().describe("The prompt's first line. The transcript has all of it."),
    status: TurnStatus,
    resumes: z.string().nullable().describe("The interrupted turn whose permission request was then answered."),
    created_at: Time,
    started_at: Time.nullable(),
    ended_at: Time.nullable(),
    duration_ms: z.int().nullable(),
    waited_ms: z.int().nullable(),
    usage: Usage,
    failure: TurnFailure.nullable(),
    verdict: TurnCheck.shape.verdict.nullable().describe("Of the check on the branch. Null if none was made."),
    head: CommitId.nullable(),
    changed_files: z.int().nullable(),
  })
  .meta({ id: "Turn" });
export type Turn = z.infer<typeof Turn>;

export const TurnResult = Turn.extend({
  work: Work.nullable(),
  check: TurnCheck.nullable(),
  setup: Setup.optional().describe("So far, once the turn has reached it. Like the transcript, it is not signed."),
  artifacts: z.array(Artifact).describe("Each is a blob."),
  result: Envelope.nullable().describe("Signed by the runner. Null until the turn ends, or if no runner finished it."),
  countersignature: Envelope.nullable(),
}).meta({ id: "TurnResult" });
export type TurnResult = z.infer<typeof TurnResult>;

export const SessionStatus = z.enum(["idle", "queued", "running", "waiting", "closed"]);
export type SessionStatus = z.infer<typeof SessionStatus>;

export const SessionSummary = z
  .object({
    ...SessionSpec.pick({ id: true, worktree_id: true, model_id: true }).shape,
    status: SessionStatus.describe("`waiting`: for an answer to a permission request."),
    title: z.string(),
    assignment_id: z.string().nullable(),
    ticket_url: z.string().nullable(),
    agent: SessionSpec.shape.agent.omit({ instructions: true }),
    brain: z.string(),
    repository_id: z.string(),
    pool: z.string(),
    branch: z.string(),
    base: CommitId.nullable(),
    head: CommitId.nullable(),
    verdict: Turn.shape.verdict,
    turns: z.int(),
    last_turn: Turn.nullable(),
    usage: Usage,
    duration_ms: z.int(),
    created_at: Time,
    updated_at: Time,
  })
  .meta({ id: "SessionSummary" });
export type SessionSummary = z.infer<typeof SessionSummary>;

export const Session = SessionSummary.extend({
  owner: SessionSpec.shape.owner.optional(),
  policy: Policy,
  limits: SessionLimits,
  bundle: Artifact.nullable().describe("The branch's commits after `base`, as a git bundle."),
  patch: Artifact.nullable().describe("From `base` to `head`."),
  pending_requests: z.array(PermissionRequest),
}).meta({ id: "Session" });
export type Session = z.infer<typeof Session>;

export const LocatedSession = Session.extend({ session_url: z.string() }).meta({ id: "LocatedSession" });
export type LocatedSession = z.infer<typeof LocatedSession>;

export const Transcript = z.object({
  items: z.array(SessionEvent),
  next_cursor: z.string().nullable().describe("Null if there is no more yet."),
  cursor: z.string().describe("Where to read on from, now or later."),
  status: SessionStatus,
});
export type Transcript = z.infer<typeof Transcript>;

export function turnNumberOf(turnId: string): number {
  return Number(turnId.slice(turnId.lastIndexOf(".") + 1));
}

export function hasEnded(status: TurnStatus): boolean {
  return status !== "queued" && status !== "running";
}

export const FAILED_STATUSES: TurnStatus[] = ["failed", "interrupted"];

/** Its last turn broke off, so its work may be half done, whatever its check says. */
export function hasFailed({ last_turn }: Pick<SessionSummary, "last_turn">): boolean {
  return FAILED_STATUSES.some((status) => status === last_turn?.status);
}

/** For people. To a program, a session that takes a prompt is `idle`, however its last turn ended. */
export function standingOf(session: Pick<SessionSummary, "status" | "last_turn">): string {
  return session.status === "idle" && session.last_turn && hasFailed(session)
    ? session.last_turn.status
    : session.status;
}

export function titleOf(prompt: string): string {
  return clip(/\S.*/.exec(prompt)?.[0].trim() ?? "", 200);
}
