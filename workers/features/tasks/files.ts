import type { UploadedVersion } from "../../../core/accounts/project.ts";
import { Problem } from "../../../core/problems.ts";
import { readArchive } from "../../../core/tasks/archive.ts";
import { listTask, type TaskFiles } from "../../../core/tasks/files.ts";
import { digestStream } from "../../platform/blobs.ts";
import type { Org } from "../../platform/org.ts";
import type { Project } from "../projects/projects.ts";
import { changedFiles, changedParts, type TaskChanges } from "./changes.ts";
import { getTask } from "./details.ts";
import { listVersions, resolveVersions } from "./read.ts";
import { changedSettings } from "./settings.ts";

/** One of a task's own versions, by id or by digest. By default, its latest. */
export async function findVersion(org: Org, project: Project, name: string, which?: string): Promise<UploadedVersion> {
  const { latest } = await getTask(org, project, name);
  if (which === undefined) return latest;
  const reference = which.startsWith("tv_") ? which : `${latest.name}@${which}`;
  const [version] = await resolveVersions(org, project, [reference]).catch((error: unknown) => {
    if (error instanceof Problem && error.code === "unknown_task") return [];
    throw error;
  });
  if (version?.name !== latest.name) throw new Problem("not_found", `"${latest.name}" has no version ${which}.`);
  return version;
}

export async function filesOf(org: Org, { archive }: UploadedVersion): Promise<TaskFiles> {
  return listTask(await readArchive(await org.blobs.ranges(archive))).files;
}

/** By default, from the version that was stored before `to`. */
export async function compareVersions(
  org: Org,
  project: Project,
  name: string,
  which: { from?: string; to?: string },
): Promise<TaskChanges> {
  const to = await findVersion(org, project, name, which.to);
  const [from] =
    which.from === undefined
      ? (await listVersions(org, project, name, { cursor: `${to.created_at}/${to.id}`, limit: 1 })).items
      : [await findVersion(org, project, name, which.from)];
  const [before, after] = await Promise.all([from ? filesOf(org, from) : new Map(), filesOf(org, to)]);
  const changes = await changedFiles(before, after, digestStream);
  const settings = from ? await changedSettings(before, after) : [];
  return { from: from?.id ?? null, to: to.id, ...changedParts(from ?? null, to), settings, ...changes };
}
