import { readUpTo } from "../encoding/bytes.ts";
import { ConfigFile } from "../encoding/config-file.ts";
import { formatBytes, LIMITS } from "../limits.ts";
import { followLinks, isWithin } from "../paths.ts";
import { COSTS, spend } from "./allowance.ts";
import { checkTaskSize, invalidTask, isHidden, linkDestination, type TaskEntry, type TaskFiles } from "./files.ts";
import type { Folder } from "./spec.ts";

const FOLDER_LINKS = 1000;

/** One folder of the task on its own. A link to elsewhere in the task is replaced by what it points at. */
export function folderOf(files: TaskFiles, root: string): Folder {
  const folder = new Map<string, TaskEntry>();
  const visible = !isHidden(root);
  let [folderLinks, bytes] = [0, 0];
  const add = (from: string, to: string, depth: number) => {
    if (depth > 8) throw invalidTask(`${from}: links to folders are nested more than 8 deep.`);
    const exact = files.get(from)?.type === "dir" ? undefined : files.get(from);
    // Links to folders of links multiply, even when they end at nothing.
    if (!exact && depth > 0 && ++folderLinks > FOLDER_LINKS) {
      throw invalidTask(`${root || "."}: it leads through more than ${FOLDER_LINKS} links to folders, the limit.`);
    }
    for (const entry of exact ? [exact] : files.values()) {
      if (!isWithin(entry.path, from) || (visible && isHidden(entry.path))) continue;
      // A slice shares the memory of its string.
      const rest = from === "" ? entry.path : entry.path.slice(from.length + 1);
      const path = to === "" || rest === "" ? to || rest : `${to}/${rest}`;
      const end = entry.type === "link" ? linkDestination(files, entry.path) : null;
      if (end !== null && visible && isHidden(end)) {
        throw invalidTask(`${entry.path}: the link would show the hidden ${end} to the agent. Remove it.`);
      }
      if (end !== null && (entry.path === from || leaves(files, from, entry.path))) add(end, path, depth + 1);
      else if (path !== "") {
        spend(files, COSTS.entry + (to === "" ? 0 : 2 * path.length));
        folder.set(path, entry);
        bytes += entry.type === "file" ? entry.size : 0;
      }
      checkTaskSize(folder.size, bytes);
    }
  };
  add(root, "", 0);
  return folder;
}

/** Marks the script that Assay itself runs. The agent sees the others of a step's `workdir/`, so they are no helpers. */
export function withScript(folder: Folder, script: string, { hasHelpers = true } = {}): Folder {
  const link = folder.get(script);
  const path = link?.type === "link" ? linkDestination(folder, script) : script;
  return new Map(
    [...folder].map(([name, entry]): [string, TaskEntry] =>
      entry.type === "file" && (hasHelpers || name === path)
        ? [name, { ...entry, role: name === path ? "script" : "helper" }]
        : [name, entry],
    ),
  );
}

/** A link that goes out of the folder breaks when the folder moves, even if it comes back in. */
function leaves(files: TaskFiles, folder: string, link: string): boolean {
  const end = followLinks(`/${link.slice(folder.length)}`, (step) => {
    const entry = files.get(folder === "" ? step.slice(1) : folder + step);
    return entry?.type === "link" ? entry.target : undefined;
  });
  return end === "loop" || end.leftRoot;
}

/** Null if there is no such file. */
export async function openConfig(files: TaskFiles, path: string): Promise<ConfigFile | null> {
  const entry = files.get(linkDestination(files, path));
  if (entry?.type !== "file") return null;
  const bytes = entry.size > LIMITS.configBytes ? null : await readUpTo(entry.read(), LIMITS.configBytes);
  if (!bytes) throw invalidTask(`${path}: larger than ${formatBytes(LIMITS.configBytes)}, the limit for this file.`);
  spend(files, COSTS.configByte * bytes.length);
  return new ConfigFile(path, bytes, "invalid_task");
}
