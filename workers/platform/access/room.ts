import { type ActiveQuota, QUOTA_WORDS } from "../../../core/accounts/quotas.ts";
import { Problem } from "../../../core/problems.ts";
import { logError } from "../log.ts";
import type { Org } from "../org.ts";
import { quotasOfOrg } from "./quotas.ts";

const RETRY_SEC = 60;

/** A kind of thing of which an org may have only so many at once. */
export interface Counted {
  quota: ActiveQuota;
  /** The ids of those that count now, by their rows. So one that ends, in whatever way, has nothing to give back. */
  active(org: Org): Promise<string[]>;
}

/**
 * Runs `start`, which must write the thing's row, if the org has room for it. It is not for one that counts
 * already. Starts that have no row yet wait in a line,
 * and each counts those before it, so starts at the same moment can neither pass the quota nor all be refused.
 */
export async function withRoom<Value>(
  org: Org,
  kind: Counted,
  id: string,
  start: () => Promise<Value>,
): Promise<Value> {
  const most = (await quotasOfOrg(org))?.[kind.quota];
  if (most === undefined) return start();
  const [line, ticket] = [org.env.LIMITERS.getByName(`${org.id}/${kind.quota}`), crypto.randomUUID()];
  try {
    // In this order: one that has left the line has its row.
    const [before, active] = [await line.join(ticket, id), await kind.active(org)];
    const others = new Set([...before, ...active].filter((each) => each !== id));
    if (others.size < most) return await start();
    const { things, advice } = QUOTA_WORDS[kind.quota];
    const detail = `This org may have ${most} ${things} at once. ${advice}, or ask the operator to raise ${kind.quota}.`;
    throw new Problem("quota_exceeded", detail, undefined, RETRY_SEC);
  } finally {
    await line
      .leave(ticket)
      .catch((error: unknown) => logError("A start stays in line for now.", error, { org: org.id }));
  }
}
