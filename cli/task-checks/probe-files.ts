import { join } from "node:path";
import { concat, utf8 } from "../../core/encoding/bytes.ts";
import type { TaskEntry, TaskFiles } from "../../core/tasks/files.ts";
import { PACKAGE_ROOT } from "../../sandbox-runner/engine/host/package.ts";
import { readFolder } from "../../sandbox-runner/engine/task-files/folder.ts";
import type { LocalTask } from "../../sandbox-runner/engine/task-files/load.ts";
import type { StepWork } from "./changes.ts";
import type { PlannedProbe } from "./probes.ts";

/** One evaluation carries many probes: each repeat runs another. */
export const PROBE_COMMAND = 'INPUT="/agent/probes/$ASSAY_REPEAT.json"; . "/agent/probes/$ASSAY_REPEAT"';

/** The files at /agent: the probes, and only what these probes need. */
export function probeFilesOf(probes: PlannedProbe[], task: LocalTask, work: StepWork[]): TaskFiles {
  const has = (...checks: string[]) => probes.some(({ check }) => checks.includes(check));
  const entries = [
    ...readFolder(join(PACKAGE_ROOT, "cli/task-checks/guest")).map((entry) => ({
      ...entry,
      path: `guest/${entry.path}`,
    })),
    ...probes.flatMap(({ command, input }, index) => [
      fileOf(`probes/${index + 1}`, utf8(`${command}\n`)),
      fileOf(`probes/${index + 1}.json`, utf8(JSON.stringify(input ?? null))),
    ]),
    ...(has("correct", "wrong") ? [...task.files.values()].filter(({ path }) => path.startsWith("checks/")) : []),
    ...(has("unneeded") ? work : []).flatMap(({ manifest, contents }, step) => [
      fileOf(`work/${step}.json`, utf8(JSON.stringify(manifest))),
      // Without the first byte, contents that start with `#!` would be repaired as a script.
      fileOf(`work/${step}.bin`, concat([new Uint8Array(1), contents])),
    ]),
  ];
  return new Map(entries.map((entry) => [entry.path, entry]));
}

function fileOf(path: string, bytes: Uint8Array): TaskEntry {
  return {
    type: "file",
    path,
    size: bytes.length,
    async *read() {
      yield bytes;
    },
  };
}
