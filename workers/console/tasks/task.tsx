import { UpdateTask } from "../../../core/accounts/project.ts";
import { formatBytes, KiB } from "../../../core/limits.ts";
import { Problem } from "../../../core/problems.ts";
import { readInstructions } from "../../../core/tasks/formats/read.ts";
import { obstacleTo } from "../../../core/tasks/version.ts";
import { findOpenProject } from "../../features/projects/projects.ts";
import { CHANGE_LIMITS, textOf } from "../../features/tasks/changes.ts";
import { updateTask } from "../../features/tasks/details.ts";
import { withFiles } from "../../features/tasks/files.ts";
import { detailsOf } from "../../platform/access/audit.ts";
import { download } from "../../platform/http/router.ts";
import {
  Button,
  Code,
  Empty,
  Facts,
  Form,
  Link,
  Notice,
  Press,
  Section,
  TextArea,
  Time,
  useVisit,
  withQuery,
} from "../kit/index.ts";
import { parse } from "../page/input.ts";
import { type PageContext, Pages } from "../page/pages.ts";
import { reviewPanel } from "../reviews/panel.tsx";
import { CheckFindings } from "./check.tsx";
import { shownTask, TASK, taskView } from "./frame.tsx";
import { ShortDigest, taskPath } from "./list.tsx";

const LISTED_FILES = 1000;
const LAYOUTS = { harbor: "Harbor", "terminal-bench": "Terminal-Bench 1", pack: "Pack" };

export const taskPages = new Pages();

taskPages.page(["read"], TASK, async (c) => {
  const shown = await shownTask(c);
  const { project, task, version } = shown;
  const steps = await withFiles(c.var.org, version, readInstructions);
  const [at, obstacle, isOpen] = [taskPath(task), obstacleTo(version, false), task.archived_at === null];
  return taskView(
    shown,
    "",
    <>
      {obstacle && (
        <Notice tone="warn" title="This version cannot run as it is">
          {obstacle}
        </Notice>
      )}
      <div class="split">
        <div class="aside">
          {steps.map(({ name, instruction }) => (
            <Section title={name === null ? "Instruction" : `Step: ${name}`}>
              <Code text={instruction} label="Instruction" />
            </Section>
          ))}
          {await reviewPanel(c, version.id)}
        </div>
        <div class="aside">
          <Section title="This version">
            <Facts
              of={{
                Digest: <ShortDigest of={version.digest} />,
                Layout: LAYOUTS[version.layout],
                Image: version.image ? <code>{version.image}</code> : "The runner's toolchain",
                Solution: version.has_solution ? "Included" : "None, so the oracle cannot run",
                Stored: <Time at={version.created_at} />,
                By: version.uploaded_by?.name,
                Files: <Link to={`${at}/zip?version=${version.id}`}>Download the ZIP</Link>,
              }}
            />
          </Section>
          {c.var.scopes.includes("write") && project.archivedAt === null ? (
            <>
              <Form action={`${at}/notes`}>
                <TextArea
                  name="notes"
                  label="Notes"
                  value={task.notes}
                  maxlength={2000}
                  hint="For people. No agent sees them."
                />
                <Button kind="normal">Save notes</Button>
              </Form>
              <Press
                action={`${at}/archive`}
                kind={isOpen ? "danger" : "normal"}
                confirm={
                  isOpen ? "Archive this task? No run can name it until it is restored. Its results stay." : undefined
                }
                values={{ archived: String(isOpen) }}
              >
                {isOpen ? "Archive task" : "Restore task"}
              </Press>
            </>
          ) : (
            task.notes && (
              <Section title="Notes">
                <p class="prose">{task.notes}</p>
              </Section>
            )
          )}
        </div>
      </div>
    </>,
  );
});

taskPages.page(["read"], `${TASK}/zip`, async (c) => {
  const { version } = await shownTask(c);
  const { body, size } = await c.var.org.blobs.get(version.archive);
  return download(body, size, `${version.name}.zip`);
});

taskPages.page(["read"], `${TASK}/check`, async (c) => {
  const shown = await shownTask(c);
  return taskView(shown, "/check", <CheckFindings check={shown.check} project={shown.project.slug} />);
});

function FileList({ paths, more, chosen }: { paths: string[]; more: number; chosen: string }) {
  const { url } = useVisit();
  return (
    <nav class="picks mono" aria-label="Files">
      {paths.map((path) => (
        <a href={withQuery(url, { path })} aria-current={path === chosen ? "true" : undefined}>
          {path}
        </a>
      ))}
      {more > 0 && <p class="muted">The ZIP has {more} more.</p>}
    </nav>
  );
}

taskPages.page(["read"], `${TASK}/files`, async (c) => {
  const shown = await shownTask(c);
  const wanted = c.req.query("path");
  const { paths, more, entry, text } = await withFiles(c.var.org, shown.version, async (files) => {
    const entries = [...files.values()].filter(({ type }) => type !== "dir");
    const entry = wanted ? files.get(wanted) : (files.get("task.toml") ?? entries[0]);
    if (!entry) throw new Problem("not_found", `This version has no file ${wanted}.`);
    const paths = entries.slice(0, LISTED_FILES).map(({ path }) => path);
    return { paths, more: entries.length - paths.length, entry, text: await textOf(entry) };
  });
  const size = entry.type === "file" ? entry.size : 0;
  return taskView(
    shown,
    "/files",
    <div class="split flipped">
      <FileList paths={paths} more={more} chosen={entry.path} />
      <Section title={entry.path} hint={size < KiB ? `${size} bytes` : formatBytes(size)}>
        {text === null ? (
          <Empty title="Not shown">
            It is binary, or larger than {formatBytes(CHANGE_LIMITS.textBytes)}. The ZIP has it.
          </Empty>
        ) : (
          <Code text={text} label="The file" />
        )}
      </Section>
    </div>,
  );
});

export async function changeTask(c: PageContext, request: UpdateTask, notice: string) {
  const [{ org }, changes] = [c.var, parse(UpdateTask, request)];
  const project = await findOpenProject(org, c.req.param("project"));
  const { id } = await updateTask(org, project, c.req.param("name") ?? "", changes);
  return { notice, target: id, details: detailsOf(changes, ["latest_version_id", "archived"]) };
}

taskPages.action(["write"], `${TASK}/notes`, "updateTask", (c, { values }) =>
  changeTask(c, { notes: values.notes ?? "" }, "Saved."),
);

taskPages.action(["write"], `${TASK}/archive`, "updateTask", (c, { values }) => {
  const archived = values.archived !== "false";
  return changeTask(c, { archived }, archived ? "Archived. Its results, and suites that pin it, stay." : "Restored.");
});
