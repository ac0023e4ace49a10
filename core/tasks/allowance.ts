// A task's steps, services and links can each repeat its files, so what reading it holds is not bounded by its ZIP.
import { formatBytes, LIMITS } from "../limits.ts";
import { Problem } from "../problems.ts";
import type { TaskFiles } from "./files.ts";

/** In bytes, about what a Worker holds for one entry of a folder, and for one byte of a file that it parses. */
export const COSTS = { entry: 128, configByte: 4 } as const;

const allowances = new WeakMap<TaskFiles, { left: number }>();

/** For a new upload. What is stored already is read whatever it takes. */
export function withAllowance(files: TaskFiles): TaskFiles {
  allowances.set(files, { left: LIMITS.taskReadingBytes });
  return files;
}

/** The same files without these, and on the same allowance. */
export function without(files: TaskFiles, paths: readonly string[]): TaskFiles {
  const [rest, allowance] = [new Map(files), allowances.get(files)];
  for (const path of paths) rest.delete(path);
  if (allowance) allowances.set(rest, allowance);
  return rest;
}

export function spend(files: TaskFiles, bytes: number): void {
  const allowance = allowances.get(files);
  if (!allowance || (allowance.left -= bytes) >= 0) return;
  throw new Problem(
    "too_large",
    `Reading the task's steps and services takes more than ${formatBytes(LIMITS.taskReadingBytes)}, the limit. ` +
      "Give each a smaller folder, pack many small files into one archive, or shorten its instructions.",
  );
}
