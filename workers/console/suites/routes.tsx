import { clip, plural } from "../../../core/encoding/text.ts";
import { PageQuery } from "../../../core/pages.ts";
import { Problem } from "../../../core/problems.ts";
import { PINS } from "../../../core/suites/pins.ts";
import { CreateSuite, isBuiltIn } from "../../../core/suites/suite.ts";
import { findProject } from "../../features/projects/projects.ts";
import { createSuite } from "../../features/suites/create.ts";
import { getSuite, listSuites } from "../../features/suites/read.ts";
import {
  Badge,
  Button,
  ButtonLink,
  Can,
  CreateLink,
  Field,
  Form,
  Link,
  Pager,
  path,
  Section,
  Table,
  TextArea,
  Time,
} from "../kit/index.ts";
import { storeChosen, taskChoices } from "../new-run/choices.ts";
import { TaskPicker } from "../new-run/task-picker.tsx";
import { parse, queryOf } from "../page/input.ts";
import { Pages } from "../page/pages.ts";
import { chosenProject } from "../projects/choice.tsx";
import { ShortDigest, TaskLink } from "../tasks/list.tsx";

export const suitePages = new Pages();

const runOf = (project: string, suite: string) => path`/lab?project=${project}&suite=${suite}`;

suitePages.page(["read"], "/suites", async (c) => {
  const [query, { project, picker }] = [queryOf(c, PageQuery), await chosenProject(c)];
  const { items, next_cursor } = await listSuites(c.var.org, project, query);
  const unstored = PINS.filter((pin) => !query.cursor && !items.some(({ name }) => name === pin.name)).map((pin) => ({
    ...pin,
    task_count: Object.keys(pin.tasks).length,
    created_at: null,
  }));
  return {
    title: "Suites",
    lead: "A suite pins task versions under a name, for good, so that its runs can be compared.",
    actions: (
      <>
        {picker}
        <CreateLink to={path`/suites/new?project=${project.slug}`}>New suite</CreateLink>
      </>
    ),
    body: (
      <>
        <Table
          label="Suites"
          rows={[...unstored, ...items]}
          columns={[
            {
              head: "Suite",
              cell: ({ name, description, created_at }) => (
                <>
                  {created_at ? (
                    <Link to={path`/suites/${project.slug}/${name}`}>{name}</Link>
                  ) : (
                    <strong>{name}</strong>
                  )}{" "}
                  {isBuiltIn(name) && <Badge>built in</Badge>}
                  <small class="brief">{clip(description, 200)}</small>
                </>
              ),
            },
            { head: "Tasks", number: true, cell: ({ task_count }) => task_count },
            {
              head: "Stored",
              cell: ({ created_at }) =>
                created_at ? <Time at={created_at} /> : <span class="muted">At its first run</span>,
            },
          ]}
          actions={({ name }) => (
            <Can scope="write">
              <ButtonLink to={runOf(project.slug, name)}>Run</ButtonLink>
            </Can>
          )}
        />
        <Pager next={next_cursor} />
      </>
    ),
  };
});

suitePages.page(["write"], "/suites/new", async (c) => {
  const { project, picker } = await chosenProject(c);
  return {
    title: "New suite",
    crumbs: [["Suites", path`/suites?project=${project.slug}`]],
    lead: "It pins each task's latest version. A suite never changes: a later one gets a new name.",
    actions: picker,
    body: (
      <Form action="/suites">
        <input type="hidden" name="project" value={project.slug} />
        <div class="split">
          <TaskPicker name="tasks" many choices={await taskChoices(c.var.org, project, [])} chosen={[]} />
          <div class="card form">
            <Field name="name" label="Name" required placeholder="nightly-v1" />
            <TextArea name="description" label="Description" maxlength={2000} />
            <Button>Create suite</Button>
          </div>
        </div>
      </Form>
    ),
  };
});

suitePages.action(["write"], "/suites", "createSuite", async (c, input) => {
  if (input.all("tasks").length === 0) throw new Problem("invalid_request", "Choose at least one task.", ["tasks"]);
  const request = parse(CreateSuite, { ...input.values, tasks: input.all("tasks") });
  const tasks = await storeChosen(c.var, request.project, request.tasks);
  const { suite } = await createSuite(c.var.org, { ...request, tasks });
  return { to: path`/suites/${suite.project}/${suite.name}`, notice: `Created ${suite.name}.`, target: suite.name };
});

suitePages.page(["read"], "/suites/:project/:name", async (c) => {
  const project = await findProject(c.var.org, c.req.param("project"));
  const { name, description, tasks } = await getSuite(c.var.org, project, c.req.param("name"));
  return {
    title: name,
    badge: isBuiltIn(name) && <Badge>built in</Badge>,
    crumbs: [["Suites", path`/suites?project=${project.slug}`]],
    lead: description,
    actions: (
      <Can scope="write">
        <ButtonLink to={path`/sweeps/new?project=${project.slug}&suite=${name}`}>Schedule</ButtonLink>
        <ButtonLink to={runOf(project.slug, name)} kind="primary">
          Run
        </ButtonLink>
      </Can>
    ),
    body: (
      <Section title={plural(tasks.length, "task")}>
        <Table
          label="Tasks"
          rows={tasks}
          columns={[
            { head: "Task", cell: (version) => <TaskLink version={version} pinned /> },
            { head: "Version", cell: ({ digest }) => <ShortDigest of={digest} /> },
            { head: "Stored", cell: ({ created_at }) => <Time at={created_at} /> },
          ]}
        />
      </Section>
    ),
  };
});
