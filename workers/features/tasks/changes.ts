import { createHash, type Hash } from "node:crypto";
import { z } from "zod";
import { readUpTo } from "../../../core/encoding/bytes.ts";
import { filePatch, type PatchSide, patchText } from "../../../core/encoding/patch.ts";
import { compareText } from "../../../core/encoding/text.ts";
import { KiB, LIMITS, MiB } from "../../../core/limits.ts";
import { newScratch, type TaskEntry, type TaskFiles } from "../../../core/tasks/files.ts";
import { differingParts, type TaskFacts, TaskPart } from "../../../core/tasks/version.ts";
import { inArchiveOrder } from "./listings.ts";
import { SettingChange } from "./settings.ts";

export const CHANGE_LIMITS = {
  /** Of each version. Past this, files of the same size cannot be told apart. */
  comparedBytes: 128 * MiB,
  textBytes: 256 * KiB,
  listed: 500,
  shown: 100,
} as const;

export const TaskChanges = z
  .object({
    from: z.string().nullable().describe("A version's id. Null if `to` is the task's first."),
    to: z.string(),
    parts: z.array(TaskPart).describe("Those whose digests differ."),
    settings: z
      .array(SettingChange)
      .nullable()
      .describe("Limits, networks and the like. Null if a version can no longer be read."),
    can_regrade: z.boolean().describe("The instruction and the environment are the same."),
    files: z.array(z.object({ path: z.string(), status: z.enum(["added", "modified", "deleted"]) })),
    diff: z.string().describe("In git's format, for display."),
    truncated: z.boolean().describe("`files` or `diff` leaves changes out."),
  })
  .meta({ id: "TaskChanges" });
export type TaskChanges = z.infer<typeof TaskChanges>;

export function changedParts(from: TaskFacts | null, to: TaskFacts): Pick<TaskChanges, "parts" | "can_regrade"> {
  const parts = from ? differingParts(from, to) : TaskPart.options;
  return { parts, can_regrade: !parts.includes("instruction") && !parts.includes("environment") };
}

/** Null for a file that is binary or large. */
export async function textOf(entry: TaskEntry | undefined): Promise<string | null> {
  if (entry?.type !== "file") return entry?.type === "link" ? `-> ${entry.target}\n` : "";
  const bytes = entry.size > CHANGE_LIMITS.textBytes ? null : await readUpTo(entry.read(), entry.size);
  return bytes && patchText(bytes);
}

interface Fingerprint {
  size: number;
  mode: number | undefined;
  /** Of a file's bytes or a link's target. Null for a file past `comparedBytes`. */
  hash: string | null;
}

/** By the hash of each path. It is all that is kept of a version while the next is listed. */
type Fingerprints = Map<string, Fingerprint>;

const HASH_BYTES = 18;
const shortHash = (hash: Hash) => hash.digest().toString("base64", 0, HASH_BYTES);
const keyOf = (path: string) => shortHash(createHash("sha256").update(path));

async function fingerprintOf(entry: TaskEntry, isRead: boolean, scratch: Uint8Array): Promise<Fingerprint> {
  if (entry.type !== "file") return { size: -1, mode: undefined, hash: keyOf((await textOf(entry)) ?? "") };
  const hash = isRead ? createHash("sha256") : null;
  if (hash) for await (const chunk of entry.read(scratch)) hash.update(chunk);
  return { size: entry.size, mode: entry.mode, hash: hash && shortHash(hash) };
}

export async function fingerprintsOf(files: TaskFiles): Promise<Fingerprints> {
  const [prints, scratch]: [Fingerprints, Uint8Array] = [new Map(), newScratch()];
  let unread: number = CHANGE_LIMITS.comparedBytes;
  for (const entry of inArchiveOrder(files)) {
    const size = entry.type === "file" ? entry.size : 0;
    const isRead = size <= unread;
    if (isRead) unread -= size;
    prints.set(keyOf(entry.path), await fingerprintOf(entry, isRead, scratch));
  }
  return prints;
}

export interface NewerSide {
  /** The first of those that were added or modified, by path. */
  changed: TaskEntry[];
  /** What is left of the older version's fingerprints. */
  deleted: Fingerprints;
  needsOlder: boolean;
  truncated: boolean;
}

export async function newerSide(older: Fingerprints, files: TaskFiles): Promise<NewerSide> {
  const [changed, scratch]: [TaskEntry[], Uint8Array] = [[], newScratch()];
  let [isModified, truncated] = [false, false];
  for (const entry of inArchiveOrder(files)) {
    const key = keyOf(entry.path);
    const a = older.get(key);
    older.delete(key);
    const b = await fingerprintOf(entry, entry.type === "file" && a?.size === entry.size && a.hash !== null, scratch);
    const isAlike = a?.size === b.size && (a.mode === undefined || b.mode === undefined || a.mode === b.mode);
    if (isAlike && a.hash === b.hash) truncated ||= a.hash === null;
    else {
      changed.push(entry);
      isModified ||= a !== undefined;
    }
  }
  const first = changed.sort((a, b) => compareText(a.path, b.path)).slice(0, CHANGE_LIMITS.listed);
  return { changed: first, deleted: older, needsOlder: isModified || older.size > 0, truncated };
}

export async function changedFiles(
  before: TaskFiles,
  { changed, deleted, truncated }: NewerSide,
): Promise<Pick<TaskChanges, "files" | "diff" | "truncated">> {
  const after = new Map(changed.map((entry) => [entry.path, entry]));
  const gone = deleted.size === 0 ? [] : [...before.keys()].filter((path) => deleted.has(keyOf(path)));
  const files = [...after.keys(), ...gone]
    .sort(compareText)
    .slice(0, CHANGE_LIMITS.listed)
    .map(
      (path) => ({ path, status: before.has(path) ? (after.has(path) ? "modified" : "deleted") : "added" }) as const,
    );

  let diff = "";
  for (const { path } of files.slice(0, CHANGE_LIMITS.shown)) {
    const patch = filePatch(path, await sideOf(before.get(path)), await sideOf(after.get(path)));
    if (diff.length + patch.length > LIMITS.diffBytes) truncated = true;
    else diff += patch;
  }
  truncated ||= files.length > CHANGE_LIMITS.shown;
  return { files, diff, truncated };
}

async function sideOf(entry: TaskEntry | undefined): Promise<PatchSide | undefined> {
  const mode = entry?.type === "file" ? entry.mode : undefined;
  return entry && { mode: mode === undefined ? undefined : 0o100000 | mode, text: await textOf(entry) };
}
