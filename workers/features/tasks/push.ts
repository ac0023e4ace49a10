import { eq, sql } from "drizzle-orm";
import type { UploadedVersion } from "../../../core/accounts/project.ts";
import { type Bytes, fromUtf8 } from "../../../core/encoding/bytes.ts";
import { digestOf } from "../../../core/encoding/digest.ts";
import { Problem } from "../../../core/problems.ts";
import { readArchive } from "../../../core/tasks/archive.ts";
import { listTask } from "../../../core/tasks/files.ts";
import { readTask } from "../../../core/tasks/formats/read.ts";
import { describeTask, factsOfSpec, type PushTask, type TaskFacts, TaskName } from "../../../core/tasks/version.ts";
import type { Caller } from "../../platform/access/authenticate.ts";
import { countUpload } from "../../platform/access/quotas.ts";
import { digestStream } from "../../platform/blobs.ts";
import type { Org } from "../../platform/org.ts";
import { findOpenProject } from "../projects/projects.ts";
import { resolveVersions, taskId, versionId } from "./read.ts";
import { latestAfterShipping } from "./shipped.ts";
import { tasks, taskVersions } from "./tables.ts";

/** The name of a task that is given none and does not name itself, such as its file's. */
type Fallback = { fallback?: string };

interface Content {
  facts: TaskFacts;
  archive: string;
  name: string | null;
}

/**
 * Stores a version. Unless it is `shipped`, that makes it the task's latest and restores an archived task. The same
 * files under the same name are the same version.
 * `zip` is the archive itself, if it is not yet a blob. It becomes one only if the task is accepted.
 */
export async function pushTask(
  { org, actor }: Pick<Caller, "org" | "actor">,
  request: PushTask & Fallback,
  zip?: Bytes,
): Promise<UploadedVersion> {
  const project = await findOpenProject(org, request.project);
  const content = request.archive ? await inspect(org, request.archive, zip) : await recall(org, request.digest ?? "");
  const name = TaskName.safeParse(request.name ?? content.name ?? request.fallback).data?.normalize("NFC");
  if (name === undefined) {
    throw new Problem("invalid_request", "name: is required, since the task does not name itself. Add ?name=NAME.", [
      "name",
    ]);
  }
  const { facts, archive } = content;
  if (zip) await org.blobs.put(archive, zip);
  const [id, latestVersionId] = await Promise.all([taskId(project, name), versionId(project, name, facts.digest)]);
  const row = { orgId: org.id, createdAt: Date.now() };
  const changes = request.shipped
    ? { latestVersionId: latestAfterShipping(name, latestVersionId) }
    : { latestVersionId, archivedAt: null };
  await org.db.batch([
    org.db
      .insert(tasks)
      .values({ ...row, id, projectId: project.id, name, latestVersionId })
      .onConflictDoUpdate({ target: tasks.id, set: changes }),
    org.db
      .insert(taskVersions)
      .values({ ...row, id: latestVersionId, taskId: id, digest: facts.digest, archive, facts, uploadedBy: actor })
      .onConflictDoUpdate({
        target: taskVersions.id,
        // Its digests stay, since they say what its stored trials ran on.
        set: { facts: sql`json_set(excluded.facts, '$.digests', ${taskVersions.facts} -> 'digests')` },
      }),
  ]);
  const [version] = await resolveVersions(org, project, [latestVersionId]);
  if (!version) throw new Error("The version just stored is gone.");
  return version;
}

export const isZip = (bytes: Bytes) => fromUtf8(bytes.subarray(0, 2)) === "PK";

/** A ZIP that came whole in one request. */
export async function uploadTask(
  caller: Caller,
  where: Pick<PushTask, "name" | "project"> & Fallback,
  zip: Bytes,
): Promise<UploadedVersion> {
  await countUpload(caller, zip.length);
  return pushTask(caller, { ...where, archive: await digestOf(zip) }, zip);
}

async function inspect(org: Org, archive: string, zip: Bytes | undefined): Promise<Content> {
  const entries = await readArchive(
    zip
      ? { size: zip.length, read: async (offset, length) => zip.subarray(offset, offset + length) }
      : await org.blobs.ranges(archive),
  );
  const { files, wrapper } = listTask(entries);
  const spec = await readTask(files);
  return { facts: await describeTask(files, spec, digestStream, entries), archive, name: wrapper ?? spec.name };
}

async function recall(org: Org, digest: string): Promise<Content> {
  const known = await org.select(taskVersions, eq(taskVersions.digest, digest)).get();
  if (!known) throw new Problem("blob_missing", `No stored task has the digest ${digest}. Upload its ZIP.`);
  // An earlier release may have refused what this one runs.
  const { files } = listTask(await readArchive(await org.blobs.ranges(known.archive)));
  return { facts: { ...known.facts, ...factsOfSpec(await readTask(files)) }, archive: known.archive, name: null };
}
