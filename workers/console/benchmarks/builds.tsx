import type { Benchmark } from "../../../core/benchmarks/benchmark.ts";
import { clip, plural } from "../../../core/encoding/text.ts";
import { isFinished } from "../../../core/evaluations/evaluation.ts";
import { LIMITS } from "../../../core/limits.ts";
import { type Cell, findCells, readCells } from "../../features/evaluations/cells.ts";
import { findEvaluation, getEvaluation } from "../../features/evaluations/read.ts";
import { readActivity } from "../../features/progress/follow.ts";
import type { Org } from "../../platform/org.ts";
import { spaced, TrialBadge } from "../kit/cells.tsx";
import { Badge, ButtonLink, Link, path, Section, Table } from "../kit/index.ts";

interface Build {
  /** The task's first trial, which builds its images. */
  trial: Cell;
  image: string | null;
  /** What its runner is doing now, or why it gave no verdict. */
  line: string | null | undefined;
}

/** These can come before any image is there. */
const NOT_BUILT = ["no_container_engine", "unsupported_feature", "not_granted", "runner_error", "runner_lost"];

function BuildState({ trial: { status, failure_category: cause }, image, line }: Build) {
  if (image === null) return <span class="muted">none needed</span>;
  if (cause === "build_failed") return <Badge tone="bad">failed</Badge>;
  if (status === "queued" || (status === "running" && line))
    return <Badge tone="info">{line ? "building" : "waiting"}</Badge>;
  const isKnown = status === "scored" || (cause !== null && !NOT_BUILT.includes(cause));
  return isKnown ? <Badge tone="good">built</Badge> : <span class="muted">-</span>;
}

/** Of the benchmark's last run, as it now stands. */
export async function buildsOf(org: Org, { evaluation_id, tasks }: Benchmark) {
  if (evaluation_id === null) return { isRunning: false, section: null };
  const run = await findEvaluation(org, (await getEvaluation(org, evaluation_id)).current_id);
  const positions = [...run.plan.tasks.keys()];
  const [cells, unscored, activity] = await Promise.all([
    readCells(org, run, positions, 0, 1),
    findCells(org, run, { positions, outcome: "no_verdict", limit: LIMITS.evaluationTasks }),
    readActivity(org, run),
  ]);
  const images = new Map(tasks.map(({ name, image }) => [name, run.plan.host_image ? null : image]));
  const causes = new Map(unscored.items.map(({ id, cause }) => [id, cause]));
  const lines = new Map(activity.map(({ trial_id, line }) => [trial_id, line]));
  const builds = cells.flat().map((trial) => ({
    trial,
    image: images.get(trial.task) ?? null,
    line: causes.get(trial.id) ?? lines.get(trial.id),
  }));
  const rank = ({ trial }: Build) => ["scored", "running", "no_verdict"].indexOf(trial.status);
  const failed = builds.filter(({ trial }) => trial.failure_category === "build_failed").length;
  const section = (
    <Section
      id="builds"
      title="Builds"
      hint={`Each task's first trial in the last run. ${failed > 0 ? `${plural(failed, "build")} failed.` : ""}`}
      actions={<ButtonLink to={path`/evaluations/${run.id}`}>Open the run</ButtonLink>}
    >
      <Table
        label="Builds"
        rows={builds.toSorted((a, b) => rank(b) - rank(a))}
        columns={[
          {
            head: "Task",
            cell: ({ trial }) => <Link to={path`/trials/${trial.id}`}>{trial.task}</Link>,
            brief: ({ line }) => line && clip(line, 400),
          },
          { head: "Build", cell: (build) => <BuildState {...build} />, note: ({ image }) => image },
          {
            head: "Trial",
            cell: ({ trial }) => <TrialBadge trial={trial} />,
            note: ({ trial }) => trial.failure_category && spaced(trial.failure_category),
          },
        ]}
      />
    </Section>
  );
  return { isRunning: !isFinished(run), section };
}
