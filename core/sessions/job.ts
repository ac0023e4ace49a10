import { z } from "zod";
import { closedObject } from "../encoding/shapes.ts";
import { Setup } from "../environments/setup.ts";
import { Artifact } from "../signing/statements.ts";
import { Usage } from "../trials/record.ts";
import { PastTurn, RunnerEvent } from "./events.ts";
import { SESSION_LIMITS } from "./limits.ts";
import { Proposal } from "./proposal.ts";
import { Approval } from "./record.ts";
import { CommitId, SessionSpec, TurnSetting, TurnStart } from "./spec.ts";

/** The worktree as the last finished turn left it. Any runner can carry on from this. */
export const KeptWork = z.object({
  base: CommitId,
  head: CommitId,
  artifacts: z.array(Artifact),
  approvals: z.array(Approval),
  /** Paths that were changed although that had been denied. */
  defied: z.array(z.string()),
});
export type KeptWork = z.infer<typeof KeptWork>;

export const Answer = z.object({ request_id: z.string(), allowed: z.boolean(), by: z.string(), note: z.string() });
export type Answer = z.infer<typeof Answer>;

/** The input of a `turn` job. */
export const TurnInput = z.object({
  org: z.string(),
  turn_id: z.string(),
  number: z.int(),
  spec: SessionSpec,
  prompt: z.string(),
  start: TurnStart.nullable(),
  setting: TurnSetting.optional(),
  /** No agent runs. The turn asks about the changes that wait for an approval, and checks the branch again. */
  asks_approval: z.boolean().optional(),
  history: z.array(PastTurn),
  kept: KeptWork.nullable(),
  /** What is left of the session's budget. */
  max_cost_usd: z.number().nullable(),
  /** Given after the turn that asked was interrupted. Each is good once, for the same call. */
  answered: z.array(Answer.extend({ call: Proposal })),
});
export type TurnInput = z.infer<typeof TurnInput>;

/** From an attempt to its Session. Events are numbered from 0, so that sending them again adds nothing. */
export const TurnUpdate = closedObject({
  first: z.int().min(0).default(0),
  events: z
    .array(z.object({ late: z.boolean(), body: RunnerEvent }))
    .max(SESSION_LIMITS.eventsAtOnce)
    .default([]),
  usage: Usage.optional().describe("So far."),
  setup: Setup.optional().describe("So far."),
  taken: z.string().max(100).optional().describe("The request whose answer it is about to act on."),
  seen: z.int().optional().describe("Wait until the orders are past this `version`."),
});
export type TurnUpdate = z.infer<typeof TurnUpdate>;

export const TurnOrders = z.object({
  version: z.int(),
  state: z.enum(["run", "cancel", "over"]).describe("`over`: the turn has ended, or is another attempt's."),
  answers: z.array(Answer),
});
export type TurnOrders = z.infer<typeof TurnOrders>;
