// A resume or a regrade is worked out in SQL, so the archived trials that it may take over are first copied back to the
// table. Their pages stand. The archiver leaves a line alone while any of it runs, and then drops the copies.
import { eq, sql } from "drizzle-orm";
import { plannedTrials } from "../../../core/evaluations/plan.ts";
import { MiB } from "../../../core/limits.ts";
import { among, type Org } from "../../platform/org.ts";
import type { Child } from "./carry.ts";
import { readPages } from "./pages.ts";
import { findEvaluation } from "./read.ts";
import { ALL, OUTLINE_COLUMNS, outline, outlinesOf, selectPages, testOf, type Which } from "./stored.ts";
import { archivedPages, type EvaluationRow, evaluations, isInLine, lineIdOf, type TrialRow } from "./tables.ts";
import { copyBack } from "./write.ts";

/** The largest evaluation then takes some 300 statements, of the 1,000 that an invocation may make. */
const BYTES_AT_ONCE = 1.5 * MiB;

async function lend(org: Org, { id, plan }: EvaluationRow, which: Which): Promise<void> {
  const [, pages] = await org.db.batch([
    org.update(evaluations, { plan, archiveAfter: 0 }, eq(evaluations.id, id)),
    selectPages(org, id, which),
  ]);
  let [waiting, bytes]: [string[], number] = [[], 0];
  const add = async (row: TrialRow) => {
    const text = JSON.stringify(row);
    const size = new TextEncoder().encode(text).length;
    if (bytes + size > BYTES_AT_ONCE) {
      await copyBack(org, id, `[${waiting.join()}]`);
      [waiting, bytes] = [[], 0];
    }
    waiting.push(text);
    bytes += size;
  };
  for await (const { rows } of readPages(org, pages, testOf(which))) for (const row of rows) await add(row);
  await copyBack(org, id, `[${waiting.join()}]`);
}

/** Once the child is stored. All of the parent, and from the rest of the line at least what `carry` could choose. */
export async function lendTo(org: Org, { id, parentId, plan }: Child): Promise<void> {
  const { repeats, regraded = [] } = plan;
  const line = org.db
    .select({ id: evaluations.id })
    .from(evaluations)
    .where(org.owns(evaluations, isInLine(lineIdOf(id))));
  const isOwnScore = sql`evaluation_id != ${parentId} and status = 'scored' and not is_carried`;
  const scoredInParent = sql`select ${outline.index} from ${outlinesOf(org, parentId)} where ${outline.status} = 'scored'`;
  const members = await org.db.all<{ id: string; first_scores: string; has_regraded: number }>(sql`
    select evaluation_id as id,
      json_group_array(idx) filter (where ${isOwnScore} and idx not in (${scoredInParent})) as first_scores,
      max(${isOwnScore} and ${among(sql`cast(idx / ${repeats} as integer)`, regraded)}) as has_regraded
    from (select evaluation_id, ${OUTLINE_COLUMNS} from ${archivedPages}, json_each(${archivedPages.outline})
      where ${org.owns(archivedPages, sql`evaluation_id in ${line}`)})
    group by 1 having evaluation_id = ${parentId} or first_scores != '[]' or has_regraded`);
  for (const member of members) {
    const source = await findEvaluation(org, member.id);
    const hasSameGrader = (position: number) => source.plan.tasks[position]?.digest === plan.tasks[position]?.digest;
    const positions = new Set(regraded.filter(hasSameGrader));
    const firstScores = new Set<number>(JSON.parse(member.first_scores));
    const indexes = Array.from({ length: plannedTrials(plan) }, (_, index) => index).filter(
      (index) => firstScores.has(index) || positions.has(Math.floor(index / repeats)),
    );
    if (member.id === parentId) await lend(org, source, ALL);
    else if (indexes.length > 0) await lend(org, source, indexes);
  }
}
