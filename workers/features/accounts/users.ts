import { and, eq, not, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { Label, type User } from "../../../core/accounts/account.ts";
import { type Actor, actorOf } from "../../../core/accounts/actor.ts";
import { newId } from "../../../core/ids.ts";
import { Problem } from "../../../core/problems.ts";
import { audit, type Deed } from "../../platform/access/audit.ts";
import type { Env } from "../../platform/env.ts";
import { Org } from "../../platform/org.ts";
import { LOCAL_OWNER_PREFIX, orgsOf } from "./orgs.ts";
import { userAccounts, users } from "./tables.ts";

/** Never the user that stands for a local home's key, which must get no password. */
export function findUser(env: Env, email: string) {
  const isLocalOwner = sql`instr(${users.id}, ${LOCAL_OWNER_PREFIX}) = 1`;
  return drizzle(env.DB)
    .select()
    .from(users)
    .where(and(eq(users.email, email), not(isLocalOwner)))
    .get();
}

export async function isVerified(env: Env, userId: string): Promise<boolean> {
  return (await drizzle(env.DB).$count(users, and(eq(users.id, userId), eq(users.emailVerified, true)))) > 0;
}

export const nameOf = (name: string | undefined, email: string) =>
  Label.safeParse(name).data ?? email.split("@")[0] ?? email;

export const signUpClosed = () =>
  new Problem("forbidden", "Sign-up is closed on this server. Ask an org's admin for an invitation.");

/** As better-auth stores a password. An insert of this fails unless the user is there. */
export function credentialOf(userId: string, hash: string): typeof userAccounts.$inferInsert {
  const now = new Date();
  const id = newId("account", now.getTime());
  return { id, userId, providerId: "credential", accountId: userId, password: hash, createdAt: now, updatedAt: now };
}

interface Newcomer {
  email: string;
  name: string | undefined;
  /** Of the password. */
  hash: string;
  isVerified?: boolean;
  /** It is admitted only as the server's first account. */
  mustBeFirst?: boolean;
}

/** In one transaction. better-auth would check and then write, and any number of sign-ups fit between the two. */
export async function createUser(
  env: Env,
  { email, hash, isVerified = false, mustBeFirst, ...given }: Newcomer,
): Promise<User> {
  const [db, now] = [drizzle(env.DB), Date.now()];
  const [id, name] = [newId("usr", now), nameOf(given.name, email)];
  const isAdmitted = mustBeFirst ? sql`not exists (select 1 from ${users})` : sql`true`;
  try {
    await db.batch([
      db
        .insert(users)
        .select(sql`select ${id}, ${now}, ${now}, ${name}, ${email}, ${Number(isVerified)}, null where ${isAdmitted}`),
      db.insert(userAccounts).values(credentialOf(id, hash)),
    ]);
  } catch (error) {
    const { message } = error instanceof Error ? error : { message: "" };
    if (message.includes("FOREIGN KEY constraint failed")) throw signUpClosed();
    if (!message.includes("UNIQUE constraint failed: users.email")) throw error;
    throw new Problem("conflict", "This address has an account already. Sign in.", ["email"]);
  }
  return { id, name, email };
}

type UserDeed = Omit<Deed, "target" | "details"> & { actor?: Actor; detailsIn?: (orgId: string) => Deed["details"] };

/** An account is in no one org, so what happens to it goes in the log of each that it opens. */
export async function auditUser(
  env: Env,
  user: User,
  { actor = actorOf(user), detailsIn, ...deed }: UserDeed,
): Promise<void> {
  for (const { id } of await orgsOf(env, user.id)) {
    await audit(
      { org: new Org(env, id), actor },
      { ...deed, target: user.id, details: { email: user.email, ...detailsIn?.(id) } },
    );
  }
}
