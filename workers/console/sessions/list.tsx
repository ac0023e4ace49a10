import { z } from "zod";
import { CreateSession } from "../../../core/assignments/requests.ts";
import { clip } from "../../../core/encoding/text.ts";
import { PageQuery } from "../../../core/pages.ts";
import { formatAmount } from "../../../core/reports/numbers.ts";
import { hasFailed, SessionStatus, standingOf } from "../../../core/sessions/session.ts";
import type { Usage } from "../../../core/trials/record.ts";
import { createSession } from "../../features/assignments/commands.ts";
import { models, repositories } from "../../features/presets/presets.ts";
import { sendPrompt } from "../../features/sessions/commands.ts";
import { SendPrompt } from "../../features/sessions/requests.ts";
import { listSessions } from "../../features/sessions/rows.ts";
import {
  Button,
  Command,
  CreateLink,
  Empty,
  Form,
  Link,
  path,
  Select,
  Status,
  Table,
  Tabs,
  TextArea,
  Time,
} from "../kit/index.ts";
import { parse, queryOf } from "../page/input.ts";
import { Pages } from "../page/pages.ts";
import { ALL } from "../projects/choice.tsx";
import { runnerNotice } from "../runners/notice.tsx";
import { CheckBadge } from "./verdict.tsx";

export const sessionListPages = new Pages();

export const isBusy = ({ status }: { status: SessionStatus }) => status !== "idle" && status !== "closed";

export function costOf({ model_calls, cost_usd }: Usage): string {
  return model_calls === 0 ? "no model calls" : formatAmount("cost_usd", cost_usd);
}

const TABS = [
  ["All", undefined],
  ["Waiting for approval", "waiting"],
  ["Running", "running"],
  ["Queued", "queued"],
  ["Failed", "failed"],
  ["Idle", "idle"],
  ["Closed", "closed"],
] as const;

sessionListPages.page(["read"], "/sessions", async (c) => {
  const query = queryOf(c, PageQuery.extend({ status: z.enum([...SessionStatus.options, "failed"]).optional() }));
  const [isFailed, isIdle] = [query.status === "failed", query.status === "idle"];
  const page = await listSessions(c.var.org, {
    ...query,
    status: query.status === "failed" ? "idle" : query.status,
    hasFailed: isFailed || isIdle ? isFailed : undefined,
  });
  const empty = query.status ? (
    <Empty title={`No session ${isFailed ? "has" : "is"} ${query.status}`} />
  ) : (
    <Empty title="No sessions yet">
      <p>Start one here, or submit an assignment. Its receipt links to its page.</p>
      <Command text="assay assign --recipe recipe.json --submit" />
    </Empty>
  );
  return {
    title: "Sessions",
    lead: "An agent works on its own branch, turn by turn, within the repository's contract.",
    live: page.items.some(isBusy),
    actions: <CreateLink to="/sessions/new">New session</CreateLink>,
    body: (
      <>
        <Tabs
          label="Status"
          tabs={TABS.map(([label, status]) => ({
            label,
            to: status ? `/sessions?status=${status}` : "/sessions",
            current: status === query.status,
          }))}
        />
        <Table
          label="Sessions"
          rows={page}
          empty={empty}
          columns={[
            {
              head: "Session",
              cell: ({ id, title }) => <Link to={path`/sessions/${id}`}>{clip(title, 90) || id}</Link>,
              brief: ({ agent, model_id }) => `${agent.display_name} · ${model_id}`,
            },
            {
              head: "Status",
              cell: (session) => <Status of={standingOf(session)} />,
              note: ({ last_turn }) => last_turn?.failure?.category.replaceAll("_", " "),
            },
            {
              head: "Contract",
              cell: (session) => <CheckBadge verdict={session.verdict} isUnfinished={hasFailed(session)} />,
            },
            { head: "Repository", cell: ({ repository_id }) => <span class="nowrap">{repository_id}</span> },
            { head: "Turns", number: true, cell: ({ turns }) => turns },
            { head: "Cost", number: true, cell: ({ usage }) => costOf(usage) },
            { head: "Updated", cell: ({ updated_at }) => <Time at={updated_at} /> },
          ]}
        />
      </>
    ),
  };
});

sessionListPages.page(["write"], "/sessions/new", async (c) => {
  const { org } = c.var;
  const [known, places, notice] = await Promise.all([
    models.list(org, ALL),
    repositories.list(org, ALL),
    runnerNotice(c),
  ]);
  const brains = known.items.map(({ id, brain }) => ({
    value: id,
    label: brain.name === "canned" ? `${id} (calls no model)` : id,
  }));
  const howToAdd = (noun: string) => (
    <>
      Add one with <code>assay {noun} add</code>.
    </>
  );
  return {
    title: "New session",
    crumbs: [["Sessions", "/sessions"]],
    body: (
      <>
        {notice}
        <Form action="/sessions">
          <div class="pair">
            <Select
              name="repository_id"
              label="Repository"
              options={places.items.map(({ id }) => id)}
              hint={howToAdd("repository")}
            />
            <Select name="model" label="Model" options={brains} hint={howToAdd("model")} />
          </div>
          <TextArea name="text" label="First prompt" rows={6} required />
          <Button>Start session</Button>
        </Form>
      </>
    ),
  };
});

sessionListPages.action(["write"], "/sessions", "createSession", async (c, { values, key }) => {
  const { model, repository_id, text } = values;
  const [request, prompt] = [parse(CreateSession, { model, repository_id }), parse(SendPrompt, { text })];
  const { session } = await createSession(c.var.org, c.req.url, request, key);
  await sendPrompt(c.var.org, session.id, { key, ...prompt }, c.var.actor);
  return { to: path`/sessions/${session.id}`, target: session.id };
});
