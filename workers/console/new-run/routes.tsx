import { DEFAULT_PROJECT } from "../../../core/evaluations/requests.ts";
import { Problem } from "../../../core/problems.ts";
import { pinnedName } from "../../../core/suites/suite.ts";
import { Button, Choices, Form, Notice, path, Section, Tabs } from "../kit/index.ts";
import { type Input } from "../page/input.ts";
import { type PageContext, Pages } from "../page/pages.ts";
import { chosenProject } from "../projects/choice.tsx";
import { runnerNotice } from "../runners/notice.tsx";
import { storeChosen, storeIfBuiltIn, suiteChoices, taskChoices } from "./choices.ts";
import { armsOf, launch } from "./launch.ts";
import { RunSettings } from "./settings.tsx";
import { TaskPicker } from "./task-picker.tsx";

export const runPages = new Pages();

runPages.page(["read"], "/lab", async (c) => {
  const [{ org, scopes }, { suite, kind, pool }, chosen] = [c.var, c.req.query(), c.req.queries("tasks") ?? []];
  const [{ project, picker }, notice] = await Promise.all([chosenProject(c), runnerNotice(c, pool || undefined)]);
  const [isRollout, bySuite, mayRun] = [kind === "rollout", suite !== undefined, scopes.includes("write")];
  const here = path`/lab?project=${project.slug}` + (isRollout ? "&kind=rollout" : "");
  const suites = bySuite ? await suiteChoices(org, project) : [];
  const what = bySuite ? (
    <div class="card picker-list">
      <Choices
        name="suite"
        label="Suites"
        options={suites}
        values={[pinnedName(suite ?? "") || (suites[0]?.value ?? "")]}
        required
      />
    </div>
  ) : (
    <TaskPicker name="tasks" many choices={await taskChoices(org, project, chosen)} chosen={chosen} />
  );
  return {
    title: isRollout ? "New rollout" : "Lab",
    crumbs: isRollout ? [["Rollouts", "/rollouts"]] : undefined,
    lead: "Choose tasks and an agent. Each trial runs in a fresh sandbox, and is graded in another.",
    actions: picker,
    body: (
      <>
        {notice}
        {!mayRun && <Notice>Your role can read results, but not start runs.</Notice>}
        <Tabs
          label="What to run"
          tabs={[
            { label: "Tasks", to: here, current: !bySuite },
            { label: "A suite", to: `${here}&suite=`, current: bySuite },
            ...(isRollout
              ? []
              : [
                  { label: "A public benchmark", to: path`/benchmarks?project=${project.slug}` },
                  { label: "A pack, by hand", to: path`/environments?project=${project.slug}` },
                ]),
          ]}
        />
        <Form action={isRollout ? "/rollouts" : "/lab/run"}>
          <input type="hidden" name="project" value={project.slug} />
          <div class="split">
            {what}
            <div class="card">
              <Section title="Run with">
                <RunSettings compares={!isRollout} />
                <Button disabled={!mayRun}>{isRollout ? "Start rollout" : "Start run"}</Button>
              </Section>
            </div>
          </div>
        </Form>
      </>
    ),
  };
});

async function start(c: PageContext, input: Input, operation: "run" | "rollout") {
  const [{ suite }, chosen] = [input.values, input.all("tasks")];
  if (suite === undefined && chosen.length === 0)
    throw new Problem("invalid_request", "Choose at least one task.", ["tasks"]);
  const arms = armsOf(input, { ...(suite && { suite }), tasks: chosen });
  const { project = DEFAULT_PROJECT } = input.values;
  await storeIfBuiltIn(c.var, project, suite);
  const tasks = await storeChosen(c.var, project, chosen);
  return launch(
    c.var.org,
    input,
    operation,
    arms.map((arm) => ({ ...arm, tasks })),
  );
}

runPages.action(["write"], "/lab/run", "createEvaluation", (c, input) => start(c, input, "run"));
runPages.action(["write"], "/rollouts", "createRollout", (c, input) => start(c, input, "rollout"));
