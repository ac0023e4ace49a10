import { labelOf } from "../../../core/agents/spec.ts";
import { type EvaluationListing, isFinished } from "../../../core/evaluations/evaluation.ts";
import { PageQuery } from "../../../core/pages.ts";
import { getEvaluation, listEvaluations } from "../../features/evaluations/read.ts";
import { exportRollout } from "../../features/rollouts/export.ts";
import type { Org } from "../../platform/org.ts";
import { Command, CreateLink, Empty, Link, path, Section, Status, Table, Time } from "../kit/index.ts";
import { Mean } from "../kit/plots.tsx";
import { queryOf } from "../page/input.ts";
import { Pages } from "../page/pages.ts";

export const rolloutPages = new Pages();

/** A batch with its resumes and regrades. */
async function asItStands(org: Org, batch: EvaluationListing): Promise<EvaluationListing> {
  if (batch.current_id === batch.id) return batch;
  const { id, kind, status, summary } = await getEvaluation(org, batch.current_id);
  return { ...batch, id, kind, status, summary };
}

rolloutPages.page(["read"], "/rollouts", async (c) => {
  const { cursor } = queryOf(c, PageQuery);
  const batches = await listEvaluations(c.var.org, { cursor, limit: 50, kind: "rollout" });
  const items: EvaluationListing[] = [];
  for (const batch of batches.items) items.push(await asItStands(c.var.org, batch));
  const page = { ...batches, items };
  const finished = page.items.find(isFinished);
  return {
    title: "Rollouts",
    lead: "Batches of episodes whose trajectories and rewards are meant for training.",
    live: !page.items.every(isFinished),
    actions: <CreateLink to="/lab?kind=rollout">New rollout</CreateLink>,
    body: (
      <>
        <Table
          label="Rollouts"
          rows={page}
          empty={
            <Empty title="No rollouts yet">Run an agent many times on packs or tasks, then export every episode.</Empty>
          }
          columns={[
            {
              head: "Agent",
              cell: ({ id, agent }) => <Link to={path`/evaluations/${id}`}>{labelOf(agent)}</Link>,
              note: ({ id, kind }) => (kind === "rollout" ? id : `${id}, after a ${kind}`),
            },
            { head: "Status", cell: ({ status }) => <Status of={status} /> },
            { head: "Tasks × repeats", number: true, cell: ({ task_count, repeats }) => `${task_count} × ${repeats}` },
            { head: "Scored", number: true, cell: ({ summary }) => `${summary.scored} of ${summary.planned}` },
            { head: "No verdict", number: true, cell: ({ summary }) => summary.no_verdict },
            { head: "Mean reward", number: true, cell: ({ summary }) => <Mean of={summary} /> },
            { head: "Started", cell: ({ created_at }) => <Time at={created_at} /> },
            {
              head: "Export",
              quiet: true,
              number: true,
              cell: (rollout) => isFinished(rollout) && <Link to={path`/rollouts/${rollout.id}/export`}>JSONL</Link>,
            },
          ]}
        />
        {finished && (
          <Section
            title="Make a training set"
            hint="Held-out tasks are left out, and every row names its signed result."
          >
            <Command text={`assay train sft ${finished.id} --out data`} />
          </Section>
        )}
      </>
    ),
  };
});

rolloutPages.page(["read"], "/rollouts/:id/export", async (c) => {
  const id = c.req.param("id");
  const { body } = await exportRollout(c.var.org, id);
  return c.body(body, 200, {
    "content-type": "application/octet-stream",
    "content-disposition": `attachment; filename="${id}.jsonl"`,
    "x-content-type-options": "nosniff",
  });
});
