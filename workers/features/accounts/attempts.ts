import { ACCOUNT_LIMITS, MINUTE_MS } from "../../../core/accounts/limits.ts";
import { digestOf } from "../../../core/encoding/digest.ts";
import { Problem } from "../../../core/problems.ts";
import type { Env } from "../../platform/env.ts";

/** One subscriber holds a whole /64 of IPv6 addresses. */
async function networkOf(request: Request): Promise<string> {
  const address = request.headers.get("cf-connecting-ip") ?? "";
  if (!address.includes(":")) return address;
  const { default: ip } = await import("ipaddr.js");
  if (!ip.isValid(address)) return address;
  return ip.process(address).toByteArray().slice(0, 8).join(".");
}

/**
 * Counts one attempt to sign in or up. An address has a low limit from one network and a high one from all, so that
 * one stranger cannot lock its owner out.
 */
export async function countAttempt(env: Env, request: Request, email?: string): Promise<void> {
  const network = await networkOf(request);
  const limits = new Map([[`network ${network}`, 100]]);
  if (email !== undefined) limits.set(`both ${network} ${email}`, 10).set(`email ${email}`, 100);
  await count(env, "sign-in", limits, 15 * MINUTE_MS);
}

/** Counts one request for mail, whether or not any is sent, so that the limit says nothing about the address. */
export async function countMail(env: Env, request: Request, email: string): Promise<void> {
  const limits = new Map([
    [`network ${await networkOf(request)}`, ACCOUNT_LIMITS.hourlyMailsPerNetwork],
    [`email ${email}`, ACCOUNT_LIMITS.hourlyMailsPerAddress],
  ]);
  await count(env, "mail", limits, 60 * MINUTE_MS);
}

const COUNTED = { "sign-in": "attempts to sign in", mail: "requests for mail" };

async function count(env: Env, kind: keyof typeof COUNTED, limits: Map<string, number>, perMs: number): Promise<void> {
  for (const [name, amount] of limits) {
    const grant = await env.LIMITERS.getByName(`${kind}/${await digestOf(name)}`).take({ amount, perMs }, 1);
    if (!("waitMs" in grant)) continue;
    const seconds = Math.ceil(grant.waitMs / 1000);
    throw new Problem("rate_limited", `Too many ${COUNTED[kind]}. Try again in ${seconds} s.`, undefined, seconds);
  }
}
