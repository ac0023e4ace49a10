import { and, eq, gt, lte } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { ACCOUNT_LIMITS } from "../../../core/accounts/limits.ts";
import { digestOf } from "../../../core/encoding/digest.ts";
import { Problem } from "../../../core/problems.ts";
import type { Env } from "../../platform/env.ts";
import { newLinkToken } from "./link-tokens.ts";
import { addressLinks } from "./tables.ts";

export type AddressLink = typeof addressLinks.$inferSelect;
type Purpose = AddressLink["purpose"];

const LIFE_MS = { password: ACCOUNT_LIMITS.passwordLinkMs, verify: ACCOUNT_LIMITS.verificationLinkMs };

/** Earlier links stay good, or a stranger who kept asking could spoil each one before its owner used it. */
export async function makeLink(env: Env, origin: string, link: Omit<AddressLink, "hash" | "expiresAt">) {
  const [db, token, now] = [drizzle(env.DB), newLinkToken(), Date.now()];
  const expiresAt = now + LIFE_MS[link.purpose];
  await db.batch([
    db.delete(addressLinks).where(lte(addressLinks.expiresAt, now)),
    db.insert(addressLinks).values({ ...link, hash: await digestOf(token), expiresAt }),
  ]);
  return { url: `${origin}/${link.purpose}/${token}`, expiresAt };
}

const gone = () => new Problem("gone", "This link is used up, too old or not whole. Ask for a new one.");

/** Looking uses nothing up, since mail scanners open every link. */
export async function findLink(env: Env, purpose: Purpose, token: string): Promise<AddressLink> {
  const isIt = and(eq(addressLinks.hash, await digestOf(token)), eq(addressLinks.purpose, purpose));
  const link = await drizzle(env.DB)
    .select()
    .from(addressLinks)
    .where(and(isIt, gt(addressLinks.expiresAt, Date.now())))
    .get();
  if (!link) throw gone();
  return link;
}

/** Uses it up, with every other link for the same thing. Of requests that race, one gets through. */
export async function spendLink(env: Env, { hash, email, purpose }: AddressLink): Promise<void> {
  const spent = await drizzle(env.DB)
    .delete(addressLinks)
    .where(and(eq(addressLinks.email, email), eq(addressLinks.purpose, purpose)))
    .returning({ hash: addressLinks.hash });
  if (!spent.some((each) => each.hash === hash)) throw gone();
}
