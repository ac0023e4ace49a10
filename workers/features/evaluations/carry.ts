// What a resume or a regrade takes over from its line, and what is left for it to do. All of it comes after `lendTo`.
import { eq, type SQL, sql } from "drizzle-orm";
import { gradesOnly, type Plan, plannedTrials } from "../../../core/evaluations/plan.ts";
import { among, type Org } from "../../platform/org.ts";
import { type Ranges, toRanges } from "../../platform/queue/ranges.ts";
import { readLine } from "./line.ts";
import { evaluations, hasEnded, unarchivedTrials as trials } from "./tables.ts";
import { isUnarchived, REPLACE_TRIAL } from "./write.ts";

/** D1 gives one statement 30 seconds. */
const CARRIED_AT_ONCE = 2000;

export interface Child {
  id: string;
  parentId: string;
  plan: Plan;
}

/** Of the row `t`: its task is graded again, and its agent's work was stored. */
function canRegrade({ repeats, regraded = [] }: Plan): SQL {
  const hasWork = sql`exists (select 1 from json_each(t.detail, '$.artifacts') where value ->> 'name' like '%workspace.json')`;
  return sql`(${among(sql`cast(t.idx / ${repeats} as integer)`, regraded)} and ${hasWork})`;
}

/** The task version that gave the row `t`, of the evaluation `source`, its result. */
const gradedBy = sql`coalesce(t.detail ->> 'task_digest', source.digest)`;

/** Before any job starts: every result that is not to be made again. A grader never scores the same work twice. */
export function carrySettled(org: Org, child: Child): Promise<void> {
  const isSettled = gradesOnly(child.plan)
    ? sql`(t.status = 'scored' and ${gradedBy} = target.digest) or not ${canRegrade(child.plan)}`
    : sql`t.status = 'scored'`;
  return carry(org, child, isSettled, 0);
}

/** At the end: each trial that a cancel cut off keeps the result that it had. `version` is that of the closing event. */
export function carryRest(org: Org, child: Child, version: number): Promise<void> {
  return carry(org, child, sql`true`, version);
}

/**
 * Takes the parent's results that meet `isChosen`, and two kinds of score from further back: the first that a trial
 * got, if the parent has none, and the one that this very task version once gave to the same work.
 */
async function carry(org: Org, { id, parentId, plan }: Child, isChosen: SQL, version: number): Promise<void> {
  const parents = new Map((await readLine(org, id)).map((member) => [member.id, member.parentId]));
  const ancestors: string[] = [];
  for (let above = parents.get(parentId); above; above = parents.get(above)) ancestors.push(above);
  const { repeats, regraded = [] } = plan;
  const isFirstScore = sql`not exists (
    select 1 from trials where evaluation_id = ${parentId} and idx = t.idx and status = 'scored')`;
  const isGradedAlready = sql`source.digest = target.digest and ${among(sql`source.position`, regraded)}
    and ${among(sql`source.id`, ancestors)} and source.id not in (select evaluation_id from expiries)`;
  for (let first = 0; first < plannedTrials(plan); first += CARRIED_AT_ONCE) {
    const last = first + CARRIED_AT_ONCE - 1;
    // The first row that ends a trial stays, so `order by` is the order of preference.
    await org.db
      .insert(trials)
      .select(
        sql`with versions as materialized (
          select ${evaluations.id} as id, task.key as position, task.value ->> 'digest' as digest
          from ${evaluations}, json_each(plan, '$.tasks') as task
          where ${org.owns(evaluations, among(evaluations.id, [...parents.keys()]))}
            and task.key between ${Math.floor(first / repeats)} and ${Math.floor(last / repeats)})
        select t.org_id, ${id}, t.idx, ${version}, t.status, t.reward, t.failure_category, coalesce(t.carried_from, source.id),
          json_patch(
            iif(source.digest = target.digest, t.detail, json_remove(t.detail, '$.regrade_failure')),
            json_object('task_digest', nullif(${gradedBy}, target.digest))),
          t.location, t.countersignature
        from versions as source
        cross join versions as target on target.id = ${id} and target.position = source.position
        cross join trials as t on t.evaluation_id = source.id
          and t.idx between max(${first}, source.position * ${repeats}) and min(${last}, (source.position + 1) * ${repeats} - 1)
        where source.id != ${id} and ${isUnarchived(id)} and iif(source.id = ${parentId},
          t.status in ('scored', 'no_verdict') and (${isChosen}),
          t.status = 'scored' and t.carried_from is null and (${isFirstScore} or (${isGradedAlready})))
        order by t.status = 'scored' desc, source.id = ${parentId} desc, source.id`,
      )
      .onConflictDoUpdate({ ...REPLACE_TRIAL, setWhere: sql`not (${hasEnded})` });
  }
}

/** After `carrySettled`. */
export async function pendingOf(org: Org, { id, parentId, plan }: Child): Promise<Ranges> {
  const indexesOf = async (evaluationId: string, condition: SQL) => {
    const rows = await org.db.all<{ idx: number }>(
      sql`select idx from trials as t where org_id = ${org.id} and evaluation_id = ${evaluationId} and ${condition} order by idx`,
    );
    return rows.map(({ idx }) => idx);
  };
  const carried = new Set(await indexesOf(id, sql`carried_from is not null`));
  const open = gradesOnly(plan)
    ? await indexesOf(parentId, canRegrade(plan))
    : Array.from({ length: plannedTrials(plan) }, (_, index) => index);
  return toRanges(open.filter((index) => !carried.has(index)));
}

/** For the transaction that ends the evaluation. */
export function countKeptScores(org: Org, id: string) {
  const isKept = sql`evaluation_id = ${id} and trials.status = 'scored' and detail ->> 'task_digest' is not null`;
  return org.update(
    evaluations,
    { keptScores: sql`(select count(*) from trials where ${isKept})` },
    eq(evaluations.id, id),
    isUnarchived(id),
  );
}
