import { existsSync, lstatSync, readdirSync, readlinkSync, statSync } from "node:fs";
import { join, normalize } from "node:path";
import { checkTaskSize, invalidTask, TASK_MARKERS, type TaskEntry, type TaskFile } from "../../../core/tasks/files.ts";
import { streamFile, streamInto } from "../host/files.ts";
import { announceLongRun } from "../host/long-run.ts";

/** A folder that has lost its task.toml must be reported, not quietly left out of the count. */
export const TASK_MARKS = [...TASK_MARKERS, "tests/test.sh", "run-tests.sh"];
export const SEARCH_DEPTH = 4;
export const NOT_SEARCHED = /^(\.|node_modules$|__MACOSX$)/;
const MANY_ENTRIES = 2000;

/** Lists a folder as an archive of it would be listed. Links are kept as links. `skips` is asked of each path. */
export function readFolder(given: string, skips = (_path: string) => false): TaskEntry[] {
  const root = normalize(given);
  const entries: TaskEntry[] = [];
  const folders = [""];
  for (const folder of folders) {
    for (const name of readdirSync(join(root, folder))) {
      const path = folder === "" ? name : `${folder}/${name}`;
      if (path === ".git" || skips(path)) continue;
      if (name.includes("\uFFFD")) throw invalidTask(`${path}: the name is not UTF-8. Rename it.`);
      const stats = lstatSync(`${root}/${path}`);
      const mode = stats.mode & 0o7777;
      if (stats.isFile()) entries.push({ type: "file", path, size: stats.size, mode, read: readerOf(root, path) });
      else if (stats.isSymbolicLink()) entries.push({ type: "link", path, target: readlinkSync(join(root, path)) });
      else if (!stats.isDirectory()) throw invalidTask(`${path}: a task holds only files, folders and links.`);
      else {
        entries.push({ type: "dir", path, mode });
        folders.push(path);
      }
      checkTaskSize(entries.length, 0);
      if (entries.length === MANY_ENTRIES) announceLongRun();
    }
  }
  return entries;
}

function readerOf(root: string, path: string): TaskFile["read"] {
  return (scratch) => (scratch ? streamInto(`${root}/${path}`, scratch) : streamFile(`${root}/${path}`));
}

/** The folder itself if it is a task, and otherwise the tasks under it. */
export function taskFolders(folder: string, depth = 0): string[] {
  if (TASK_MARKS.some((mark) => existsSync(join(folder, mark)))) return [folder];
  if (depth === SEARCH_DEPTH) return [];
  return readdirSync(folder)
    .filter((name) => !NOT_SEARCHED.test(name))
    .sort()
    .map((name) => join(folder, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory())
    .flatMap((path) => taskFolders(path, depth + 1));
}
