import { plural } from "../../../core/encoding/text.ts";
import { Problem } from "../../../core/problems.ts";
import { formatFraction } from "../../../core/reports/numbers.ts";
import { passes } from "../../../core/statistics/tolerance.ts";
import { environmentOf, startEnvironment, stepEnvironment } from "../../features/live-environments/commands.ts";
import { listEnvironments } from "../../features/live-environments/rows.ts";
import {
  type KeptCall,
  type LiveEnvironmentListing,
  type LiveEnvironmentResult,
  ResetLiveEnvironment,
  StartLiveEnvironment,
  StepLiveEnvironment,
} from "../../features/live-environments/schemas.ts";
import { describePool } from "../../features/pools/pools.ts";
import { STAGE_COLUMNS } from "../evidence/evidence.tsx";
import {
  Badge,
  Button,
  ButtonLink,
  Can,
  Code,
  Empty,
  Field,
  Fold,
  Form,
  Link,
  Notice,
  Press,
  path,
  Section,
  Stats,
  Status,
  Table,
  Tabs,
  Time,
} from "../kit/index.ts";
import { storeChosen, taskChoices } from "../new-run/choices.ts";
import { TaskPicker } from "../new-run/task-picker.tsx";
import { parse } from "../page/input.ts";
import { Pages } from "../page/pages.ts";
import { chosenProject } from "../projects/choice.tsx";
import { runnerNotice } from "../runners/notice.tsx";
import { argumentsOf } from "./parameters.ts";
import { SPENT, ToolForm } from "./tool-form.tsx";

/** People read between their calls. */
const IDLE_SEC = 1800;

export const environmentPages = new Pages();

function Recent({ worlds }: { worlds: LiveEnvironmentListing[] }) {
  const isGone = ({ status }: LiveEnvironmentListing) => status === "expired" || status === "unstarted";
  return (
    <Section title="Recent worlds">
      <Table
        label="Recent worlds"
        rows={worlds}
        columns={[
          {
            head: "Pack",
            cell: (world) =>
              isGone(world) ? world.task : <Link to={path`/environments/${world.id}`}>{world.task}</Link>,
          },
          { head: "Status", cell: ({ status }) => <Status of={status} /> },
          { head: "Reward", number: true, cell: ({ reward }) => formatFraction(reward) },
          { head: "Opened", cell: ({ created_at }) => <Time at={created_at} /> },
        ]}
      />
    </Section>
  );
}

environmentPages.page(["read"], "/environments", async (c) => {
  const [{ project, picker }, notice] = await Promise.all([chosenProject(c), runnerNotice(c)]);
  const wanted = c.req.queries("task") ?? [];
  const choices = await taskChoices(c.var.org, project, wanted, "pack");
  const chosen = wanted[0] ?? [...choices.own, ...choices.catalog][0]?.value ?? "";
  const { items: recent } = await listEnvironments(c.var.org, { limit: 10 });
  const lab = path`/lab?project=${project.slug}`;
  return {
    title: "Lab",
    lead: "A pack is a simulated world of tools. Play the agent yourself, and see how it is graded.",
    actions: picker,
    body: (
      <>
        {notice}
        <Tabs
          label="What to run"
          tabs={[
            { label: "Tasks", to: lab },
            { label: "A suite", to: `${lab}&suite=` },
            { label: "A pack, by hand", to: path`/environments?project=${project.slug}`, current: true },
          ]}
        />
        <Form action="/environments">
          <input type="hidden" name="project" value={project.slug} />
          <div class="split">
            <TaskPicker name="task" choices={choices} chosen={[chosen]} />
            <div class="card form">
              <Field
                name="seed"
                label="Seed"
                type="number"
                min={0}
                value="0"
                hint="The same seed gives the same world."
              />
              <Button disabled={!c.var.scopes.includes("write")}>Open the world</Button>
            </div>
          </div>
        </Form>
        {recent.length > 0 && <Recent worlds={recent} />}
      </>
    ),
  };
});

environmentPages.action(["write"], "/environments", "startEnvironment", async (c, input) => {
  const [{ org }, { task, project }] = [c.var, input.values];
  const settings = { task, project, seed: input.number("seed"), idle_timeout_sec: IDLE_SEC, keep_calls: true };
  const request = parse(StartLiveEnvironment, settings);
  // The start would wait a minute to say the same.
  if (!(await describePool(org, request.pool)).served)
    throw new Problem("unavailable", "A world needs a runner. Connect one first.");
  const [stored = ""] = await storeChosen(c.var, project, [request.task]);
  const { view } = await startEnvironment(org, { ...request, task: stored }, input.key);
  return { to: path`/environments/${view.id}`, target: view.id };
});

