import { eq } from "drizzle-orm";
import { type Identity, type OrgDetails, timeOf, type UpdateOrg } from "../../../core/accounts/org.ts";
import { Problem } from "../../../core/problems.ts";
import type { Caller } from "../../platform/access/authenticate.ts";
import { quotasOf } from "../../platform/access/quotas.ts";
import type { Counted } from "../../platform/access/room.ts";
import type { Org } from "../../platform/org.ts";
import { orgs } from "../../platform/tables.ts";
import { usageOf } from "../evaluations/usage.ts";
import { countedEnvironments } from "../live-environments/rows.ts";
import { countedLoops } from "../loops/rows.ts";
import { retentionCap } from "../retention/expiries.ts";
import { countedSessions } from "../sessions/rows.ts";

async function rowOf(org: Org) {
  const row = await org.db.select().from(orgs).where(eq(orgs.id, org.id)).get();
  if (!row) throw new Problem("not_found", `There is no org ${org.id}.`);
  return row;
}

export async function identityOf({ org, actor, role, scopes, key }: Caller): Promise<Identity> {
  const { id, slug, name } = await rowOf(org);
  return { actor, org: { id, slug, name }, role, scopes: [...scopes], expires_at: timeOf(key?.expiresAt ?? null) };
}

async function allUsageOf(org: Org): Promise<OrgDetails["usage"]> {
  const count = async (kind: Counted) => (await kind.active(org)).length;
  const [usage, active_sessions, active_loops, active_environments] = await Promise.all([
    usageOf(org),
    count(countedSessions),
    count(countedLoops),
    count(countedEnvironments),
  ]);
  return { ...usage, active_sessions, active_loops, active_environments };
}

export async function getOrg(org: Org): Promise<OrgDetails> {
  const [{ id, slug, name, quotas, retentionDays }, usage] = await Promise.all([rowOf(org), allUsageOf(org)]);
  const days = Math.min(retentionDays ?? Infinity, retentionCap(org.env) ?? Infinity);
  return { id, slug, name, retention_days: days === Infinity ? null : days, quotas: quotasOf(org.env, quotas), usage };
}

export async function updateOrg(org: Org, { name, retention_days: retentionDays }: UpdateOrg): Promise<OrgDetails> {
  await org.db.update(orgs).set({ id: org.id, name, retentionDays }).where(eq(orgs.id, org.id));
  return getOrg(org);
}
