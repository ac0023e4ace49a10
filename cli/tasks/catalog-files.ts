import { readAll, toBase64 } from "../../core/encoding/bytes.ts";
import type { CatalogContent, CatalogFile } from "../../core/tasks/catalog.ts";
import { FAMILIES, listTask, plainListing } from "../../core/tasks/files.ts";
import { zipBytes } from "../../core/tasks/zip.ts";
import { catalog, shippedFamilies } from "../../sandbox-runner/engine/task-files/catalog.ts";
import { readFolder } from "../../sandbox-runner/engine/task-files/folder.ts";
import { type LocalTask, loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";

/** A local server asks for these when it needs them, and a deployment is given them in advance. */
export async function catalogFile(file: CatalogFile): Promise<CatalogContent<CatalogFile>> {
  const tasks = await loadTasks([...catalog().values()]);
  if (file === "tasks.json") return tasks.map(({ name, facts }) => ({ name, ...facts }));
  const families = [...shippedFamilies()].map(([name, folder]) => ({
    name: `${FAMILIES}/${name}`,
    files: plainListing(listTask(readFolder(folder)).files),
  }));
  const archives = [...tasks, ...families].map(async (each) => [each.name, await archiveOf(each)] as const);
  return Object.fromEntries(await Promise.all(archives));
}

async function archiveOf({ files }: Pick<LocalTask, "files">): Promise<string> {
  return toBase64(await readAll(zipBytes(files)));
}
