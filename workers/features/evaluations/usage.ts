import { eq, gte, sql } from "drizzle-orm";
import { DAY_MS } from "../../../core/accounts/limits.ts";
import type { OrgDetails } from "../../../core/accounts/org.ts";
import { newId } from "../../../core/ids.ts";
import { Problem } from "../../../core/problems.ts";
import { quotasOf } from "../../platform/access/quotas.ts";
import type { Org } from "../../platform/org.ts";
import { orgs } from "../../platform/tables.ts";
import { countActive } from "./read.ts";
import { evaluations } from "./tables.ts";

const BUSY_RETRY_SEC = 60;

export async function usageOf(org: Org): Promise<Pick<OrgDetails["usage"], "active_evaluations" | "trials_today">> {
  const midnight = Math.floor(Date.now() / DAY_MS) * DAY_MS;
  // Without its random part, this id comes before all that were made today.
  const isToday = gte(evaluations.id, newId("ev", midnight).slice(0, "ev_".length + 9));
  const tasks = sql`coalesce(${evaluations.plan} ->> 'task_count', json_array_length(${evaluations.plan}, '$.tasks'))`;
  const planned = sql<number>`total(${tasks} * (${evaluations.plan} ->> 'repeats'))`;
  const [active_evaluations, today] = await Promise.all([
    countActive(org),
    org.db
      .select({ planned })
      .from(evaluations)
      .where(org.owns(evaluations, isToday, sql`+kind != 'import'`))
      .get(),
  ]);
  return { active_evaluations, trials_today: today?.planned ?? 0 };
}

/** Before `count` evaluations, of this many trials in all, are made. Those that are made at the same moment do not see each other. */
export async function requireRoomFor(org: Org, trials: number, count = 1): Promise<void> {
  if (org.env.LOCAL === "true") return;
  const [row, usage] = await Promise.all([org.db.select().from(orgs).where(eq(orgs.id, org.id)).get(), usageOf(org)]);
  const quotas = quotasOf(org.env, row?.quotas ?? null);
  if (!quotas) return;
  const rule = `This org may start ${quotas.trials_per_day} trials a day (UTC)`;
  if (trials > quotas.trials_per_day) throw new Problem("too_large", `${rule}. Split this evaluation of ${trials}.`);
  if (usage.trials_today + trials > quotas.trials_per_day) {
    const detail = `${rule}, and has started ${usage.trials_today}. These ${trials} must wait for tomorrow.`;
    throw new Problem("quota_exceeded", detail, undefined, Math.ceil((DAY_MS - (Date.now() % DAY_MS)) / 1000));
  }
  if (usage.active_evaluations + count > quotas.active_evaluations) {
    const detail = `This org may have ${quotas.active_evaluations} evaluations under way. Wait for one, or cancel one.`;
    throw new Problem("quota_exceeded", detail, undefined, BUSY_RETRY_SEC);
  }
}
