import { eq, sql } from "drizzle-orm";
import { EMPTY_TALLY } from "../../../core/evaluations/statistics.ts";
import { among, type Org } from "../../platform/org.ts";
import { queueOf } from "../../platform/queue/object.ts";
import { isActive, readTallies } from "../evaluations/read.ts";
import { evaluations } from "../evaluations/tables.ts";
import { findWinner, hasEnded, roundOf } from "./contest.ts";
import { readArmStates } from "./read.ts";
import { experiments } from "./tables.ts";

/** Lets no further trial start once an arm has won. Those under way end as they would, so none is drawn twice. */
export async function stopIfSettled(org: Org, id: string, ended: number[]): Promise<void> {
  const isIt = eq(experiments.id, id);
  const row = await org.select(experiments, isIt).get();
  if (!row?.design.stop_early || row.settledAt !== null) return;
  const [arms = []] = await readArmStates(org, [row]);
  const ids = arms.map((arm) => arm.id);
  const { order, repeats } = row.design;
  // A look reads every arm's tally of every task, so there is one only when all arms have just finished a task.
  const positions = ended.map((index) => Math.floor(index / repeats));
  const latest = await readTallies(org, ids, positions);
  const isOver = (position: number) =>
    ids.every((arm) => hasEnded(latest.get(`${arm}/${position}`) ?? EMPTY_TALLY, repeats));
  if (!positions.some(isOver)) return;
  const counted = await readTallies(org, ids);
  const talliesAt = (position: number) => ids.map((arm) => counted.get(`${arm}/${position}`) ?? EMPTY_TALLY);
  const rounds = order.map((position) => roundOf(talliesAt(position), repeats)).filter((round) => round !== null);
  if (!findWinner(rounds, ids.length)) return;

  const active = await org.db
    .select({ id: evaluations.id, pool: sql<string>`${evaluations.plan} ->> 'pool'` })
    .from(evaluations)
    .where(org.owns(evaluations, among(evaluations.id, ids), isActive));
  for (const [pool, owners] of Map.groupBy(active, (arm) => arm.pool))
    await queueOf(org, pool).drain(
      owners.map((arm) => arm.id),
      "settled",
    );
  await org.update(experiments, { settledAt: Date.now() }, isIt);
}
