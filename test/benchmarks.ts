import { join } from "node:path";
import { gitIn, newRepository } from "./contracts.ts";
import { type Files, GREETING_TASK, tempFolder, writeFiles } from "./tasks.ts";

export const taskAt = (folder: string, changes: Files = {}): Files =>
  Object.fromEntries(
    Object.entries({ ...GREETING_TASK, "note.txt": folder, ...changes }).map(([path, file]) => [
      join(folder, path),
      file,
    ]),
  );

/** A repository with the tasks a1, a2 and b1, and a template. */
export function benchmark(files: Files = {}) {
  const tasks = { ...taskAt("tasks/a1"), ...taskAt("tasks/a2"), ...taskAt("tasks/b1"), ...taskAt("templates/t") };
  const root = newRepository(writeFiles(join(tempFolder(), "bench"), { ...tasks, ...files }));
  return { root, url: `file://${root}`, commit: gitIn(root, "rev-parse", "HEAD") };
}

/** a2 cannot be read, and b1 cannot run. */
export const TWO_BAD: Files = {
  "tasks/a2/task.toml": "nonsense = [",
  "tasks/b1/task.toml": "[environment]\ngpus = 1\n",
};
