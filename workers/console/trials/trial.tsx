import type { Child } from "hono/jsx";
import { z } from "zod";
import { plural } from "../../../core/encoding/text.ts";
import type { Trial } from "../../../core/evaluations/evaluation.ts";
import { cellOf } from "../../../core/evaluations/plan.ts";
import { formatBytes, KiB } from "../../../core/limits.ts";
import { formatAmount, formatFraction, formatGraderReward } from "../../../core/reports/numbers.ts";
import { passes } from "../../../core/statistics/tolerance.ts";
import { readCells } from "../../features/evaluations/cells.ts";
import { findEvaluation } from "../../features/evaluations/read.ts";
import { readActivity } from "../../features/progress/follow.ts";
import { evaluationOf, readTrial } from "../evidence/artifacts.ts";
import { crumbsOf } from "../evidence/crumbs.ts";
import { changes, grading } from "../evidence/evidence.tsx";
import { refusedHosts } from "../evidence/why.tsx";
import { Cells, TrialBadge } from "../kit/cells.tsx";
import { Empty, Link, Notice, Stats, Table, Tabs } from "../kit/index.ts";
import { queryOf } from "../page/input.ts";
import type { View } from "../page/layout.tsx";
import type { PageContext } from "../page/pages.ts";
import { reviewPanel } from "../reviews/panel.tsx";
import { logs } from "./logs.tsx";
import { Network } from "./network.tsx";
import { checkSignature, Signature, SignatureBadge } from "./signature.tsx";
import { trajectory } from "./trajectory.tsx";

const TABS = {
  grading: "Grading",
  trajectory: "Trajectory",
  diff: "Diff",
  log: "Logs",
  network: "Network",
  artifacts: "Artifacts",
  signature: "Signature",
};
type Tab = keyof typeof TABS;
const NEIGHBOURS = 12;

const Query = z.object({
  tab: z.enum(Object.keys(TABS) as Tab[]).default("grading"),
  file: z.string().max(256).optional(),
  step: z.coerce.number().int().min(1).optional(),
  line: z.coerce.number().int().min(1).default(1),
});

/** The API serves them, and only ever as downloads. */
function Artifacts({ trial, slug }: { trial: Trial; slug: string }) {
  const folder = `/api/v1/evaluations/${evaluationOf(trial.id)}/artifacts/${trial.id}`;
  return (
    <Table
      label="Artifacts"
      rows={trial.artifacts}
      empty={<Empty title="No artifacts" />}
      columns={[
        {
          head: "Download",
          cell: ({ name }) => (
            <a href={`${folder}/${encodeURIComponent(name)}?org=${slug}`} download={name}>
              {name}
            </a>
          ),
        },
        { head: "Size", number: true, cell: ({ size }) => (size < KiB ? `${size} B` : formatBytes(size)) },
        {
          head: trial.unsigned ? "Digest" : "Signed digest",
          cell: ({ digest }) => <code class="muted">{digest}</code>,
        },
      ]}
    />
  );
}

function graderRewardOf(trial: Trial) {
  const { id, reward, grader_reward = null } = trial;
  const [label, own] = ["Grader's reward", formatGraderReward(trial)];
  if (own === null) {
    const none = reward === null ? null : "The grader gave none";
    return { label, value: formatFraction(grader_reward), note: grader_reward === null ? none : "The same" };
  }
  const note = passes(reward) ? "It differs" : <Link to={`/trials/${id}#why`}>Why it differs</Link>;
  return { label, value: own, note };
}

