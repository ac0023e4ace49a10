import { utf8 } from "../encoding/bytes.ts";
import { clip, compareText } from "../encoding/text.ts";
import { formatBytes, KiB, LIMITS } from "../limits.ts";
import { followLinks } from "../paths.ts";
import { Problem } from "../problems.ts";

/** `head` is the first 8 bytes, which say whether it is a program. */
export interface FileSummary {
  digest: string;
  head: Uint8Array;
}

/** With no `mode`, as from a ZIP made on Windows, a folder or a program has 755 and any other file 644. */
export type TaskEntry =
  | {
      type: "file";
      path: string;
      size: number;
      /** `scratch` is memory to read into. Whoever gives it reads one file at a time, and keeps no chunk past the next. */
      read: (scratch?: Uint8Array) => AsyncIterable<Uint8Array>;
      mode?: number | undefined;
      /** Where it lies in its archive. */
      start?: number;
      /** Set by whoever has itself read the file, so that it is not read again. */
      summary?: FileSummary;
      /** Assay runs a `script`, and repairs it first. If that was needed, the `helper`s beside it are repaired too. */
      role?: "script" | "helper";
    }
  | { type: "link"; path: string; target: string }
  | { type: "dir"; path: string; mode?: number | undefined };
export type TaskFile = Extract<TaskEntry, { type: "file" }>;

/** Checked entries by path, sorted. A folder is listed only if it is empty, or has a mode of its own. */
export type TaskFiles = ReadonlyMap<string, TaskEntry>;

export const TASK_MARKERS = ["task.toml", "task.yaml", "task.yml"];
export const FAMILIES = "environments/families";
export const FAMILY_MARKER = "family.toml";

export function invalidTask(detail: string): Problem {
  return new Problem("invalid_task", detail);
}

export function isLitter(name: string): boolean {
  return /^(__MACOSX|\.DS_Store|Thumbs\.db|desktop\.ini|\._.*)$/.test(name);
}

const HIDDEN = /^(steps\/[^/]+\/)?(tests|solution|checks)(\/|$)|^(solution\.(sh|yaml)|run-tests\.sh)$/;

/** Tests and solutions: never in a folder that the agent gets. */
export function isHidden(path: string): boolean {
  return HIDDEN.test(path);
}

export const newScratch = () => new Uint8Array(128 * KiB);

export function fileOfBytes(path: string, bytes: Uint8Array): TaskFile {
  return {
    type: "file",
    path,
    size: bytes.length,
    async *read() {
      yield bytes;
    },
  };
}

/** Brings the listing of a folder or an archive to one form, so that both have the same digest. */
export function listTask(
  entries: readonly TaskEntry[],
  markers = TASK_MARKERS,
): { files: TaskFiles; wrapper: string | null } {
  const named = entries
    .map((entry) => withPath(entry, cleanPath(entry.path)))
    // A link must still find its target once that is renamed.
    .map((entry) => (entry.type === "link" ? { ...entry, target: entry.target.normalize("NFC") } : entry))
    .filter(({ path }) => path !== "" && !path.startsWith("__MACOSX/"));
  const wrapper = wrapperOf(
    named.filter(({ path }) => !isLitter(path.split("/", 1)[0] ?? "")),
    markers,
  );
  const inside = named
    .filter(({ path }) => wrapper === null || path.startsWith(`${wrapper}/`))
    .map((entry) => (wrapper === null ? entry : { ...entry, path: entry.path.slice(wrapper.length + 1) }))
    .filter(({ path }) => !/^\.git(\/|$)/.test(path));
  const [isHarbor, ...others] = TASK_MARKERS.map((marker) => inside.some(({ path }) => path === marker));
  const isSeen =
    !isHarbor && others.includes(true)
      ? (path: string) => !isHidden(path) && !TASK_MARKERS.includes(path) && !isLitter(path)
      : (path: string) => /^(environment|steps\/[^/]+\/workdir)\//.test(path);
  const kept = inside.map((entry) => (isSeen(entry.path) ? withOwnMode(entry) : tidied(entry, true)));
  return { files: indexEntries(kept.filter(({ path }) => path !== "")), wrapper };
}

/** The listing without modes and litter. Release 0.1.0 stored versions by its digest, and `digests` still go by it. */
export function plainListing(files: TaskFiles): TaskFiles {
  return indexEntries([...files.values()].map((entry) => tidied(entry, false)).filter(({ path }) => path !== ""));
}

/** 664 and 775 are what a umask of 002 makes of 644 and 755. One checkout must have one digest on every machine. */
function withOwnMode(entry: TaskEntry): TaskEntry {
  if (entry.type === "link" || entry.mode === undefined) return entry;
  // A folder inherits the set-group-ID bit from wherever the task was put.
  const given = entry.mode & (entry.type === "dir" ? 0o1777 : 0o7777);
  const mode = given === 0o664 || given === 0o775 ? given & ~0o020 : given;
  return withMode(entry, entry.type === "dir" && mode === 0o755 ? undefined : mode);
}

