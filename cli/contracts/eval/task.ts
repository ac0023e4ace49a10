import { join } from "node:path";
import { stringify } from "smol-toml";
import { BRIEF_FILE, REPOSITORY_FILES } from "../../../core/contracts/evaluation.ts";
import { utf8 } from "../../../core/encoding/bytes.ts";
import { listTask, type TaskEntry } from "../../../core/tasks/files.ts";
import { readTask } from "../../../core/tasks/formats/read.ts";
import { describeTask } from "../../../core/tasks/version.ts";
import type { Blob } from "../../../sandbox-runner/engine/client/blobs.ts";
import { digestStream, streamFile } from "../../../sandbox-runner/engine/host/files.ts";
import { blobOf, takeSnapshot } from "../../../sandbox-runner/engine/snapshots/snapshot.ts";
import type { LocalTask } from "../../../sandbox-runner/engine/task-files/load.ts";
import { copyOf } from "./copy.ts";
import type { Plan } from "./plan.ts";

export interface SandboxOptions {
  timeout: number;
  agentTimeout: number;
  memory: number;
}

/** One task for all the prompts, so that the repository and its dependencies are stored and unpacked once. */
export async function taskOf(
  { root, brief, files, installed }: Plan,
  options: SandboxOptions,
  scratch: string,
): Promise<LocalTask> {
  const tree = await copyOf(root, files.kept, installed, scratch);
  const snapshot = await takeSnapshot(new Map(), tree, () => join(scratch, "contents"));
  const config = {
    task: { description: "A repository, graded by its contract." },
    metadata: { assay: { held_out: true, verbatim: ["**"] } },
    agent: { timeout_sec: options.agentTimeout },
    verifier: { timeout_sec: options.timeout },
    environment: { memory_mb: options.memory, env: installed.env },
  };
  const text = (content: string) => blobOf(utf8(content));
  const blobs: Record<string, Blob> = {
    "task.toml": text(stringify(config)),
    "instruction.md": text("Change nothing.\n"),
    [`environment/${REPOSITORY_FILES.manifest}`]: snapshot.manifest,
    [`environment/${REPOSITORY_FILES.contents}`]: snapshot.contents,
    [`tests/${BRIEF_FILE}`]: text(JSON.stringify(brief)),
    "tests/test.sh": text("#!/bin/sh\necho 'Only a runner that knows contracts can grade this task.'\nexit 1\n"),
  };
  const entries = Object.entries(blobs).map(([path, blob]): TaskEntry => {
    const read = () => ("file" in blob ? streamFile(blob.file) : ReadableStream.from([blob.bytes]));
    return { type: "file", path, size: blob.size, read };
  });
  const listed = listTask(entries).files;
  const spec = await readTask(listed);
  const name = `contract-${root
    .slice(root.lastIndexOf("/") + 1)
    .replace(/[^\w.-]+/g, "-")
    .slice(0, 60)}`;
  return { name, files: listed, spec, facts: await describeTask(listed, spec, digestStream) };
}
