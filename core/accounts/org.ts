import { z } from "zod";
import { closedObject } from "../encoding/shapes.ts";
import { PoolName } from "../jobs/protocol.ts";
import { Email, Label, Slug } from "./account.ts";
import { Actor } from "./actor.ts";
import { ACCOUNT_LIMITS } from "./limits.ts";
import { Quotas } from "./quotas.ts";
import { Role, Scope } from "./roles.ts";

const Time = z.iso.datetime();
const Days = z.int().min(1).max(3650);

export function timeOf<Ms extends number | null>(ms: Ms): Ms extends number ? string : null;
export function timeOf(ms: number | null): string | null {
  return ms === null ? null : new Date(ms).toISOString();
}

export const CreateOrg = closedObject({ slug: Slug.describe("Names the org in URLs."), name: Label.optional() });
export type CreateOrg = z.infer<typeof CreateOrg>;

export const UpdateOrg = closedObject({
  name: Label.optional(),
  retention_days: Days.nullable().optional().describe("Artifacts older than this are deleted. Null keeps them."),
});
export type UpdateOrg = z.infer<typeof UpdateOrg>;

export const OrgDetails = z
  .object({
    id: z.string(),
    slug: z.string(),
    name: z.string(),
    retention_days: z.int().nullable().describe("In force: the org's own, or the deployment's if that is shorter."),
    quotas: Quotas.nullable().describe("Null on a local server, which has none."),
    usage: z.object({
      active_evaluations: z.int(),
      trials_today: z.int(),
      active_sessions: z
        .int()
        .describe("Those with a turn under way, and open ones in their first hour. Not a loop's."),
      active_loops: z.int(),
      active_environments: z.int(),
    }),
  })
  .meta({ id: "Org" });
export type OrgDetails = z.infer<typeof OrgDetails>;

export const Identity = z.object({
  actor: Actor,
  org: z.object({ id: z.string(), slug: z.string(), name: z.string() }),
  role: Role.nullable().describe("Of the user, or of the key's maker."),
  scopes: z.array(Scope).describe("What the caller may do now."),
  expires_at: Time.nullable(),
});
export type Identity = z.infer<typeof Identity>;

export const CreateKey = closedObject({
  name: Label.describe("What the key is for."),
  scopes: z.array(Scope).min(1).max(20).optional().describe("By default read and write, as far as you have them."),
  pool: PoolName.optional().describe("Makes it a runner token, which can only lease from this pool."),
  expires_in_days: Days.nullable().default(ACCOUNT_LIMITS.keyDays).describe("Null for never."),
});
export type CreateKey = z.infer<typeof CreateKey>;

export const ApiKey = z
  .object({
    id: z.string(),
    name: z.string(),
    hint: z.string().nullable().describe("Its last four characters."),
    scopes: z.array(Scope).describe("As granted. Its maker's present role caps them."),
    pool: z.string().nullable(),
    status: z.enum(["active", "expired", "revoked"]),
    user_id: z.string().nullable(),
    created_at: Time,
    expires_at: Time.nullable(),
    used_at: Time.nullable().describe("To within an hour."),
  })
  .meta({ id: "ApiKey" });
export type ApiKey = z.infer<typeof ApiKey>;

export const NewKey = z.object({ ...ApiKey.shape, key: z.string().describe("Shown only this once.") });
export type NewKey = z.infer<typeof NewKey>;

export const Member = z
  .object({ id: z.string().describe("The user's."), name: z.string(), email: z.string(), role: Role, joined_at: Time })
  .meta({ id: "Member" });
export type Member = z.infer<typeof Member>;

export const Invite = closedObject({ email: Email, role: Role.default("member") });
export type Invite = z.infer<typeof Invite>;

export const Invitation = z
  .object({
    id: z.string(),
    email: z.string(),
    role: Role,
    status: z.enum(["open", "accepted", "expired", "revoked"]),
    invited_by: Actor,
    created_at: Time,
    expires_at: Time,
  })
  .meta({ id: "Invitation" });
export type Invitation = z.infer<typeof Invitation>;

export const NewInvitation = z.object({
  ...Invitation.shape,
  url: z.string().describe("Send this to the invited person. Shown only this once."),
});
export type NewInvitation = z.infer<typeof NewInvitation>;

export const AuditFilter = z.object({
  action: z.string().max(100).optional().describe("Only this operation, such as createKey."),
  actor: z.string().max(100).optional().describe("Only this key, or this user and their keys, by id."),
  target: z.string().max(200).optional().describe("Only what was done to this id or name."),
});
export type AuditFilter = z.infer<typeof AuditFilter>;

export const AuditEvent = z
  .object({
    id: z.string(),
    at: Time,
    actor: Actor,
    action: z.string().describe("The route's operationId."),
    target: z.string().nullable(),
    details: z.record(z.string(), z.string()),
    request_id: z.string().nullable(),
  })
  .meta({ id: "AuditEvent" });
export type AuditEvent = z.infer<typeof AuditEvent>;
