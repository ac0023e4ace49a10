import { z } from "zod";
import { isOver } from "../../../core/experiments/experiment.ts";
import { describeSize, nameOf } from "../../../core/experiments/outline.ts";
import { PageQuery } from "../../../core/pages.ts";
import { listExperiments } from "../../features/experiments/read.ts";
import { Command, CreateLink, Empty, Link, Status, Table, Time } from "../kit/index.ts";
import { queryOf } from "../page/input.ts";
import type { View } from "../page/layout.tsx";
import type { PageContext } from "../page/pages.ts";

const Query = z.object({ cursor: PageQuery.shape.cursor });

export async function experimentList(c: PageContext): Promise<View> {
  const page = await listExperiments(c.var.org, { ...queryOf(c, Query), limit: 25 });
  const empty = (
    <Empty title="No experiments">
      <p>An experiment runs several agents, models or settings on the same tasks, and says which is best.</p>
      <Command text="assay run horizon --agent oracle --agent nop" />
    </Empty>
  );
  return {
    title: "Experiments",
    actions: <CreateLink to="/lab?agent=reference">New experiment</CreateLink>,
    live: !page.items.every(isOver),
    body: (
      <div class="stack" id="list">
        <Table
          label="Experiments"
          rows={page}
          empty={empty}
          columns={[
            {
              head: "Experiment",
              cell: (each) => <Link to={`/experiments/${each.id}`}>{nameOf(each)}</Link>,
              note: ({ tags }) => tags?.join(", "),
            },
            { head: "Status", cell: ({ status }) => <Status of={status} /> },
            { head: "Size", cell: (each) => describeSize(each) },
            { head: "Project", cell: ({ project }) => project },
            { head: "Started", number: true, cell: ({ created_at }) => <Time at={created_at} /> },
          ]}
        />
      </div>
    ),
  };
}
