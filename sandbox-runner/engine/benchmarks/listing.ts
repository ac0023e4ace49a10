import { compareText } from "../../../core/encoding/text.ts";
import { ancestorsOf, isWithin, parentOf } from "../../../core/paths.ts";
import { FAMILIES } from "../../../core/tasks/files.ts";
import { NOT_SEARCHED, SEARCH_DEPTH, TASK_MARKS } from "../task-files/folder.ts";

export interface TreeEntry {
  path: string;
  mode: string;
  id: string;
}

export const SUBMODULE = "160000";

/** From `git ls-tree -r -z`. */
export function entriesIn(output: string): TreeEntry[] {
  const lines = output.split("\0").slice(0, -1);
  return lines.map((line) => {
    const [mode = "", , id = ""] = line.slice(0, line.indexOf("\t")).split(" ");
    return { mode, id, path: line.slice(line.indexOf("\t") + 1) };
  });
}

/** The files of one commit, by name. Tasks are found and chosen from this alone, before any content is fetched. */
export class Listing {
  readonly #entries: TreeEntry[];
  readonly #byPath: Map<string, TreeEntry>;
  readonly #byFolder = new Map<string, TreeEntry[]>();

  constructor(entries: TreeEntry[]) {
    this.#entries = entries;
    this.#byPath = new Map(entries.map((entry) => [entry.path, entry]));
    for (const entry of entries) {
      for (const folder of [...ancestorsOf(entry.path), ""]) {
        if (!this.#byFolder.has(folder)) this.#byFolder.set(folder, []);
        this.#byFolder.get(folder)?.push(entry);
      }
    }
  }

  under(folder: string): TreeEntry[] {
    return this.#byFolder.get(folder) ?? [];
  }

  /** The submodule that is the folder, holds it, or is in it. */
  submoduleAt(folder: string): string | undefined {
    const around = [folder, ...ancestorsOf(folder)].flatMap((path) => this.#byPath.get(path) ?? []);
    return [...around, ...this.under(folder)].find(({ mode }) => mode === SUBMODULE)?.path;
  }

  /** As for a folder on disk. A submodule beside a task may be one too, and must be reported. */
  taskFolders(root: string): string[] {
    const isNear = (folder: string) => {
      const steps = folder.slice(root.length).split("/").filter(Boolean);
      return steps.length <= SEARCH_DEPTH && !steps.some((step) => NOT_SEARCHED.test(step));
    };
    const isMarked = (folder: string) => TASK_MARKS.some((mark) => this.#byPath.has(inside(folder, mark)));
    if (isMarked(root)) return [root];
    const marked = new Set(
      [...this.#byFolder.keys()].filter((folder) => isWithin(folder, root) && isNear(folder) && isMarked(folder)),
    );
    const tasks = [...marked].filter((folder) => ![...ancestorsOf(folder)].some((above) => marked.has(above)));
    const parents = new Set(tasks.map(parentOf));
    const modules = this.#entries.filter(({ mode, path }) => mode === SUBMODULE && parents.has(parentOf(path)));
    return [...tasks, ...modules.map(({ path }) => path)].sort(compareText);
  }

  /** A task's files, and those above it that git or the task reads: attributes, LFS settings and families. */
  neededBy(folder: string): TreeEntry[] {
    const above = folder === "" ? [] : [...ancestorsOf(folder), ""];
    return [
      ...this.under(folder),
      ...above.flatMap((each) => [
        ...[".gitattributes", ".lfsconfig"].flatMap((name) => this.#byPath.get(inside(each, name)) ?? []),
        // A link in a family's own place would lead out of the checkout.
        ...this.under(inside(each, FAMILIES)).filter(({ path }) => parentOf(path) !== inside(each, FAMILIES)),
      ]),
    ].filter(({ mode }) => mode !== SUBMODULE);
  }
}

const inside = (folder: string, path: string) => (folder === "" ? path : `${folder}/${path}`);
