import type { UploadedVersion } from "../../../core/accounts/project.ts";
import { Problem } from "../../../core/problems.ts";
import type { TaskFiles } from "../../../core/tasks/files.ts";
import type { Org } from "../../platform/org.ts";
import type { Project } from "../projects/projects.ts";
import { changedFiles, changedParts, fingerprintsOf, newerSide, type TaskChanges } from "./changes.ts";
import { getTask } from "./details.ts";
import { withListings } from "./listings.ts";
import { listVersions, resolveVersions } from "./read.ts";
import { changedSettings, readSettings } from "./settings.ts";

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

/** `use` takes what it needs from the listing, and does not keep it. */
export async function withFiles<Value>(
  org: Org,
  { archive }: Pick<UploadedVersion, "archive">,
  use: (files: TaskFiles) => Value | Promise<Value>,
): Promise<Value> {
  const zip = await org.blobs.ranges(archive);
  return withListings(zip.size, async (open) => use((await open(zip)).files));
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
  // One listing at a time: two large ones do not fit in a Worker.
  const before =
    from &&
    (await withFiles(org, from, async (files) => ({
      settings: await readSettings(files),
      prints: await fingerprintsOf(files),
    })));
  const { settings, side } = await withFiles(org, to, async (files) => ({
    settings: before ? changedSettings(before.settings, await readSettings(files)) : [],
    side: await newerSide(before?.prints ?? new Map(), files),
  }));
  const changes = await (from && side.needsOlder
    ? withFiles(org, from, (files) => changedFiles(files, side))
    : changedFiles(new Map(), side));
  return { from: from?.id ?? null, to: to.id, ...changedParts(from ?? null, to), settings, ...changes };
}
