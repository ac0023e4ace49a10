import { z } from "zod";
import { ArchiveQuery } from "../../../core/accounts/project.ts";
import { clip } from "../../../core/encoding/text.ts";
import { formatBytes, KiB, LIMITS } from "../../../core/limits.ts";
import { PageQuery } from "../../../core/pages.ts";
import { TaskName, type TaskVersion } from "../../../core/tasks/version.ts";
import { checkStatuses } from "../../features/tasks/checks.ts";
import { receiveZip } from "../../features/tasks/inspect.ts";
import { uploadTask } from "../../features/tasks/push.ts";
import { listTasks } from "../../features/tasks/read.ts";
import {
  Badge,
  Button,
  Can,
  Command,
  Empty,
  Field,
  Form,
  Link,
  path,
  Section,
  Status,
  Table,
  Tabs,
  Time,
} from "../kit/index.ts";
import { type Input, parse, queryOf } from "../page/input.ts";
import { type PageContext, Pages } from "../page/pages.ts";
import { chosenProject } from "../projects/choice.tsx";

export const taskListPages = new Pages();

export const taskPath = ({ project, name }: Pick<TaskVersion, "project" | "name">) => path`/tasks/${project}/${name}`;

export function TaskLink({ version, pinned }: { version: TaskVersion; pinned?: boolean }) {
  return (
    <>
      <Link to={taskPath(version) + (pinned ? `?version=${version.id}` : "")}>{version.name}</Link>{" "}
      {version.layout === "pack" && <Badge tone="info">pack</Badge>} {version.held_out && <Badge>held out</Badge>}
      <small class="brief">{clip(version.description, 160)}</small>
    </>
  );
}

export function ShortDigest({ of }: { of: string }) {
  return <code title={of}>{of.replace("sha256:", "").slice(0, 10)}</code>;
}

/** Given a `name`, the ZIP is a new version of that task. */
export function UploadForm({ project, name }: { project: string; name?: string }) {
  return (
    <Form action={path`/projects/${project}/tasks`} upload>
      <Field
        name="zip"
        type="file"
        accept=".zip,application/zip"
        required
        label="ZIP archive"
        hint={`A Harbor or Terminal-Bench task, up to ${formatBytes(LIMITS.partBytes)}. It is inspected, and never executed.`}
      />
      <Field
        name="family"
        type="file"
        accept=".zip,application/zip"
        label="Its family's ZIP"
        hint="Only if task.toml names a family of your own: the folder that holds family.toml."
      />
      {name === undefined ? (
        <Field
          name="name"
          label="Name"
          hint="By default, the name of its folder. A name that exists gets a new version."
        />
      ) : (
        <input type="hidden" name="name" value={name} />
      )}
      <Button>Upload</Button>
    </Form>
  );
}

taskListPages.page(["read"], "/tasks", async (c) => {
  const query = queryOf(c, PageQuery.extend(ArchiveQuery.shape));
  const archived = query.archived === "true";
  const { project, picker } = await chosenProject(c);
  const page = await listTasks(c.var.org, project, query, archived);
  const checks = await checkStatuses(c.var.org, page.items);
  const here = path`/tasks?project=${project.slug}`;
  const empty = archived ? (
    <Empty title="No archived tasks">An archived task keeps its results, and can be restored.</Empty>
  ) : (
    <Empty title="No tasks yet">
      <p>
        Upload one, or run one from the catalog in the <Link to={path`/lab?project=${project.slug}`}>Lab</Link>.
      </p>
    </Empty>
  );
  return {
    title: "Tasks",
    lead: "A task is an instruction, a starting environment and a hidden grader. Its versions never change.",
    actions: picker,
    body: (
      <>
        <Tabs
          label="Tasks"
          tabs={[
            { label: "Open", to: here, current: !archived },
            { label: "Archived", to: `${here}&archived=true`, current: archived },
          ]}
        />
        <Table
          label="Tasks"
          rows={page}
          empty={empty}
          columns={[
            { head: "Task", cell: (version) => <TaskLink version={version} /> },
            { head: "Check", cell: ({ id }) => <Status of={checks.get(id) ?? "unchecked"} /> },
            { head: "Version", cell: ({ digest }) => <ShortDigest of={digest} /> },
            { head: "Files", number: true, cell: ({ files }) => files },
            { head: "Stored", cell: ({ created_at }) => <Time at={created_at} /> },
          ]}
        />
        {!archived && project.archivedAt === null && (
          <Can scope="write">
            <div class="columns">
              <Section title="Upload a task">
                <UploadForm project={project.slug} />
              </Section>
              <Section title="Or from a terminal" hint="For a folder, for many tasks, or for one that is larger.">
                <Command text="assay task init my-task" />
                <Command text={`assay task push my-task --project ${project.slug}`} />
              </Section>
            </div>
          </Can>
        )}
      </>
    ),
  };
});

async function upload(c: PageContext<"/projects/:project/tasks">, input: Input) {
  const file = input.upload("zip");
  await using zip = await file.staged;
  await using family = await input.uploads.get("family")?.staged;
  const { name } = parse(z.object({ name: TaskName.optional() }), input.values);
  const fallback = file.name.replace(/\.zip$/i, "");
  const version = await uploadTask(c.var, { project: c.req.param("project"), name, fallback }, { zip, family });
  return { to: taskPath(version), notice: `Stored ${version.name}.`, target: version.id };
}

taskListPages.action(
  ["write"],
  "/projects/:project/tasks",
  "uploadTask",
  upload,
  2 * LIMITS.partBytes + 16 * KiB,
  (c) =>
    (...file) =>
      receiveZip(c.var.org, ...file),
);
