import { and, eq, gt, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import type { InvitationPreview, Membership, User } from "../../../core/accounts/account.ts";
import { actorOf } from "../../../core/accounts/actor.ts";
import { ACCOUNT_LIMITS, DAY_MS } from "../../../core/accounts/limits.ts";
import { type Invitation, type Invite, type NewInvitation, timeOf } from "../../../core/accounts/org.ts";
import { digestOf } from "../../../core/encoding/digest.ts";
import { newId } from "../../../core/ids.ts";
import type { Page, PageQuery } from "../../../core/pages.ts";
import { Problem } from "../../../core/problems.ts";
import { audit } from "../../platform/access/audit.ts";
import { type Caller, requireGrant } from "../../platform/access/authenticate.ts";
import type { Env } from "../../platform/env.ts";
import { Org } from "../../platform/org.ts";
import { members, orgs } from "../../platform/tables.ts";
import { newLinkToken } from "./link-tokens.ts";
import { signInMethods } from "./settings.ts";
import { invitations, users } from "./tables.ts";
import { findUser, isVerified } from "./users.ts";

const isOpen = () => and(eq(invitations.status, "open"), gt(invitations.expiresAt, Date.now()));

function toInvitation(row: typeof invitations.$inferSelect): Invitation {
  const { id, email, role, invitedBy: invited_by } = row;
  const status = row.status === "open" && row.expiresAt <= Date.now() ? "expired" : row.status;
  return { id, email, role, status, invited_by, created_at: timeOf(row.createdAt), expires_at: timeOf(row.expiresAt) };
}

/** Replaces an open invitation to the same address. */
export async function invite(caller: Caller, origin: string, { email, role }: Invite): Promise<NewInvitation> {
  const { org, actor } = caller;
  requireGrant(caller, role);
  const hasAddress = sql`${members.userId} = (select id from ${users} where email = ${email})`;
  if ((await org.count(members, hasAddress)) > 0) {
    throw new Problem("conflict", `${email} is a member already. Change their role instead.`, ["email"]);
  }
  if ((await org.count(invitations, isOpen())) >= ACCOUNT_LIMITS.openInvitations) {
    throw new Problem("conflict", `An org has at most ${ACCOUNT_LIMITS.openInvitations} open invitations. Revoke one.`);
  }
  const [token, now] = [newLinkToken(), Date.now()];
  const row = {
    id: newId("inv", now),
    orgId: org.id,
    hash: await digestOf(token),
    email,
    role,
    status: "open" as const,
    invitedBy: actor,
    createdAt: now,
    expiresAt: now + ACCOUNT_LIMITS.invitationDays * DAY_MS,
  };
  await org.db.batch([
    org.update(invitations, { status: "revoked" }, isOpen(), eq(invitations.email, email)),
    org.db.insert(invitations).values(row),
  ]);
  return { ...toInvitation(row), url: `${origin}/invite/${token}` };
}

/** Newest first. */
export function listInvitations(org: Org, query: PageQuery): Promise<Page<Invitation>> {
  return org.page(invitations, query, { by: "id", newestFirst: true, toItem: toInvitation });
}

export async function revokeInvitation(org: Org, id: string): Promise<Invitation> {
  const [row] = await org
    .update(
      invitations,
      { status: sql`iif(${invitations.status} = 'open', 'revoked', ${invitations.status})` },
      eq(invitations.id, id),
    )
    .returning();
  if (!row) throw new Problem("not_found", `There is no invitation ${id}. \`assay org invitations list\` lists them.`);
  if (row.status === "accepted") throw new Problem("conflict", `${row.email} has accepted. Remove the member instead.`);
  return toInvitation(row);
}

export async function isInvited(env: Env, email: string): Promise<boolean> {
  return (await drizzle(env.DB).$count(invitations, and(isOpen(), eq(invitations.email, email)))) > 0;
}

/** The link is what finds the org. Given an `email`, the invitation must be to that address. */
async function findOpen(env: Env, token: string, email?: string) {
  const found = await drizzle(env.DB)
    .select({ row: invitations, slug: orgs.slug, name: orgs.name })
    .from(invitations)
    .innerJoin(orgs, eq(orgs.id, invitations.orgId))
    .where(eq(invitations.hash, await digestOf(token)))
    .get();
  if (!found) throw new Problem("not_found", "There is no such invitation. Check that the link is whole.");
  const { status } = toInvitation(found.row);
  if (status !== "open") throw new Problem("gone", `This invitation is ${status}. Ask for a new one if you need it.`);
  if (email !== undefined && email !== found.row.email) {
    throw new Problem("forbidden", `This invitation is for ${found.row.email}, and not for ${email}.`, ["email"]);
  }
  return found;
}

export async function previewInvitation(env: Env, token: string, email?: string): Promise<InvitationPreview> {
  const { row, ...org } = await findOpen(env, token, email);
  const has_account = signInMethods(env).sign_up_by_mail || (await findUser(env, row.email)) !== undefined;
  return { org, email: row.email, role: row.role, has_account };
}

/** Where anyone may sign up, a stranger may have made the account. Elsewhere someone vouched for each. */
export async function mustVerifyToJoin(env: Env, user: User): Promise<boolean> {
  return signInMethods(env).sign_up_by_mail && !(await isVerified(env, user.id));
}

export async function acceptInvitation(env: Env, user: User, token: string): Promise<Membership> {
  const { row, slug, name } = await findOpen(env, token, user.email);
  if (await mustVerifyToJoin(env, user)) {
    throw new Problem(
      "forbidden",
      `Verify ${user.email} first: on the page /account, or with \`assay account verify\`.`,
    );
  }
  const org = new Org(env, row.orgId);
  const stillOpen = org.owns(invitations, eq(invitations.id, row.id), isOpen());
  const [, accepted] = await org.db.batch([
    org.db
      .insert(members)
      .select(sql`select org_id, ${user.id}, role, ${Date.now()} from ${invitations} where ${stillOpen}`)
      .onConflictDoNothing(),
    org.db.update(invitations).set({ status: "accepted" }).where(stillOpen).returning(),
  ]);
  if (accepted.length === 0) throw new Problem("gone", "This invitation has just been used or revoked.");
  const details = { email: row.email, role: row.role };
  await audit({ org, actor: actorOf(user) }, { action: "acceptInvitation", target: row.id, details });
  return { id: org.id, slug, name, role: row.role };
}
