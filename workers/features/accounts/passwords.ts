import { and, eq, isNull, ne, or, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import type { ChangePassword, User } from "../../../core/accounts/account.ts";
import { LOGIN_KEY, loginKeyPrefix } from "../../../core/accounts/login-keys.ts";
import { Problem } from "../../../core/problems.ts";
import { requireUser } from "../../platform/access/member.ts";
import { publicOrigin } from "../../platform/access/origin.ts";
import { apiKeys } from "../../platform/tables.ts";
import { LETTERS } from "./letters.ts";
import { hasMail, mailerOf } from "./mail.ts";
import { addressLinks, userAccounts, userSessions, users } from "./tables.ts";
import { auditUser, credentialOf, isVerified } from "./users.ts";
import { attempt, mailAfterReply, startSession, type Visit } from "./visit.ts";

const isLoginKey = ({ id, email }: User) =>
  and(
    eq(apiKeys.userId, id),
    isNull(apiKeys.pool),
    or(eq(apiKeys.name, LOGIN_KEY), sql`instr(lower(${apiKeys.name}), ${loginKeyPrefix(email)}) = 1`),
  );

/** How the user showed who they are. Only a mailed link shows that the address is theirs. */
type Proof = "password" | "mail" | "operator";

/** Ends, in the same transaction, all that the old password let in. This browser gets a new session. */
export async function replacePassword(c: Visit, user: User, hash: string, proof: Proof): Promise<void> {
  const db = drizzle(c.env.DB);
  const wasVerified = await isVerified(c.env, user.id);
  // Whoever made the account never showed that the address was theirs, so their GitHub account loses its way in.
  const claims = [
    db.delete(userAccounts).where(and(eq(userAccounts.userId, user.id), ne(userAccounts.providerId, "credential"))),
    db.update(users).set({ emailVerified: true }).where(eq(users.id, user.id)),
  ];
  const [revoked] = await db.batch([
    db
      .update(apiKeys)
      .set({ revokedAt: Date.now() })
      .where(and(isLoginKey(user), isNull(apiKeys.revokedAt)))
      .returning({ id: apiKeys.id, orgId: apiKeys.orgId }),
    db
      .insert(userAccounts)
      .values(credentialOf(user.id, hash))
      .onConflictDoUpdate({
        target: [userAccounts.providerId, userAccounts.accountId],
        set: { password: hash, updatedAt: new Date() },
      }),
    db.delete(userSessions).where(eq(userSessions.userId, user.id)),
    db.delete(addressLinks).where(and(eq(addressLinks.email, user.email), eq(addressLinks.purpose, "password"))),
    ...(proof === "mail" && !wasVerified ? claims : []),
  ]);
  await auditUser(c.env, user, {
    action: proof === "password" ? "changePassword" : "setPassword",
    requestId: c.var.requestId,
    detailsIn: (org) => ({
      proof,
      revoked_keys: revoked.flatMap(({ id, orgId }) => (orgId === org ? id : [])).join(","),
    }),
  });
  if (hasMail(c.env) && (wasVerified || proof === "mail"))
    mailAfterReply(c, async () => mailerOf(c.env)(user.email, LETTERS.changed(publicOrigin(c.env, c.req.raw))));
  await startSession(c, user);
}

export async function changePassword(c: Visit, form: ChangePassword): Promise<void> {
  const user = await requireUser(c.env, c.req.raw);
  const { password, internalAdapter } = await (await attempt(c, user.email)).$context;
  const hash = (await internalAdapter.findCredentialAccount(user.id))?.password;
  if (!hash) throw new Problem("conflict", "This account has no password: it signs in another way.");
  if (!(await password.verify({ hash, password: form.current_password })))
    throw new Problem("forbidden", "current_password: is wrong.", ["current_password"]);
  await replacePassword(c, user, await password.hash(form.password), "password");
}
