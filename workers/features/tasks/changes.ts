import { z } from "zod";
import { readUpTo } from "../../../core/encoding/bytes.ts";
import type { StreamDigester } from "../../../core/encoding/digest.ts";
import { filePatch, type PatchSide, patchText } from "../../../core/encoding/patch.ts";
import { compareText } from "../../../core/encoding/text.ts";
import { KiB, LIMITS, MiB } from "../../../core/limits.ts";
import type { TaskEntry, TaskFiles } from "../../../core/tasks/files.ts";
import { differingParts, type TaskFacts, TaskPart } from "../../../core/tasks/version.ts";
import { SettingChange } from "./settings.ts";

export const CHANGE_LIMITS = {
  /** Of the files that have the same size in both versions, and so must be read to be told apart. */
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

export async function changedFiles(
  before: TaskFiles,
  after: TaskFiles,
  digestStream: StreamDigester,
): Promise<Pick<TaskChanges, "files" | "diff" | "truncated">> {
  const files: TaskChanges["files"] = [];
  let [unread, truncated]: [number, boolean] = [CHANGE_LIMITS.comparedBytes, false];
  const isSame = async (a: TaskEntry, b: TaskEntry) => {
    if (a.type !== "file" || b.type !== "file") return a.type === b.type && (await textOf(a)) === (await textOf(b));
    if (a.size !== b.size) return false;
    if (a.mode !== undefined && b.mode !== undefined && a.mode !== b.mode) return false;
    if (a.size > unread) {
      truncated = true;
      return true;
    }
    unread -= a.size;
    return (await digestStream(a.read())) === (await digestStream(b.read()));
  };
  for (const path of [...new Set([...before.keys(), ...after.keys()])].sort(compareText)) {
    const [a, b] = [before.get(path), after.get(path)];
    if (!a || !b || !(await isSame(a, b))) files.push({ path, status: a ? (b ? "modified" : "deleted") : "added" });
  }

  let diff = "";
  for (const { path } of files.slice(0, CHANGE_LIMITS.shown)) {
    const patch = filePatch(path, await sideOf(before.get(path)), await sideOf(after.get(path)));
    if (diff.length + patch.length > LIMITS.diffBytes) truncated = true;
    else diff += patch;
  }
  truncated ||= files.length > CHANGE_LIMITS.shown;
  return { files: files.slice(0, CHANGE_LIMITS.listed), diff, truncated };
}

async function sideOf(entry: TaskEntry | undefined): Promise<PatchSide | undefined> {
  const mode = entry?.type === "file" ? entry.mode : undefined;
  return entry && { mode: mode === undefined ? undefined : 0o100000 | mode, text: await textOf(entry) };
}