function Calls({ calls, steps }: { calls: KeptCall[]; steps: number }) {
  return (
    <Section title="Calls" hint={steps > calls.length && `The latest ${calls.length} of ${steps}.`}>
      {calls.length === 0 && <Empty title="No calls yet">Each reply shows here, just as an agent would get it.</Empty>}
      {calls.toReversed().map(({ step, name, arguments: args, ok, reply }, position) => (
        <details class="leaf" open={position === 0}>
          <summary>
            <span class="muted">{step}</span> <code>{name}</code> <code class="muted">{args === "{}" ? "" : args}</code>
            {!ok && <Badge tone="bad">error</Badge>}
          </summary>
          <Code text={reply} label={`The reply to call ${step}`} />
        </details>
      ))}
    </Section>
  );
}

function Graded({ result: { status, reward, stages, cause } }: { result: LiveEnvironmentResult }) {
  return (
    <Section title="Result">
      <Notice
        tone={status === "no_verdict" ? "warn" : passes(reward) ? "good" : "bad"}
        title={status === "scored" ? `Reward ${formatFraction(reward)}` : "No verdict"}
      >
        {cause}
      </Notice>
      <Table label="Stages" rows={stages} columns={STAGE_COLUMNS} />
    </Section>
  );
}

environmentPages.page(["read"], "/environments/:id", async (c) => {
  const { org, scopes, base } = c.var;
  const world = await environmentOf(org, c.req.param("id")).read();
  const { id, status, tools, steps, seed } = world;
  const at = path`/environments/${id}`;
  const isPlayed = status === "ready" && scopes.includes("write");
  const hasEnded = status === "finished" || status === "interrupted";
  const result = hasEnded && scopes.includes("write") ? await environmentOf(org, id).finish() : null;
  const tool = tools.find(({ name }) => name === c.req.query("tool")) ?? tools[0];
  return {
    title: world.task,
    badge: <Status of={status} />,
    crumbs: [["Lab", "/environments"]],
    live: status === "grading",
    actions: isPlayed ? (
      <Press action={`${at}/finish`} kind="primary" confirm="Finish and grade? The world takes no more calls.">
        Finish and grade
      </Press>
    ) : (
      <Can scope="write">
        <ButtonLink to="/environments">Open another</ButtonLink>
      </Can>
    ),
    body: (
      <>
        <Stats
          of={[
            { label: "Calls", value: `${steps} of ${world.max_steps}` },
            { label: "Seed", value: seed },
            { label: "Tools", value: tools.length },
            ...(world.expires_at ? [{ label: "Ends if left idle", value: <Time at={world.expires_at} /> }] : []),
          ]}
        />
        <Fold title="Instruction" open={steps === 0}>
          <Code text={world.instruction} label="Instruction" />
        </Fold>
        <div class="columns">
          {result && <Graded result={result} />}
          {isPlayed && tool && (
            <Section title="Tools" id="tools">
              <nav class="chips" aria-label="Tools">
                {tools.map(({ name }) => (
                  <a href={`${base}${at}?tool=${name}#tools`} aria-current={name === tool.name ? "true" : undefined}>
                    {name}
                  </a>
                ))}
              </nav>
              <div class="card">
                <ToolForm id={id} tool={tool} isSpent={steps >= world.max_steps} />
              </div>
              <Form action={`${at}/reset`} inline>
                <Field name="seed" label="Start again from seed" type="number" min={0} value={String(seed)} />
                <Button
                  kind={steps > 0 ? "danger" : "normal"}
                  confirm={
                    steps > 0
                      ? `Start again? This episode and its ${plural(steps, "call")} are lost, and never graded.`
                      : undefined
                  }
                >
                  {steps > 0 ? "Discard the episode and reset" : "Reset"}
                </Button>
              </Form>
            </Section>
          )}
          {world.calls && (isPlayed || steps > 0) && <Calls calls={world.calls} steps={steps} />}
        </div>
      </>
    ),
  };
});

environmentPages.action(["write"], "/environments/:id/calls/:tool", false, async (c, input) => {
  const [{ org }, { id, tool: name }] = [c.var, c.req.param()];
  const { tools, steps } = await environmentOf(org, id).read();
  const tool = tools.find((each) => each.name === name);
  if (!tool) throw new Problem("not_found", `This world has no tool ${name}.`);
  const call = { name, arguments: argumentsOf(tool, input.values) };
  const reply = await stepEnvironment(org, id, parse(StepLiveEnvironment, call));
  // The world answers such a call, but does not count it, so no list of calls would show it.
  if (reply.step <= steps) throw new Problem("conflict", SPENT);
  return {};
});

environmentPages.action(["write"], "/environments/:id/reset", "resetEnvironment", async (c, input) => {
  const request = parse(ResetLiveEnvironment, { seed: input.number("seed") });
  const { seed } = await environmentOf(c.var.org, c.req.param("id")).reset(request.seed);
  return { notice: `The world is new, from seed ${seed}.` };
});

environmentPages.action(["write"], "/environments/:id/finish", "finishEnvironment", async (c) => {
  await environmentOf(c.var.org, c.req.param("id")).finish();
  return {};
});
