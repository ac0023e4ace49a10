import { writeFile } from "node:fs/promises";
import type { TaskFiles } from "../core/tasks/files.ts";
import { zipBytes } from "../core/tasks/zip.ts";

export function writeZip(files: TaskFiles, file: string): Promise<void> {
  return writeFile(file, zipBytes(files));
}
