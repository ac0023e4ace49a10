import { readAll, toBase64 } from "../../core/encoding/bytes.ts";
import type { CatalogContent, CatalogFile } from "../../core/tasks/catalog.ts";
import { catalog } from "../../sandbox-runner/engine/task-files/catalog.ts";
import { type LocalTask, loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import { zipBytes } from "../../sandbox-runner/engine/task-files/zip.ts";

/** A local server asks for these when it needs them, and a deployment is given them in advance. */
export async function catalogFile(file: CatalogFile): Promise<CatalogContent<CatalogFile>> {
  const tasks = await loadTasks([...catalog().values()]);
  if (file === "tasks.json") return tasks.map(({ name, facts }) => ({ name, ...facts }));
  return Object.fromEntries(await Promise.all(tasks.map(async (task) => [task.name, await archiveOf(task)] as const)));
}

async function archiveOf({ files }: LocalTask): Promise<string> {
  return toBase64(await readAll(zipBytes(files)));
}
