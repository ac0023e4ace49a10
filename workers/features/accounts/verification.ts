import { eq } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import type { User } from "../../../core/accounts/account.ts";
import { Problem } from "../../../core/problems.ts";
import { publicOrigin } from "../../platform/access/origin.ts";
import type { Env } from "../../platform/env.ts";
import { logError } from "../../platform/log.ts";
import { findLink, makeLink, spendLink } from "./address-links.ts";
import { countMail } from "./attempts.ts";
import { LETTERS } from "./letters.ts";
import { hasMail, mailerOf } from "./mail.ts";
import { users } from "./tables.ts";
import { auditUser, findUser } from "./users.ts";
import type { Visit } from "./visit.ts";

export async function mayVerify(env: Env, { email }: Pick<User, "email">): Promise<boolean> {
  return hasMail(env) && (await findUser(env, email))?.emailVerified === false;
}

/** The user is known, so this waits for the mail server, and says if it refuses. */
export async function mailVerification(c: Visit, { email }: User, next: string): Promise<void> {
  const { env, req } = c;
  const send = mailerOf(env);
  if (!(await mayVerify(env, { email }))) throw new Problem("conflict", `${email} needs no verifying.`);
  await countMail(env, req.raw, email);
  const { url } = await makeLink(env, publicOrigin(env, req.raw), { purpose: "verify", email, next, isMailed: true });
  await send(email, LETTERS.verify(url)).catch((error: unknown) => {
    logError("A mail was not sent.", error, { request_id: c.var.requestId });
    throw new Problem("unavailable", "The mail server did not take the mail. This server's log says why.");
  });
}

/**
 * It takes the account as well as the link. Otherwise the address's owner, by one click on a mail that they never asked
 * for, would vouch for a stranger's account. Gives the path to go to.
 */
export async function verifyAddress(c: Visit, user: User, token: string): Promise<string> {
  const link = await findLink(c.env, "verify", token);
  if (link.email !== user.email)
    throw new Problem("forbidden", `This link is for ${link.email}, and not for ${user.email}.`);
  await spendLink(c.env, link);
  await drizzle(c.env.DB).update(users).set({ emailVerified: true }).where(eq(users.id, user.id));
  await auditUser(c.env, user, { action: "verifyAddress", requestId: c.var.requestId });
  return link.next;
}
