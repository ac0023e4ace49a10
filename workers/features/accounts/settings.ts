import { drizzle } from "drizzle-orm/d1";
import type { SignInMethods } from "../../../core/accounts/account.ts";
import type { Env } from "../../platform/env.ts";
import { hasMail } from "./mail.ts";
import { users } from "./tables.ts";

/** A local home has no use for other users. */
const signUpOf = (env: Env) => env.SIGN_UP?.trim().toLowerCase() || (env.LOCAL === "true" ? "closed" : "open");

/** Any word but "open" closes sign-up, so that a typo fails closed. */
export function signInMethods(env: Env): SignInMethods {
  const isOpen = signUpOf(env) === "open";
  return {
    sign_up: isOpen ? "open" : "closed",
    github: Boolean(env.GITHUB_CLIENT_ID && env.GITHUB_CLIENT_SECRET),
    mail: hasMail(env),
    sign_up_by_mail: isOpen && hasMail(env),
  };
}

/** Whether a password's account can be made with no invitation. "first" lets the operator in, and nobody after. */
export async function isSignUpOpen(env: Env): Promise<boolean> {
  if (signUpOf(env) !== "first") return signUpOf(env) === "open";
  return (await drizzle(env.DB).select({ id: users.id }).from(users).limit(1)).length === 0;
}
