import { z } from "zod";
import { text } from "../agents/spec.ts";
import { closedObject } from "../encoding/shapes.ts";
import { clip, plural } from "../encoding/text.ts";
import { LIMITS } from "../limits.ts";
import { messageOf } from "../problems.ts";
import { BENCHMARK_LIMITS } from "./limits.ts";

export const COMMIT = /^[0-9a-f]{40}$/;

export const TaskSource = closedObject({
  url: text(BENCHMARK_LIMITS.urlChars).refine(
    (url) => !/^(https?:\/\/[^/]*|\w+:\/\/[^/:]*:[^/]*)@/i.test(url),
    "must not hold a password or a token",
  ),
  commit: z.string().regex(COMMIT, "expected a whole commit id"),
  path: text(LIMITS.taskPathBytes).describe("The task's folder in the repository. Empty for its root."),
  dataset: text(BENCHMARK_LIMITS.refChars).optional().describe("`NAME@VERSION`, if a registry listed the task."),
})
  .describe("Where the caller says that it got a task. The task's digest is what the server checks.")
  .meta({ id: "TaskSource" });
export type TaskSource = z.infer<typeof TaskSource>;

export const LeftOut = closedObject({
  name: text(LIMITS.taskPathBytes),
  reason: text(BENCHMARK_LIMITS.reasonChars),
  source: TaskSource.optional(),
})
  .describe("A task that was chosen and could not be read, and so has no trials.")
  .meta({ id: "LeftOutTask" });
export type LeftOut = z.infer<typeof LeftOut>;

export function leftOutFor(name: string, error: unknown, source: TaskSource | undefined): LeftOut {
  const tidy = (text: string, length: number) => clip(text.replace(/[\s\p{Cc}]+/gu, " "), length);
  return {
    name: tidy(name, LIMITS.taskPathBytes),
    reason: tidy(messageOf(error), BENCHMARK_LIMITS.reasonChars),
    source,
  };
}

/** A request's `sources`. */
export function sourcesOf(versions: { id: string; source?: TaskSource }[]): Record<string, TaskSource> | undefined {
  const entries = versions.flatMap(({ id, source }) => (source ? [[id, source] as const] : []));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** One line for each commit, in the form that fetches it again. */
export function describeSources(tasks: readonly { source?: TaskSource }[]): string[] {
  const lines = tasks.flatMap(({ source }) =>
    source ? `git+${source.url}#${source.commit}${source.dataset ? ` (${source.dataset})` : ""}` : [],
  );
  return [...new Set(lines)];
}

export function describeLeftOut({ length }: readonly LeftOut[]): string {
  return `${plural(length, "task")} could not be read, and no figure here counts ${length === 1 ? "it" : "them"}`;
}
