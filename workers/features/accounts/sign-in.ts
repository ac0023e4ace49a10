import type { Account, SignIn, SignUp, User } from "../../../core/accounts/account.ts";
import { Problem } from "../../../core/problems.ts";
import { requireSameOrigin } from "../../platform/access/origin.ts";
import type { Env } from "../../platform/env.ts";
import { authFor } from "./auth.ts";
import { acceptInvitation, previewInvitation } from "./invitations.ts";
import { orgsOf } from "./orgs.ts";
import { isSignUpOpen, signInMethods } from "./settings.ts";
import { createUser, isVerified, signUpClosed } from "./users.ts";
import { mailVerification } from "./verification.ts";
import { attempt, keepCookies, mailAfterReply, sentBy, startSession, type Visit } from "./visit.ts";

export async function accountOf(env: Env, { id, name, email }: User): Promise<Account> {
  const [orgs, email_verified] = await Promise.all([orgsOf(env, id), isVerified(env, id)]);
  return { user: { id, name, email }, orgs, email_verified };
}

export async function signUp(c: Visit, { email, password, name, invitation }: SignUp): Promise<Account> {
  const { sign_up, mail, sign_up_by_mail } = signInMethods(c.env);
  if (sign_up_by_mail) {
    const detail =
      "On this server an account starts with a mailed link. Ask for one on its page /sign-up, or with POST /api/v1/auth/sign-up-mail.";
    throw new Problem("forbidden", detail);
  }
  const context = await (await attempt(c, email)).$context;
  if (invitation !== undefined) await previewInvitation(c.env, invitation, email);
  else if (!(await isSignUpOpen(c.env))) throw signUpClosed();
  const mustBeFirst = invitation === undefined && sign_up === "closed";
  const user = await createUser(c.env, { email, name, hash: await context.password.hash(password), mustBeFirst });
  await startSession(c, user);
  if (invitation !== undefined) await acceptInvitation(c.env, user, invitation);
  if (mail) mailAfterReply(c, () => mailVerification(c, user, "/app"));
  return accountOf(c.env, user);
}

export async function signIn(c: Visit, body: SignIn): Promise<Account> {
  const { api } = await attempt(c, body.email);
  const answer = await api.signInEmail({ body, ...sentBy(c) }).catch((error: unknown) => {
    const isWrong = (error as { body?: { code?: string } } | null)?.body?.code === "INVALID_EMAIL_OR_PASSWORD";
    throw isWrong ? new Problem("unauthorized", "The email address or the password is wrong.") : error;
  });
  return accountOf(c.env, keepCookies(c, answer).user);
}

export async function signOut(c: Visit): Promise<void> {
  requireSameOrigin(c.env, c.req.raw);
  const { api } = await authFor(c.env, c.req.raw);
  keepCookies(c, await api.signOut(sentBy(c)));
}

/** Gives the page at GitHub to send the browser to. It comes back signed in, to the path `next`. */
export async function startGitHub(c: Visit, next: string): Promise<string> {
  if (!signInMethods(c.env).github) {
    const detail = "This server has no GitHub sign-in. Its operator can set GITHUB_CLIENT_ID and _SECRET.";
    throw new Problem("not_found", detail);
  }
  const { api } = await attempt(c);
  const body = { provider: "github", callbackURL: next, disableRedirect: true };
  return keepCookies(c, await api.signInSocial({ body, ...sentBy(c) })).url ?? "";
}

/** For the `error` with which a sign-in through GitHub, or by a link, comes back. */
export function explainFailure(error: string | undefined): string {
  if (error === "sign_up_closed")
    return "Sign-up is closed on this server. Ask for an invitation to your GitHub address.";
  if (error === "link_used") return "That link is used up or too old. `assay view` makes a new one.";
  if (error === "account_not_linked")
    return "If this address has an account with a password, sign in with that. GitHub can stand in only for an address that is verified both here and there.";
  return "The sign-in through GitHub did not finish. Start it again.";
}
