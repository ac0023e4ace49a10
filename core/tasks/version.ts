import { z } from "zod";
import { Digest, type StreamDigester } from "../encoding/digest.ts";
import { closedObject } from "../encoding/shapes.ts";
import { clip } from "../encoding/text.ts";
import { TaskDigester } from "./digests.ts";
import type { TaskEntry, TaskFiles } from "./files.ts";
import { environmentsOf, type TaskSpec } from "./spec.ts";

export const TaskName = z
  .string()
  .regex(
    /^(?!\.\.?$)[^\p{Cc}\p{Cs}/@]{1,128}$/u,
    'expected 1 to 128 characters, without "/", "@" or control characters',
  );

export const TaskFacts = z.object({
  digest: Digest,
  digests: z.object({
    instruction: Digest,
    environment: Digest,
    tests: Digest,
    solution: Digest,
    runtime: Digest.optional().describe(
      "Of what `environment` leaves out: modes, the compose file's settings and other services.",
    ),
  }),
  layout: z.enum(["harbor", "terminal-bench", "pack"]),
  description: z.string(),
  steps: z.int(),
  files: z.int(),
  image: z.string().nullable().describe("The image that the task names, if any."),
  has_solution: z.boolean(),
  held_out: z.boolean().describe("Never used for training."),
  unsupported: z.array(z.string()).describe("Features that Assay cannot honour."),
  needs_image_for: z.array(z.string()).describe("Features that `host_image` cannot stand in for."),
  timeout_sec: z.number().optional().describe("What its agent and its grader may take, over all its steps."),
  offline: z.boolean().optional().describe("It declares no network for its build, its agent or its grader."),
});
export type TaskFacts = z.infer<typeof TaskFacts>;

export const TaskVersion = TaskFacts.extend({
  id: z.string(),
  name: TaskName,
  project: z.string(),
  created_at: z.iso.datetime(),
}).meta({ id: "TaskVersion" });
export type TaskVersion = z.infer<typeof TaskVersion>;

export const PushTask = closedObject({
  name: TaskName.optional().describe("By default, the ZIP's wrapping folder or the name in task.toml."),
  project: z.string().max(100).optional(),
  archive: Digest.optional().describe("An uploaded blob that holds the task's ZIP."),
  family: Digest.optional().describe(
    "An uploaded blob that holds the ZIP of the task's family, unless that is Assay's own.",
  ),
  digest: Digest.optional().describe("In place of `archive`: the digest of a version that is already stored."),
  shipped: z
    .boolean()
    .optional()
    .describe(
      "It ships with Assay, and is no user's change: the task stays archived, and a user's version stays latest.",
    ),
})
  .refine(({ archive, digest }) => (archive === undefined) !== (digest === undefined), "give archive or digest")
  .refine(({ archive, family }) => family === undefined || archive !== undefined, "give family only with archive");
export type PushTask = z.infer<typeof PushTask>;

/** Why a task cannot run, known before any sandbox starts. Null if it can. */
export function obstacleTo(
  task: Pick<TaskFacts, "image" | "layout" | "unsupported" | "needs_image_for">,
  hostImage: boolean,
): string | null {
  if (task.unsupported.length > 0) return `It needs ${task.unsupported.join("; ")}, which Assay does not provide.`;
  if (task.layout === "pack" && task.image !== null && !hostImage) {
    return `It is a pack that names the image ${task.image}, and a world runs on the runner's own toolchain. Remove the image, or pass --host-image (host_image).`;
  }
  if (task.needs_image_for.length === 0 || (task.image !== null && !hostImage)) return null;
  const advice = task.image === null ? "Give it a Dockerfile." : "Leave out --host-image (host_image).";
  return `It needs its own image for ${task.needs_image_for.join("; ")}. The host toolchain cannot stand in for that. ${advice}`;
}

/** `order` is the order in which the files are cheapest to read: that of the archive's bytes. */
export async function describeTask(
  files: TaskFiles,
  spec: TaskSpec,
  digestStream: StreamDigester,
  order: readonly TaskEntry[] = [],
): Promise<TaskFacts> {
  const digester = new TaskDigester(digestStream);
  for (const entry of order) if (entry.type === "file") await digester.read(entry);
  return {
    digest: await digester.whole(files),
    digests: await digester.parts(spec),
    files: files.size,
    ...factsOfSpec(spec),
  };
}

/** What a later release may read otherwise from the same files. */
export function factsOfSpec(spec: TaskSpec): Omit<TaskFacts, "digest" | "digests" | "files"> {
  return {
    layout: spec.layout,
    description: clip(spec.description, 500),
    steps: spec.steps.length,
    timeout_sec: spec.steps.reduce((sum, { agentTimeoutSec, grader }) => sum + agentTimeoutSec + grader.timeoutSec, 0),
    image: environmentsOf(spec).find(({ image }) => image !== null)?.image ?? null,
    offline: [
      ...environmentsOf(spec).map(({ network }) => network),
      ...spec.steps.flatMap(({ agentNetwork, grader }) => [agentNetwork, grader.network]),
    ].every(({ mode }) => mode === "none"),
    held_out: spec.heldOut,
    has_solution: spec.steps.every(({ solution }) => solution !== null),
    unsupported: spec.unsupported.slice(0, 10).map((text) => clip(text, 300)),
    needs_image_for: [...new Set(environmentsOf(spec).flatMap(({ needsImageFor }) => needsImageFor))].slice(0, 10),
  };
}

export const TaskPart = z.enum(["instruction", "environment", "tests", "solution"]);

/** `runtime` counts toward the environment, where both versions have it. */
export function differingParts({ digests: a }: Pick<TaskFacts, "digests">, { digests: b }: Pick<TaskFacts, "digests">) {
  const startsOtherwise = a.runtime !== undefined && b.runtime !== undefined && a.runtime !== b.runtime;
  return TaskPart.options.filter((part) => a[part] !== b[part] || (part === "environment" && startsOtherwise));
}
