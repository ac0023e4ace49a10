import { z } from "zod";
import { ArchiveQuery, TaskDetails, UpdateTask, UploadedVersion } from "../../../core/accounts/project.ts";
import { LIMITS } from "../../../core/limits.ts";
import { PageQuery, pageOf } from "../../../core/pages.ts";
import { RecordCheck, TaskCheck } from "../../../core/task-checks/stored.ts";
import { PushTask, TaskName } from "../../../core/tasks/version.ts";
import { detailsOf } from "../../platform/access/audit.ts";
import { bytes } from "../../platform/http/router.ts";
import { created, Routes, replay } from "../../platform/http/routes.ts";
import { piecesOf } from "../../platform/r2.ts";
import { findOpenProject, findProject } from "../projects/projects.ts";
import { TaskChanges } from "./changes.ts";
import { readCheck, recordCheck } from "./checks.ts";
import { getTask, updateTask } from "./details.ts";
import { compareVersions, findVersion } from "./files.ts";
import { receiveZip } from "./inspect.ts";
import { pushTask, uploadTask } from "./push.ts";
import { listTasks, listVersions } from "./read.ts";

const InProject = z.object({ project: z.string().max(100).optional() });
const Version = z.string().max(100).optional();
const ByName = z.object({ name: TaskName });

export const taskRoutes = new Routes();

taskRoutes.post("/tasks", ["write"], {
  id: "uploadTask",
  summary: "Upload a task as a ZIP of up to 32 MiB. It is inspected, and never executed",
  query: InProject.extend({ name: TaskName.optional(), family: PushTask.shape.family }),
  upload: bytes("The ZIP", "application/zip"),
  maxBodyBytes: LIMITS.partBytes,
  limitsItself: true,
  reply: created(UploadedVersion, "The immutable version"),
  async handle({ c, caller, org, query }) {
    const { body } = c.req.raw;
    await using zip = await receiveZip(org, body ? piecesOf(body) : [], "The body");
    return await uploadTask(caller, query, { zip });
  },
});

taskRoutes.post("/task-versions", ["write"], {
  id: "pushTask",
  summary: "Make a task version from an uploaded blob, which may be of any allowed size",
  body: PushTask,
  reply: created(UploadedVersion, "The immutable version"),
  async handle({ c, caller, body }) {
    const began = Date.now();
    const version = await pushTask(caller, body);
    // Every start of a local server pushes the catalog, and only what is new belongs in the audit log.
    return body.shipped ? replay(c, Date.parse(version.created_at) < began, version) : version;
  },
});

taskRoutes.get("/tasks", ["read"], {
  id: "listTasks",
  summary: "List the latest version of each task",
  query: InProject.extend({ ...PageQuery.shape, ...ArchiveQuery.shape }),
  reply: pageOf(UploadedVersion),
  async handle({ org, query }) {
    const project = await findProject(org, query.project);
    return listTasks(org, project, query, query.archived === "true");
  },
});

taskRoutes.get("/tasks/{name}/versions", ["read"], {
  id: "listTaskVersions",
  summary: "List a task's versions, newest first",
  params: ByName,
  query: InProject.extend(PageQuery.shape),
  reply: pageOf(UploadedVersion),
  async handle({ org, params, query }) {
    const project = await findProject(org, query.project);
    return listVersions(org, project, params.name, query);
  },
});

taskRoutes.get("/tasks/{name}", ["read"], {
  id: "getTask",
  summary: "Get a task, with its latest version",
  params: ByName,
  query: InProject,
  reply: TaskDetails,
  async handle({ org, params, query }) {
    const project = await findProject(org, query.project);
    return getTask(org, project, params.name);
  },
});

taskRoutes.patch("/tasks/{name}", ["write"], {
  id: "updateTask",
  summary: "Change a task's notes or latest version, or archive or restore it",
  params: ByName,
  query: InProject,
  body: UpdateTask,
  reply: TaskDetails,
  async handle({ c, org, params, query, body }) {
    const project = await findOpenProject(org, query.project);
    c.set("audited", detailsOf(body, ["latest_version_id", "archived"]));
    return updateTask(org, project, params.name, body);
  },
});

taskRoutes.get("/tasks/{name}/changes", ["read"], {
  id: "getTaskChanges",
  summary: "Say what changed between two versions of a task",
  params: ByName,
  query: InProject.extend({
    from: Version.describe("A version's id or digest. By default, the one before `to`."),
    to: Version.describe("By default, the latest."),
  }),
  reply: TaskChanges,
  async handle({ org, params, query }) {
    const project = await findProject(org, query.project);
    return compareVersions(org, project, params.name, query);
  },
});

taskRoutes.get("/tasks/{name}/check", ["read"], {
  id: "getTaskCheck",
  summary: "Get what `assay task check` has found in a version",
  params: ByName,
  query: InProject.extend({ version: Version.describe("An id or a digest. By default, the latest.") }),
  reply: z.object({ check: TaskCheck.nullable().describe("Null if it has never been checked.") }),
  async handle({ org, params, query }) {
    const project = await findProject(org, query.project);
    const version = await findVersion(org, project, params.name, query.version);
    return { check: await readCheck(org, version) };
  },
});

taskRoutes.put("/tasks/{name}/check", ["write"], {
  id: "recordTaskCheck",
  summary: "Store the probes of `assay task check`, in place of earlier ones of the same checks",
  params: ByName,
  query: InProject,
  body: RecordCheck,
  reply: TaskCheck,
  async handle({ caller, org, params, query, body }) {
    const project = await findOpenProject(org, query.project);
    return recordCheck(caller, project, params.name, body);
  },
});
