// The console can only give trials to the org's runners. A run that needs more than they have is resumed from a terminal.
import type { Child } from "hono/jsx";
import { isCutRegrade } from "../../../core/evaluations/evaluation.ts";
import { accessOf } from "../../../core/evaluations/job.ts";
import { gradesOnly } from "../../../core/evaluations/plan.ts";
import { Problem } from "../../../core/problems.ts";
import { findCredentials } from "../../features/credentials/store.ts";
import { findEvaluation, publicPool } from "../../features/evaluations/read.ts";
import type { EvaluationRow } from "../../features/evaluations/tables.ts";
import { readReport } from "../../features/reports/read.ts";
import type { Org } from "../../platform/org.ts";
import { Can, Command, Fold, Link, Notice, Press } from "../kit/index.ts";
import type { Input } from "../page/input.ts";
import type { PageContext } from "../page/pages.ts";
import { runnerNotice } from "../runners/notice.tsx";

export interface Obstacle {
  /** The run brought a runner of its own. Otherwise its trials found no model key. */
  wasPrivate: boolean;
  /** Its agent calls a model for which the org has stored no key. */
  lacksKey: boolean;
}

/** A regrade runs in the default pool, so it is the evaluation above it that tells where the agent ran. */
export async function ranInTerminal(org: Org, row: EvaluationRow): Promise<boolean> {
  let ran = row;
  while (gradesOnly(ran.plan) && ran.parentId !== null) ran = await findEvaluation(org, ran.parentId);
  return publicPool(ran.plan.pool) === "private";
}

/** What stands in the way of resuming the first of these evaluations that has an obstacle. */
export async function obstacleTo(org: Org, ids: string[]): Promise<Obstacle | null> {
  for (const id of ids) {
    const row = await findEvaluation(org, id);
    const { evaluation, failures } = await readReport(org, row);
    if (isCutRegrade(evaluation) || evaluation.summary.scored === evaluation.summary.planned) continue;
    const { secrets } = accessOf({ agent: row.plan.agent, allow_hosts: [] });
    const lacksKey = secrets.length > 0 && (await findCredentials(org, secrets)).length === 0;
    const wasPrivate = await ranInTerminal(org, row);
    if (wasPrivate || (lacksKey && failures.some(({ category }) => category === "model_key_missing")))
      return { wasPrivate, lacksKey };
  }
  return null;
}

const commandOf = (id: string) => `assay run --resume ${id}`;

function describe({ wasPrivate }: Obstacle): string {
  return wasPrivate
    ? "It ran in a terminal, with that shell's model keys, variables and hosts. They never reached this server."
    : "Its trials found no model key, and the org has stored none.";
}

/** For a form from a page that did not yet know of the obstacle. */
export async function requireNoObstacle(org: Org, id: string, current: string[], input: Input): Promise<void> {
  const obstacle = input.values.runners === "shared" ? null : await obstacleTo(org, current);
  if (obstacle) throw new Problem("conflict", `${describe(obstacle)} Where the key is, run: ${commandOf(id)}`);
}

/** In place of the button Resume. `path` is that of the evaluation or the experiment. */
export async function resumeNotice(c: PageContext, path: string, id: string, obstacle: Obstacle): Promise<Child> {
  const runner = obstacle.wasPrivate && (await runnerNotice(c));
  return (
    <Can scope="write">
      <Notice id="resume" title="Resume it from a terminal">
        <p>{describe(obstacle)} Run this in a shell that has what it needs:</p>
        <Command text={commandOf(id)} />
        <Fold title="Or use the org's runners">
          <p>
            {obstacle.lacksKey ? (
              <>
                Unless they were started with a key, every trial that calls a model will end with no verdict.{" "}
                <Link to="/settings/credentials">Store a key</Link> first.
              </>
            ) : (
              "They have the org's stored keys, and only the variables and hosts that they were started with."
            )}
          </p>
          {runner}
          <Press action={`${path}/${id}/resume`} values={{ runners: "shared" }}>
            Resume on the org's runners
          </Press>
        </Fold>
      </Notice>
    </Can>
  );
}
