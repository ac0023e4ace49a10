import { DEFAULT_POOL } from "../../../core/jobs/protocol.ts";
import { listCatalog } from "../../features/catalog/catalog.ts";
import { Button, Can, Command, Form, Link, Notice, Section } from "../kit/index.ts";
import type { View } from "../page/layout.tsx";
import type { PageContext } from "../page/pages.ts";
import { runnerNotice } from "../runners/notice.tsx";

const SAMPLE = "refund-double-apply";

const RUNS = [
  {
    agent: "oracle",
    title: "See a trial pass",
    text: "The oracle applies the task's own solution. A hidden grader then scores it in a fresh sandbox.",
    button: "Run the solution",
  },
  {
    agent: "nop",
    title: "See a trial fail",
    text: "This agent does nothing. Open its red square to read the assertion that failed.",
    button: "Run the idle agent",
  },
];

const NEXT = [
  ["Run your agent", "Pick tasks, a model and a number of repeats.", "/lab", "Open the Lab"],
  ["Run a public benchmark", "Paste its address, and see which tasks can run.", "/benchmarks", "Go to Benchmarks"],
  ["Bring your tasks", "Upload a ZIP in Harbor's or Terminal-Bench's format.", "/tasks", "Go to Tasks"],
  ["Work as a team", "Invite members and reviewers, and make API keys.", "/settings", "Open Settings"],
] as const;

export async function startPage(c: PageContext): Promise<View> {
  const [catalog, runner] = await Promise.all([listCatalog(c.env), runnerNotice(c, DEFAULT_POOL)]);
  const hasSample = catalog.some(({ name }) => name === SAMPLE);
  return {
    title: "Get started",
    lead: "Assay gives an agent a job in a disposable sandbox, and keeps signed evidence of what it did.",
    live: Boolean(runner),
    body: (
      <>
        {runner && <div id="runner">{runner}</div>}
        <Section
          id="first"
          title="Run your first trial"
          hint={
            <>
              On <code>{SAMPLE}</code>, a small bug from the catalog. It needs no model key, and takes seconds.
            </>
          }
        >
          {!hasSample && <Notice tone="warn">This server has no catalog, so start from a terminal.</Notice>}
          {hasSample && (
            <div class="columns">
              {RUNS.map(({ agent, title, text, button }) => (
                <div class="card offer">
                  <h3>{title}</h3>
                  <p class="muted">{text}</p>
                  <Can scope="write">
                    <Form action={`/lab/run?agent=${agent}`}>
                      <input type="hidden" name="tasks" value={`catalog:${SAMPLE}`} />
                      <input type="hidden" name="agent" value={agent} />
                      <Button kind={agent === "oracle" ? "primary" : "normal"}>{button}</Button>
                    </Form>
                  </Can>
                </div>
              ))}
            </div>
          )}
        </Section>
        <Section id="terminal" title="Or from a terminal">
          {c.env.LOCAL !== "true" && <Command text={`assay login ${new URL(c.req.url).origin}`} />}
          <Command text={`assay run ${SAMPLE} --agent oracle`} />
        </Section>
        <Section id="next" title="Then">
          <div class="columns">
            {NEXT.map(([title, text, to, label]) => (
              <div class="card offer">
                <h3>{title}</h3>
                <p class="muted">{text}</p>
                <Link to={to}>{label}</Link>
              </div>
            ))}
          </div>
        </Section>
      </>
    ),
  };
}
