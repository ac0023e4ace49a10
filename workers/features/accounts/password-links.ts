// One kind of link lets its holder choose the password for an address: a new account's, or one that was forgotten.
import type { Account, AskForLink, NewLink, PasswordLinkPreview, SetPassword } from "../../../core/accounts/account.ts";
import type { Actor } from "../../../core/accounts/actor.ts";
import { timeOf } from "../../../core/accounts/org.ts";
import { Problem } from "../../../core/problems.ts";
import { publicOrigin, requireSameOrigin } from "../../platform/access/origin.ts";
import type { Env } from "../../platform/env.ts";
import { findLink, makeLink, spendLink } from "./address-links.ts";
import { countMail } from "./attempts.ts";
import { LETTERS } from "./letters.ts";
import { mailerOf } from "./mail.ts";
import { replacePassword } from "./passwords.ts";
import { signInMethods } from "./settings.ts";
import { accountOf } from "./sign-in.ts";
import { auditUser, createUser, findUser, signUpClosed } from "./users.ts";
import { attempt, mailAfterReply, startSession, type Visit } from "./visit.ts";

const OPERATOR: Actor = { type: "key", id: "operator", name: "The server's operator", user_id: null };

type Write = typeof LETTERS.reset;

/** Its answer is the same whether or not the address has an account. */
async function mailLink(
  c: Visit,
  { email, next }: AskForLink,
  letters: { known: Write; unknown?: Write },
): Promise<void> {
  const { env, req } = c;
  requireSameOrigin(env, req.raw);
  const send = mailerOf(env);
  await countMail(env, req.raw, email);
  mailAfterReply(c, async () => {
    const write = (await findUser(env, email)) ? letters.known : letters.unknown;
    if (!write) return;
    const { url } = await makeLink(env, publicOrigin(env, req.raw), {
      purpose: "password",
      email,
      next,
      isMailed: true,
    });
    await send(email, write(url));
  });
}

export function mailResetLink(c: Visit, request: AskForLink): Promise<void> {
  return mailLink(c, request, { known: LETTERS.reset });
}

export async function mailSignUpLink(c: Visit, request: AskForLink): Promise<void> {
  const { sign_up, sign_up_by_mail } = signInMethods(c.env);
  if (sign_up === "closed") throw signUpClosed();
  if (!sign_up_by_mail) throw new Problem("not_found", "This server sends no mail. Sign up with a password.");
  await mailLink(c, request, { known: LETTERS.hasAccount, unknown: LETTERS.signUp });
}

/** For the operator to hand on. */
export async function createResetLink(c: Visit, email: string): Promise<NewLink> {
  const user = await findUser(c.env, email);
  if (!user) throw new Problem("not_found", `No account has the address ${email}.`, ["email"]);
  const link = { purpose: "password", email, next: "/app", isMailed: false } as const;
  const { url, expiresAt } = await makeLink(c.env, publicOrigin(c.env, c.req.raw), link);
  await auditUser(c.env, user, { action: "createResetLink", actor: OPERATOR, requestId: c.var.requestId });
  return { url, expires_at: timeOf(expiresAt) };
}

export async function previewPasswordLink(env: Env, token: string): Promise<PasswordLinkPreview> {
  const { email, next } = await findLink(env, "password", token);
  return { email, next, has_account: (await findUser(env, email)) !== undefined };
}

/** Signs this browser in. Attempts for the address are not counted: whoever forgot a password has used those up. */
export async function setPassword(c: Visit, { token, password, name }: SetPassword): Promise<Account> {
  const context = await (await attempt(c)).$context;
  const link = await findLink(c.env, "password", token);
  const known = await findUser(c.env, link.email);
  if (!known && signInMethods(c.env).sign_up === "closed") throw signUpClosed();
  const hash = await context.password.hash(password);
  await spendLink(c.env, link);
  const user = known ?? (await createUser(c.env, { email: link.email, name, hash, isVerified: link.isMailed }));
  await (known ? replacePassword(c, known, hash, link.isMailed ? "mail" : "operator") : startSession(c, user));
  return accountOf(c.env, user);
}
