import { existsSync, readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { FAMILIES, FAMILY_MARKER } from "../../../core/tasks/files.ts";
import { PACKAGE_ROOT } from "../host/package.ts";

const CATALOG_FOLDERS = ["fixtures/eval", "environments/packs"];

/** The tasks that ship with Assay: the folder of each, by key. */
export function catalog(): Map<string, string> {
  const parents = CATALOG_FOLDERS.map((folder) => join(PACKAGE_ROOT, folder));
  const tasks = parents.flatMap((parent) => readdirSync(parent).map((key) => [key, join(parent, key)] as const));
  return new Map(tasks.filter(([, folder]) => existsSync(join(folder, "task.toml"))));
}

/** The families that ship with Assay: the folder of each, by name. */
export function shippedFamilies(): Map<string, string> {
  const parent = join(PACKAGE_ROOT, FAMILIES);
  const families = readdirSync(parent).map((name) => [name, join(parent, name)] as const);
  return new Map(families.filter(([, folder]) => existsSync(join(folder, FAMILY_MARKER))));
}

/** A family is looked for in each folder above the task, and then among Assay's own. */
export function findFamily(name: string, taskPath: string): string | undefined {
  const above: string[] = [];
  for (let folder = resolve(taskPath); !above.includes(folder); folder = dirname(folder)) above.push(folder);
  return [...above, PACKAGE_ROOT]
    .map((folder) => join(folder, FAMILIES, name))
    .find((path) => existsSync(join(path, FAMILY_MARKER)));
}