export async function trialPage(c: PageContext<"/trials/:id">): Promise<View> {
  const { org } = c.var;
  const [id, { tab, ...place }] = [c.req.param("id"), queryOf(c, Query)];
  const [signed, evaluation] = await Promise.all([readTrial(org, id), findEvaluation(org, evaluationOf(id))]);
  const { trial } = signed;
  const { plan } = evaluation;
  const first = Math.max(Math.min(trial.repeat - 1 - NEIGHBOURS / 2, plan.repeats - NEIGHBOURS), 0);
  const [checked, [neighbours = []]] = await Promise.all([
    checkSignature(c.env, signed),
    readCells(org, evaluation, [cellOf(plan, trial.index).position], first, NEIGHBOURS),
  ]);
  const panels: Record<Tab, () => Child | Promise<Child>> = {
    grading: () => grading(org, trial),
    trajectory: () => trajectory(org, trial, place),
    diff: () => changes(org, trial),
    log: () => logs(org, trial, place),
    network: () => <Network trial={trial} />,
    artifacts: () => <Artifacts trial={trial} slug={c.req.param("org") ?? ""} />,
    signature: () => <Signature checked={checked} trial={trial} />,
  };
  const isUnderWay = trial.status === "queued" || trial.status === "running";
  const refused = refusedHosts(trial).length;
  const activity = trial.status === "running" ? await readActivity(org, evaluation) : [];
  const doing = activity.find(({ trial_id }) => trial_id === trial.id)?.line;
  const { reward, stages, tokens, input_tokens, output_tokens } = trial;
  return {
    title: trial.task,
    badge: (
      <>
        <TrialBadge trial={trial} />
        <SignatureBadge checked={checked} trial={trial} />
      </>
    ),
    crumbs: crumbsOf(evaluation),
    lead: (
      <>
        Repeat {trial.repeat} of {plan.repeats} · <code>{trial.id}</code>
        {trial.imported_as && ` · Harbor's ${trial.imported_as}`}
        {trial.carried_from && (
          <>
            {" "}
            · carried over from <Link to={`/trials/${trial.carried_from}.${trial.index}`}>an earlier run</Link>
          </>
        )}
        {evaluation.supersededBy && (
          <>
            {" "}
            · see <Link to={`/trials/${evaluation.supersededBy}.${trial.index}`}>its current result</Link>
          </>
        )}
      </>
    ),
    actions: plan.repeats > 1 && (
      <nav aria-label="Other repeats">
        <Cells cells={neighbours} current={trial.id} />
      </nav>
    ),
    live: isUnderWay,
    // Only the first tab has what may change later: a review.
    fixed: !isUnderWay && tab !== "grading",
    body: (
      <>
        {doing && (
          <Notice id="activity" title="Now">
            <code class="prose">{doing}</code>
          </Notice>
        )}
        {passes(reward) && trial.cause && <Notice tone="warn">{trial.cause}</Notice>}
        {trial.regrade_failure && (
          <Notice tone="warn" title="A regrade left this result as it was">
            {trial.regrade_failure.cause}
          </Notice>
        )}
        <Stats
          of={[
            {
              label: "Reward",
              value: formatFraction(reward),
              note:
                stages.length > 0 &&
                `${stages.filter(({ score }) => passes(score)).length} of ${plural(stages.length, "stage")} passed`,
            },
            graderRewardOf(trial),
            {
              label: "Time",
              value: formatAmount("duration_ms", trial.duration_ms),
              note: trial.regrade_ms !== null && `regraded in ${formatAmount("duration_ms", trial.regrade_ms)}`,
            },
            {
              label: "Tokens",
              value: formatAmount("tokens", tokens),
              note:
                tokens !== null &&
                `${formatAmount("tokens", input_tokens)} in, ${formatAmount("tokens", output_tokens)} out`,
            },
            {
              label: "Cost",
              value: formatAmount("cost_usd", trial.cost_usd),
              note: !(trial.unsigned && trial.model_calls === 0) && plural(trial.model_calls, "model call"),
            },
          ]}
        />
        <Tabs
          label="Evidence"
          tabs={Object.entries(TABS).map(([name, label]) => ({
            label: name === "network" && refused > 0 ? `${label} (${refused} refused)` : label,
            to: `/trials/${trial.id}?tab=${name}`,
            current: name === tab,
          }))}
        />
        {await panels[tab]()}
        {tab === "grading" &&
          (trial.status === "scored" || trial.status === "no_verdict") &&
          (await reviewPanel(c, trial.id))}
      </>
    ),
  };
}
