import { cpSync, readdirSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { TaskKind } from "../../core/task-checks/checks.ts";
import { TaskName } from "../../core/tasks/version.ts";
import { PACKAGE_ROOT } from "../../sandbox-runner/engine/host/package.ts";
import { readFolder } from "../../sandbox-runner/engine/task-files/folder.ts";
import { badInput } from "../terminal/exit.ts";

/** Copies a template into a folder that is new or empty, and returns the files' paths within it. */
export function writeTemplate(folder: string, kind: TaskKind): string[] {
  const existing = statSync(folder, { throwIfNoEntry: false });
  if (existing && (!existing.isDirectory() || readdirSync(folder).some((name) => name !== ".git")))
    throw badInput(`${folder} already exists, and nothing is overwritten. Name a new or an empty folder.`);
  const name = TaskName.safeParse(basename(resolve(folder)).replaceAll("@", "-"));
  if (!name.success) throw badInput(`The folder's name is the task's: ${name.error.issues[0]?.message}.`);
  const template = join(PACKAGE_ROOT, "examples/templates", kind);
  cpSync(template, resolve(folder), { recursive: true, force: false });
  return readFolder(template).flatMap(({ type, path }) => (type === "file" ? path : []));
}
