import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { didYouMean } from "../../../core/encoding/spelling.ts";
import { isWithin } from "../../../core/paths.ts";
import { messageOf, Problem } from "../../../core/problems.ts";
import {
  invalidTask,
  listTask,
  overlayTask,
  plainListing,
  TASK_MARKERS,
  type TaskEntry,
  type TaskFiles,
} from "../../../core/tasks/files.ts";
import { missingFamily } from "../../../core/tasks/formats/harbor.ts";
import { readTask, refuseSweBench } from "../../../core/tasks/formats/read.ts";
import type { TaskSpec } from "../../../core/tasks/spec.ts";
import { describeTask, type TaskFacts, TaskName } from "../../../core/tasks/version.ts";
import { digestStream, errorCode, readRange, streamFile } from "../host/files.ts";
import { PACKAGE_ROOT } from "../host/package.ts";
import { readArchiveFile } from "../tasks/unpack.ts";
import { catalog, findFamily } from "./catalog.ts";
import { readFolder, taskFolders } from "./folder.ts";

/** A task on this machine, read and checked exactly as the server will. */
export interface LocalTask {
  name: string;
  files: TaskFiles;
  spec: TaskSpec;
  facts: TaskFacts;
}

/** Each reference is a folder, a ZIP or a catalog key. All that is wrong is reported together, before anything is sent. */
export async function loadTasks(references: readonly string[]): Promise<LocalTask[]> {
  const tasks: LocalTask[] = [];
  const failures: { path: string; error: unknown }[] = [];
  for (const path of references.flatMap(pathsOf)) {
    try {
      tasks.push(await loadTask(path));
    } catch (error) {
      if (!(error instanceof Problem) && errorCode(error) === undefined) throw error;
      failures.push({ path, error });
    }
  }
  if (failures.length > 0) throw problemOf(failures);
  return tasks;
}

/** One problem for them all. Each of its lines starts with the task's path, if that is known. */
export function problemOf(failures: { path?: string; error: unknown }[]): Problem {
  const messages = failures.map(({ path, error }) => messageOf(error).replace(/^/gm, () => (path ? `${path}: ` : "")));
  const first = failures[0]?.error;
  return new Problem(first instanceof Problem ? first.code : "invalid_task", [...new Set(messages)].join("\n"));
}

export function pathsOf(reference: string): string[] {
  const keys = catalog();
  const builtIn = keys.get(reference);
  if (!existsSync(reference)) {
    if (builtIn) return [builtIn];
    const hint = didYouMean(reference, [...keys.keys()]) || " `assay task list` shows the catalog.";
    throw new Problem("invalid_request", `"${reference}" is not a catalog key, a folder or a ZIP.${hint}`);
  }
  if (!statSync(reference).isDirectory())
    return [TASK_MARKERS.includes(basename(reference)) ? resolve(reference, "..") : reference];
  const found = taskFolders(reference);
  return found.length > 0 ? found : [builtIn ?? reference];
}

export async function loadTask(path: string): Promise<LocalTask> {
  const isFolder = statSync(path).isDirectory();
  const entries = isFolder ? readFolder(path) : await readFile(path);
  const listed = listTask(entries);
  const files = await withFamily(unlessShipped(listed.files, path), path);
  const spec = await readTask(files);
  const name = TaskName.safeParse(
    (listed.wrapper ?? basename(resolve(path)).replace(isFolder ? "" : /\.zip$/i, ""))
      .normalize("NFC")
      .replaceAll("@", "-"),
  );
  if (!name.success) throw invalidTask(`the task's name: ${name.error.issues[0]?.message}.`);
  return { name: name.data, files, spec, facts: await describeTask(files, spec, digestStream, entries) };
}

/** The modes of Assay's own tasks are whatever installing it left, and their digests are pinned. */
function unlessShipped(files: TaskFiles, path: string): TaskFiles {
  const isShipped = ["fixtures", "environments"].some((folder) =>
    isWithin(realpathSync(path), resolve(realpathSync(PACKAGE_ROOT), folder)),
  );
  return isShipped ? plainListing(files) : files;
}

async function readFile(path: string): Promise<TaskEntry[]> {
  if (!statSync(path).isFile()) throw invalidTask("this is neither a folder nor a ZIP archive.");
  if (Buffer.from(await readRange(path, 0, 2)).toString() === "PK") return readArchiveFile(path);
  await refuseSweBench({ type: "file", path: basename(path), size: statSync(path).size, read: () => streamFile(path) });
  throw invalidTask("this is neither a folder nor a ZIP archive.");
}

/** A task version holds its family's files, so that it stands alone and its digest covers them. */
async function withFamily(files: TaskFiles, path: string): Promise<TaskFiles> {
  const name = await missingFamily(files);
  if (name === undefined) return files;
  const folder = findFamily(name, path);
  if (!folder)
    throw invalidTask(`task.toml: there is no environments/families/${name}/family.toml in any folder above the task.`);
  return overlayTask(unlessShipped(listTask(readFolder(folder)).files, folder), files);
}
