// All the text that a trial left: its trajectories, logs and diffs. Other harnesses write trajectories too, and rarely to
// the letter of ATIF, so they are read by field.
import { z } from "zod";
import { parseJson } from "../encoding/shapes.ts";
import { type Fields, fieldsOf, isFields, itemsOf, ShallowJson, textOf } from "../models/json.ts";

export const Part = z
  .enum(["prompt", "agent", "output", "diff", "grader", "logs"])
  .describe(
    "`prompt`: what the agent was told. `agent`: its words, reasoning and tool calls. `output`: tool results and agent.log. `grader`: grader.log. `logs`: any other log.",
  );
export type Part = z.infer<typeof Part>;

export interface Call {
  name: string;
  arguments: Fields;
  /** The name, and each argument without JSON's quoting. */
  text: string;
  result: string;
}

export interface TranscriptStep {
  artifact: string;
  /** From 1. A subagent's steps have the number of the step that called it. */
  number: number;
  /** `own`: the agent's. `delegated`: a subagent's, or repeated from an earlier context. */
  by: "prompt" | "own" | "delegated";
  said: string;
  reasoning: string;
  calls: Call[];
  /** Of all its calls. */
  output: string;
}

export interface Passage {
  artifact: string;
  /** Null in a log or a diff. */
  step: number | null;
  part: Part;
  text: string;
}

export interface Transcript {
  steps: TranscriptStep[];
  files: Passage[];
}

/** Harbor goes on in a new file when it has shortened an agent's context. Any other file is a subagent's. */
const OWN_TRAJECTORY = /^trajectory(\.cont-\d+)?\.json$/;

const isTrajectory = (artifact: string) => /trajectory.*\.json$/.test(artifact) && !artifact.includes("grader-");

export function isInTranscript(artifact: string): boolean {
  return isTrajectory(artifact) || /\.(log|diff)$/.test(artifact);
}

/** Without the prefix that it has in a task with steps. */
export function baseName(artifact: string): string {
  return artifact.replace(/^step-\d+\./, "");
}

function partOf(artifact: string): Part {
  const name = baseName(artifact);
  if (name === "agent.log" || isTrajectory(name)) return "output";
  if (name.endsWith(".diff")) return "diff";
  return /^grader(\.log$|-)/.test(name) ? "grader" : "logs";
}

// oxlint-disable-next-line no-control-regex -- Colours would come between the words that are looked for.
export const withoutColours = (text: string) => text.replace(/\u001b\[[\d;]{0,32}m/g, "");

function contentOf(content: unknown): string {
  return withoutColours(
    Array.isArray(content)
      ? itemsOf(content)
          .map(({ text }) => textOf(text))
          .join("\n")
      : textOf(content),
  );
}

export function flatten(value: unknown): string {
  if (Array.isArray(value)) return value.map(flatten).join(" ");
  if (!isFields(value)) return typeof value === "string" ? value : JSON.stringify(value ?? null);
  return Object.entries(value)
    .map(([key, item]) => `${key}: ${flatten(item)}`)
    .join("\n");
}

function stepOf(fields: Fields, artifact: string, number: number, isDelegated: boolean): TranscriptStep {
  const results = itemsOf(fieldsOf(fields.observation).results).map((result) => ({
    id: result.source_call_id ?? null,
    text: contentOf(result.content),
  }));
  const answers = new Map(results.map(({ id, text }) => [id, text]));
  const calls = itemsOf(fields.tool_calls).map((call) => ({
    name: textOf(call.function_name),
    arguments: isFields(call.arguments) ? call.arguments : { input: call.arguments },
    text: withoutColours(`${textOf(call.function_name)}\n${flatten(call.arguments)}`),
    result: answers.get(call.tool_call_id ?? null) ?? answers.get(null) ?? "",
  }));
  const isOwn = !isDelegated && fields.is_copied_context !== true;
  return {
    artifact,
    number,
    by: fields.source !== "agent" ? "prompt" : isOwn ? "own" : "delegated",
    said: contentOf(fields.message),
    reasoning: contentOf(fields.reasoning_content),
    calls,
    output: results.map(({ text }) => text).join("\n"),
  };
}

function stepsOf(trajectory: Fields, artifact: string, within?: number): TranscriptStep[] {
  const all = Array.isArray(trajectory.steps) ? trajectory.steps.map(fieldsOf) : [];
  const callers = new Map(
    all.flatMap((step, at) =>
      itemsOf(fieldsOf(step.observation).results)
        .flatMap((result) => itemsOf(result.subagent_trajectory_ref))
        .map((ref) => [ref.trajectory_id, at + 1] as const),
    ),
  );
  const isDelegated = within !== undefined || !OWN_TRAJECTORY.test(baseName(artifact));
  const own = all.map((step, at) => stepOf(step, artifact, within ?? at + 1, isDelegated));
  const delegated = itemsOf(trajectory.subagent_trajectories).flatMap((each) =>
    stepsOf(each, artifact, within ?? callers.get(each.trajectory_id) ?? Math.max(all.length, 1)),
  );
  return [...own, ...delegated].toSorted((a, b) => a.number - b.number);
}

/** A trajectory in which no step can be found is kept as plain text. */
export function transcriptOf(artifacts: readonly { name: string; text: string }[]): Transcript {
  const stemOf = (name: string) => name.replace(/\.json$/, "");
  const read = artifacts
    .toSorted((a, b) => stemOf(a.name).localeCompare(stemOf(b.name), "en", { numeric: true }))
    .map(({ name, text }) => {
      const steps = isTrajectory(name) ? stepsOf(fieldsOf(parseJson(ShallowJson, text)), name) : [];
      return {
        steps,
        files: steps.length > 0 ? [] : { artifact: name, step: null, part: partOf(name), text: withoutColours(text) },
      };
    });
  return { steps: read.flatMap(({ steps }) => steps), files: read.flatMap(({ files }) => files) };
}

export function passagesIn({ artifact, number: step, by, said, reasoning, calls, output }: TranscriptStep): Passage[] {
  const text = [reasoning, said, ...calls.map((call) => call.text)].filter(Boolean).join("\n");
  return [
    { artifact, step, part: by === "prompt" ? "prompt" : "agent", text },
    { artifact, step, part: "output", text: output },
  ];
}

export function passagesOf({ steps, files }: Transcript): Passage[] {
  return [...steps.flatMap(passagesIn), ...files];
}
