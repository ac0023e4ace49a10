import { z } from "zod";
import type { UploadedVersion } from "../../../core/accounts/project.ts";
import { plural } from "../../../core/encoding/text.ts";
import { PageQuery } from "../../../core/pages.ts";
import { formatTime } from "../../../core/reports/numbers.ts";
import { changedParts } from "../../features/tasks/changes.ts";
import { checkStatuses } from "../../features/tasks/checks.ts";
import { compareVersions } from "../../features/tasks/files.ts";
import { listVersions } from "../../features/tasks/read.ts";
import {
  Badge,
  Can,
  Diff,
  Filters,
  Fold,
  Link,
  Notice,
  Pager,
  Press,
  Section,
  Select,
  Status,
  Table,
  Time,
} from "../kit/index.ts";
import { queryOf } from "../page/input.ts";
import { Pages } from "../page/pages.ts";
import { ALL } from "../projects/choice.tsx";
import { shownTask, TASK, taskView } from "./frame.tsx";
import { ShortDigest, taskPath, UploadForm } from "./list.tsx";
import { changeTask } from "./task.tsx";

export const versionPages = new Pages();

/** As far as it can be told without opening the versions. */
function outline(before: UploadedVersion, after: UploadedVersion): string {
  const limits = new Set([before, after].flatMap(({ timeout_sec }) => timeout_sec ?? []));
  const changed = [...changedParts(before, after).parts, ...(limits.size > 1 ? ["time limit"] : [])];
  return changed.join(", ") || "settings or other files";
}

versionPages.page(["read"], `${TASK}/versions`, async (c) => {
  const shown = await shownTask(c);
  const [{ org }, { project, task }] = [c.var, shown];
  const { items, next_cursor } = await listVersions(org, project, task.name, queryOf(c, PageQuery));
  const checks = await checkStatuses(org, items);
  const at = taskPath(task);
  const changeIn = (version: UploadedVersion) => {
    const before = items[items.indexOf(version) + 1];
    if (!before && next_cursor === null) return <span class="muted">First version</span>;
    return <Link to={`${at}/changes?to=${version.id}`}>{before ? outline(before, version) : "Show"}</Link>;
  };
  return taskView(
    shown,
    "/versions",
    <>
      <Table
        label="Versions"
        rows={items}
        columns={[
          {
            head: "Version",
            cell: ({ id, digest }) => (
              <>
                <Link to={`${at}?version=${id}`}>
                  <ShortDigest of={digest} />
                </Link>{" "}
                {id === task.latest.id && <Badge tone="good">latest</Badge>}
              </>
            ),
          },
          { head: "What changed", cell: changeIn },
          { head: "Check", cell: ({ id }) => <Status of={checks.get(id) ?? "unchecked"} /> },
          { head: "By", cell: ({ uploaded_by }) => uploaded_by?.name },
          { head: "Stored", cell: ({ created_at }) => <Time at={created_at} /> },
        ]}
        actions={({ id }) =>
          id !== task.latest.id && (
            <Can scope="write">
              <Press action={`${at}/latest/${id}`}>Make latest</Press>
            </Can>
          )
        }
      />
      <Pager next={next_cursor} />
      {project.archivedAt === null && (
        <Can scope="write">
          <Section title="Upload a new version" hint="Runs and suites keep the versions that they pinned.">
            <UploadForm project={project.slug} name={task.name} />
          </Section>
        </Can>
      )}
    </>,
  );
});

versionPages.action(["write"], `${TASK}/latest/:version`, "updateTask", (c) =>
  changeTask(c, { latest_version_id: c.req.param("version") }, "The task's name now stands for that version."),
);

const Which = z.object({ from: z.string().max(100).optional(), to: z.string().max(100).optional() });

versionPages.page(["read"], `${TASK}/changes`, async (c) => {
  const shown = await shownTask(c);
  const [{ org }, { project, task }] = [c.var, shown];
  const [{ from, to, parts, settings, can_regrade, files, diff, truncated }, { items }] = await Promise.all([
    compareVersions(org, project, task.name, queryOf(c, Which)),
    listVersions(org, project, task.name, ALL),
  ]);
  const options = items.map(({ id, digest, created_at }) => ({
    value: id,
    label: `${digest.replace("sha256:", "").slice(0, 10)} · ${formatTime(created_at)}`,
  }));
  const changed = [...parts, ...(settings?.map(({ name }) => name) ?? ["perhaps its settings"])];
  const summary = changed.length === 0 ? "Nothing that a run uses has changed" : `Changed: ${changed.join(", ")}`;
  return taskView(
    shown,
    "/versions",
    <>
      <Filters submit="Compare">
        <Select
          name="from"
          label="From"
          options={[{ value: "", label: "The version before" }, ...options]}
          value={from ?? ""}
        />
        <Select name="to" label="To" options={options} value={to} />
      </Filters>
      {from !== null && (
        <Notice tone={can_regrade ? "info" : "warn"} title={summary}>
          {can_regrade
            ? "The instruction and the environment are the same, so earlier runs can be regraded with no agent."
            : "An agent would meet a different task, so earlier runs cannot be regraded."}
          {can_regrade && settings?.length !== 0 && " A regrade judges work that was done under the old settings."}
        </Notice>
      )}
      <Table
        label="Changed settings"
        rows={settings ?? []}
        columns={[
          { head: "Setting", cell: ({ name }) => name },
          { head: "From", cell: (each) => each.from ?? "not set" },
          { head: "To", cell: (each) => each.to ?? "not set" },
        ]}
      />
      <Section title={`${plural(files.length, "file")} changed`}>
        {truncated && (
          <Fold title="Some changes are too large to show. List the files">
            <Table
              label="Changed files"
              rows={files}
              columns={[
                { head: "File", cell: ({ path }) => <code>{path}</code> },
                { head: "Change", cell: ({ status }) => status },
              ]}
            />
          </Fold>
        )}
        <Diff text={diff} />
      </Section>
    </>,
  );
});
