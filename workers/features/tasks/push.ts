import { eq, sql } from "drizzle-orm";
import type { UploadedVersion } from "../../../core/accounts/project.ts";
import { Problem } from "../../../core/problems.ts";
import type { ByteRanges } from "../../../core/tasks/archive-bytes.ts";
import { readTask } from "../../../core/tasks/formats/read.ts";
import { factsOfSpec, type PushTask, TaskName } from "../../../core/tasks/version.ts";
import type { Caller } from "../../platform/access/authenticate.ts";
import { countUpload, quotasOfOrg } from "../../platform/access/quotas.ts";
import type { Org } from "../../platform/org.ts";
import type { Staged } from "../../platform/staged.ts";
import { findOpenProject } from "../projects/projects.ts";
import { withFiles } from "./files.ts";
import { type Inspection, inspect } from "./inspect.ts";
import { resolveVersions, taskId, versionId } from "./read.ts";
import { latestAfterShipping } from "./shipped.ts";
import { tasks, taskVersions } from "./tables.ts";

/** The name of a task that is given none and does not name itself, such as its file's. */
type Fallback = { fallback?: string };

type Content = Inspection & { archive: string };

/** ZIPs that are not blobs. The task's becomes one only if the task is accepted. */
interface Sent {
  zip?: Staged;
  family?: ByteRanges | undefined;
}

/**
 * Stores a version. Unless it is `shipped`, that makes it the task's latest and restores an archived task. The same
 * files under the same name are the same version.
 */
export async function pushTask(
  { org, actor }: Pick<Caller, "org" | "actor">,
  request: PushTask & Fallback,
  sent: Sent = {},
): Promise<UploadedVersion> {
  const project = await findOpenProject(org, request.project);
  const content = await contentOf(org, request, sent);
  await using merged = content.merged;
  const name = TaskName.safeParse(request.name ?? content.name ?? request.fallback).data?.normalize("NFC");
  if (name === undefined) {
    throw new Problem("invalid_request", "name: is required, since the task does not name itself. Add ?name=NAME.", [
      "name",
    ]);
  }
  const { facts, archive } = content;
  if (merged && (await org.blobs.sizeOf(archive)) === null)
    await countUpload({ org, quotas: await quotasOfOrg(org), attempt: null }, merged.size);
  await (merged ?? sent.zip)?.keep();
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

/** A ZIP that came whole in one request. */
export async function uploadTask(
  caller: Caller,
  where: Pick<PushTask, "name" | "project" | "family"> & Fallback,
  { zip, family }: Sent & { zip: Staged },
): Promise<UploadedVersion> {
  await countUpload(caller, async () => zip.size - ((await caller.org.blobs.sizeOf(zip.digest)) ?? 0));
  return pushTask(caller, { ...where, archive: zip.digest }, { zip, family });
}

async function contentOf(org: Org, { archive, family, digest = "" }: PushTask, sent: Sent): Promise<Content> {
  if (archive === undefined) return recall(org, digest);
  const familyZip = sent.family ?? (family === undefined ? undefined : await org.blobs.ranges(family));
  const found = await inspect(org, sent.zip ?? (await org.blobs.ranges(archive)), familyZip);
  return { ...found, archive: found.merged?.digest ?? archive };
}

async function recall(org: Org, digest: string): Promise<Content> {
  const known = await org.select(taskVersions, eq(taskVersions.digest, digest)).get();
  if (!known) throw new Problem("blob_missing", `No stored task has the digest ${digest}. Upload its ZIP.`);
  // An earlier release may have refused what this one runs.
  const facts = await withFiles(org, known, async (files) => factsOfSpec(await readTask(files)));
  return { facts: { ...known.facts, ...facts }, archive: known.archive, name: null };
}
