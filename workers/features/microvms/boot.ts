import type { BootClaim, BootLease } from "../../../core/jobs/protocol.ts";
import { Problem } from "../../../core/problems.ts";
import { tokensFor } from "../../platform/access/tokens.ts";
import type { Env } from "../../platform/env.ts";
import { Org } from "../../platform/org.ts";
import type { Grant } from "../../platform/queue/ledger.ts";
import { queueOf } from "../../platform/queue/object.ts";
import { toLeases } from "../runners/leases.ts";

/** An attempt that waits for its microVM. */
export interface Boot {
  org: string;
  pool: string;
  grant: Grant;
}

/** `hosts` are those that its runner grants. */
export type BootClaims = Boot & { hosts: string[] };

export const bootTokens = tokensFor<BootClaims>("boot.", "boot tokens");

/** Trades a boot token for its attempt's lease. It works for one key only. */
export async function claimBoot(env: Env, boot: BootClaims, claim: BootClaim): Promise<BootLease> {
  const { pool, grant, hosts } = boot;
  const org = new Org(env, boot.org);
  const isFirst = await queueOf(org, pool).claim(grant, claim);
  const [lease] = isFirst ? await toLeases(org, [{ ...grant, public_key: claim.public_key }], { pool }) : [];
  if (!lease) throw new Problem("stale_attempt", "This boot token was used already, or its attempt has ended.");
  return { lease, pool, hosts };
}