function tidied(entry: TaskEntry, keepsExecuteBit: boolean): TaskEntry {
  // A folder that holds only litter is still there, and empty.
  const parts = entry.path.split("/");
  const litter = parts.findIndex(isLitter);
  if (litter >= 0) return { type: "dir", path: parts.slice(0, litter).join("/") };
  if (entry.type === "link") return entry;
  const isExecutable = keepsExecuteBit && entry.type === "file" && ((entry.mode ?? 0) & 0o100) !== 0;
  return withMode(entry, isExecutable ? 0o755 : undefined);
}

export function withPath(entry: TaskEntry, path: string): TaskEntry {
  return entry.path === path ? entry : { ...entry, path };
}

function withMode(entry: Exclude<TaskEntry, { type: "link" }>, mode: number | undefined): TaskEntry {
  return entry.mode === mode ? entry : { ...entry, mode };
}

/** A family's files go down first, and the task's own over them. */
export function overlayTask(family: TaskFiles, task: TaskFiles): TaskFiles {
  return indexEntries([...new Map([...family, ...task]).values()]);
}

export function checkTaskSize(entries: number, bytes: number): void {
  if (entries > LIMITS.taskEntries) {
    throw new Problem("too_large", `The task has more than ${LIMITS.taskEntries} files and folders, the limit.`);
  }
  if (bytes > LIMITS.taskBytes) {
    throw new Problem("too_large", `The task unpacks to more than ${formatBytes(LIMITS.taskBytes)}, the limit.`);
  }
}

/** A path that is clean comes back itself, and not as a copy: names are most of what a large task holds. */
export function cleanPath(raw: string): string {
  const refuse = (why: string) => invalidTask(`${JSON.stringify(clip(raw, 200))}: ${why}`);
  const path = raw.replaceAll("\\", "/").normalize("NFC");
  if (/^\/|(^|\/)[A-Za-z]:(\/|$)/.test(path)) throw refuse("an absolute path. Use paths inside the task's folder.");
  const parts = path.split("/").filter((part) => part !== "" && part !== ".");
  if (parts.includes("..")) throw refuse('".." leaves the task. Use paths inside the task\'s folder.');
  if (/\p{Cc}/u.test(path) || !path.isWellFormed()) throw refuse("the name has a control character. Rename it.");
  if (parts.length > LIMITS.taskPathDepth) throw refuse(`more than ${LIMITS.taskPathDepth} folders deep.`);
  if (isLonger(path, LIMITS.taskPathBytes)) throw refuse(`longer than ${LIMITS.taskPathBytes} bytes.`);
  if (parts.some((part) => isLonger(part, 255))) throw refuse("a name is longer than 255 bytes.");
  const clean = parts.join("/");
  return clean === raw ? raw : clean;
}

/** No unit of a string takes more than three bytes, so most need no encoding. */
const isLonger = (text: string, bytes: number) => text.length * 3 > bytes && utf8(text).length > bytes;

function wrapperOf(entries: readonly TaskEntry[], markers: string[]): string | null {
  const top = entries[0]?.path.split("/")[0];
  const wraps = entries.every(({ path, type }) => path.startsWith(`${top}/`) || (path === top && type === "dir"));
  const marked = entries.some(({ path }) => markers.some((marker) => path === `${top}/${marker}`));
  return top !== undefined && wraps && marked ? top : null;
}

function indexEntries(entries: TaskEntry[]): TaskFiles {
  checkTaskSize(
    entries.length,
    entries.reduce((bytes, entry) => bytes + (entry.type === "file" ? entry.size : 0), 0),
  );
  const sorted = entries.toSorted((a, b) => compareText(a.path, b.path));
  const files = new Map<string, TaskEntry>();
  for (const [position, entry] of sorted.entries()) {
    const twin = files.get(entry.path);
    if (twin && (twin.type !== "dir" || entry.type !== "dir")) {
      throw invalidTask(`${entry.path}: the name appears twice. Remove one.`);
    }
    if (twin?.type === "dir" && twin.mode !== undefined) continue;
    if (!holdsOthers(sorted, position) || (entry.type === "dir" && entry.mode !== undefined))
      files.set(entry.path, entry);
    else if (entry.type !== "dir") throw invalidTask(`${entry.path}: the name is both a ${entry.type} and a folder.`);
  }
  for (const entry of files.values()) if (entry.type === "link") linkDestination(files, entry.path);
  return files;
}

/** By a search, since a set of all the folders can be 64 times as large as the listing. */
function holdsOthers(sorted: TaskEntry[], position: number): boolean {
  const path = sorted[position]?.path ?? "";
  if (!sorted[position + 1]?.path.startsWith(path)) return false;
  const inside = `${path}/`;
  let low = position + 1;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >> 1;
    if ((sorted[middle]?.path ?? "") < inside) low = middle + 1;
    else high = middle;
  }
  return sorted[low]?.path.startsWith(inside) ?? false;
}

/** The path in the task at which a link ends. */
export function linkDestination(files: TaskFiles, path: string): string {
  const leavesTask = () => invalidTask(`${path}: the link leaves the task. Copy its target into the task instead.`);
  const end = followLinks(`/${path}`, (step) => {
    const entry = files.get(step.slice(1));
    if (entry?.type !== "link") return undefined;
    if (entry.target.startsWith("/")) throw leavesTask();
    return entry.target;
  });
  if (end === "loop") throw invalidTask(`${path}: the link leads back to itself.`);
  if (end.leftRoot) throw leavesTask();
  return end.path.slice(1);
}
