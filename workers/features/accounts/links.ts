import { eq, lte } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { ACCOUNT_LIMITS } from "../../../core/accounts/limits.ts";
import { digestOf } from "../../../core/encoding/digest.ts";
import { Problem } from "../../../core/problems.ts";
import type { Caller } from "../../platform/access/authenticate.ts";
import { members } from "../../platform/tables.ts";
import { newLinkToken } from "./link-tokens.ts";
import { LOCAL_OWNER_PREFIX } from "./orgs.ts";
import { signInLinks, users } from "./tables.ts";
import { noteViewer } from "./viewers.ts";
import { startSession, type Visit } from "./visit.ts";

/** A link that signs one browser in as the owner of a local home's org, and takes it to the path `next`. */
export async function createSignInLink({ org, role }: Caller, origin: string, next: string): Promise<{ url: string }> {
  if (org.env.LOCAL !== "true" || (role !== null && role !== "owner")) {
    throw new Problem("forbidden", "Only a local server makes sign-in links, and only for its owner. Sign in instead.");
  }
  const [token, now, userId] = [newLinkToken(), Date.now(), `${LOCAL_OWNER_PREFIX}${org.id}`];
  const owner = { id: userId, name: "Local owner", email: `${org.id}@local.invalid`, emailVerified: false };
  await org.db.batch([
    org.db
      .insert(users)
      .values({ ...owner, createdAt: new Date(now), updatedAt: new Date(now) })
      .onConflictDoNothing(),
    org.db.insert(members).values({ orgId: org.id, userId, role: "owner", createdAt: now }).onConflictDoNothing(),
    org.db.delete(signInLinks).where(lte(signInLinks.expiresAt, now)),
    org.db
      .insert(signInLinks)
      .values({ hash: await digestOf(token), userId, next, expiresAt: now + ACCOUNT_LIMITS.signInLinkMs }),
  ]);
  noteViewer(org, ACCOUNT_LIMITS.signInLinkMs);
  return { url: `${origin}/auth/link/${token}` };
}

/** Gives the path to go to. */
export async function useSignInLink(c: Visit, token: string): Promise<string> {
  const [link] = await drizzle(c.env.DB)
    .delete(signInLinks)
    .where(eq(signInLinks.hash, await digestOf(token)))
    .returning();
  if (!link || link.expiresAt <= Date.now())
    throw new Problem("gone", "This link is used up or too old. Make a new one.");
  await startSession(c, { id: link.userId });
  return link.next;
}
