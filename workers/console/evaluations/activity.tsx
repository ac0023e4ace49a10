import type { Child } from "hono/jsx";
import { plural } from "../../../core/encoding/text.ts";
import type { EvaluationRow } from "../../features/evaluations/tables.ts";
import { readActivity } from "../../features/progress/follow.ts";
import type { Org } from "../../platform/org.ts";
import { Link, Section, Table } from "../kit/index.ts";

const SHOWN = 8;

/** What the running trials say that they are doing, such as a step of a build. Those that say the same share a row. */
export async function activitySection(org: Org, row: EvaluationRow): Promise<Child> {
  const alike = Map.groupBy(await readActivity(org, row), ({ task, line }) => `${task}\n${line}`);
  const rows = [...alike.values()].flatMap(([first, ...rest]) => (first ? { ...first, trials: rest.length + 1 } : []));
  if (rows.length === 0) return null;
  return (
    <Section title="Now" id="activity" hint={rows.length > SHOWN && `The first ${SHOWN} of ${rows.length}.`}>
      <Table
        label="What the running trials are doing"
        rows={rows.slice(0, SHOWN)}
        columns={[
          { head: "Task", cell: ({ trial_id, task }) => <Link to={`/trials/${trial_id}`}>{task}</Link> },
          { head: "Doing", cell: ({ line }) => <code class="prose">{line}</code> },
          { head: "Trials", quiet: true, number: true, cell: ({ trials }) => plural(trials, "trial") },
        ]}
      />
    </Section>
  );
}
