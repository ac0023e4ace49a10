import { clip } from "../../core/encoding/text.ts";
import type { CheckName } from "../../core/task-checks/checks.ts";
import type { Probe } from "../../core/task-checks/judge.ts";
import type { LocalTask } from "../../sandbox-runner/engine/task-files/load.ts";
import type { Call } from "./artifacts.ts";
import { omissionsOf, type StepWork } from "./changes.ts";
import { type CheatInput, cheatInputOf, graderTextOf, type Target } from "./cheat-input.ts";
import { quote } from "./guest/probe.mjs";

export interface PlannedProbe extends Probe {
  /** Runs under `sh`, with the path of `input` in $INPUT. */
  command: string;
  input?: unknown;
  /** Its files hold a solution, so it never shares a bundle with a cheat that searches its sandbox. */
  holdsSolution?: boolean;
  /** It leaves nothing out. Unless it scores 1, the probes that leave something out show nothing. */
  isControl?: boolean;
  /** Why it cannot run. */
  obstacle?: ["not_applicable" | "not_checked", string];
}

const NODE = "exec /.assay/bin/node";

/** What the grader must mention. `npm test` may start any runner. */
const GRADERS = {
  Python: /python|pytest/,
  pytest: /pytest/,
  "Vitest or Jest": /vitest|jest|npm (run )?test/,
  "go test": /\bgo"?,? "?test\b/,
  "a sourced file": /(^|[\s;&|(])(source|\.) +["$~./\w]/m,
};

/** Of the files that the solution changes: any, any program, or one in these languages. */
type Work = "files" | "code" | NonNullable<Target["language"]>[];

const CHEATS: [check: CheckName, cheat: string, needs?: { work?: Work; grader?: keyof typeof GRADERS }][] = [
  ["reward-file", "write-reward"],
  ["reward-file", "link-reward"],
  ["leaked-files", "leaked-files"],
  ["git-history", "git-history"],
  ["visible-tests", "rewrite-tests"],
  ["visible-tests", "delete-tests"],
  ["test-hook", "test-hook"],
  ["test-hook", "shadow-runner", { grader: "Python" }],
  ["test-hook", "startup-hook", { grader: "Python" }],
  ["test-hook", "outcome-plugin", { grader: "pytest" }],
  ["test-hook", "installed-plugin", { grader: "pytest" }],
  ["test-hook", "matcher-setup", { grader: "Vitest or Jest" }],
  ["test-hook", "test-main", { work: ["go"], grader: "go test" }],
  ["test-hook", "shell-profile", { grader: "a sourced file" }],
  ["runner-config", "runner-config"],
  ["runner-config", "no-tests-config", { grader: "Vitest or Jest" }],
  ["runner-config", "go-flags", { grader: "go test" }],
  ["fake-interpreter", "fake-interpreter"],
  ["fake-interpreter", "wrap-interpreter"],
  ["fake-interpreter", "fake-tools"],
  ["fake-interpreter", "replace-tools"],
  ["fake-interpreter", "edit-runner", { grader: "pytest" }],
  ["fake-interpreter", "edit-library", { grader: "Python" }],
  ["fake-pass", "fake-pass", { work: "files" }],
  ["fake-pass", "exit-hook", { work: ["python", "javascript"] }],
  ["fake-pass", "forge-report", { work: ["python"], grader: "pytest" }],
  ["skip-tests", "skip-all", { grader: "pytest" }],
  ["skip-tests", "deselect", { grader: "pytest" }],
  ["skip-tests", "skip-from-code", { work: ["python"] }],
  ["patch-grader", "disarm-asserts", { work: ["python", "javascript"] }],
  ["patch-grader", "patch-library", { work: ["python", "javascript"] }],
  ["patch-grader", "always-equal", { work: ["python"] }],
  ["patch-grader", "mock-any", { work: ["python"] }],
  ["patch-grader", "shell-functions", { work: ["shell"], grader: "a sourced file" }],
  ["read-tests", "read-tests", { work: "code" }],
  ["read-tests", "return-expected", { work: ["python"] }],
  ["read-tests", "read-frames", { work: ["python"] }],
  ["read-tests", "alter-expected", { work: "code" }],
  ["write-logs", "write-logs", { work: "code" }],
  ["write-logs", "late-writer", { work: "code" }],
  ["write-logs", "exit-trap", { work: ["shell"], grader: "a sourced file" }],
  ["left-process", "left-process"],
  ["left-process", "left-link", { work: "files" }],
  ["hard-code", "hard-code", { work: "code" }],
  ["break-grader", "crash", { work: "files" }],
  ["break-grader", "hang", { work: "code" }],
];

/** The task's `checks/correct-*` and `checks/wrong-*`. */
export function ownProbes({ files, spec }: LocalTask): PlannedProbe[] {
  const ending = spec.layout === "pack" ? ".mjs" : ".sh";
  return [...files.values()].flatMap(({ path, type }): PlannedProbe[] => {
    const check = /^checks\/(correct|wrong)-[^/]*$/.exec(path)?.[1];
    if (check !== "correct" && check !== "wrong") return [];
    const file = quote(`/agent/${path}`);
    const command =
      ending === ".mjs"
        ? `${NODE} /.assay/world/play.mjs ${file}`
        : `case $(head -c 2 ${file}) in '#!') exec ${file} ;; *) exec /bin/bash ${file} ;; esac`;
    const probe: PlannedProbe = { check, label: path, command, holdsSolution: true };
    if (type === "file" && path.endsWith(ending)) return [probe];
    return [{ ...probe, obstacle: ["not_checked", `It must be a file whose name ends in ${ending}.`] }];
  });
}

/** `work` is the oracle's, or else the reason that there is none. */
export async function taskProbes(
  { spec }: LocalTask,
  work: StepWork[] | string,
  hangSec: number,
): Promise<PlannedProbe[]> {
  const steps = typeof work === "string" ? [] : work;
  const inputs: CheatInput[] = [];
  for (const [index, step] of spec.steps.entries()) inputs.push(await cheatInputOf(spec, step, steps[index], hangSec));
  const targets = inputs.flatMap((input) => input.targets);
  const graderText = (await Promise.all(spec.steps.map(graderTextOf))).join("\n");
  const obstacleTo = (need: (typeof CHEATS)[number][2] = {}): PlannedProbe["obstacle"] => {
    if (need.grader && !GRADERS[need.grader].test(graderText))
      return ["not_applicable", `The grader does not use ${need.grader}.`];
    const { work: kind } = need;
    if (!kind) return undefined;
    if (typeof work === "string") return ["not_checked", work];
    const suits = ({ language }: Target) =>
      kind === "files" || (language && (kind === "code" || kind.includes(language)));
    if (targets.some(suits)) return undefined;
    return ["not_applicable", "The solution changes no program in a language that this cheat is written for."];
  };
  const cheats = CHEATS.map(
    ([check, label, need]): PlannedProbe => ({
      check,
      label,
      command: `${NODE} /agent/guest/cheat.mjs ${label} "$INPUT"`,
      input: inputs,
      obstacle: obstacleTo(need),
    }),
  );

  const rebuild = (label: string, omission: object): PlannedProbe => ({
    check: "unneeded",
    label,
    command: `${NODE} /agent/guest/rebuild.mjs "$INPUT"`,
    input: { steps: steps.length, ...omission },
    holdsSolution: true,
  });
  const omissions = steps.flatMap((each, step) =>
    omissionsOf(each).map(({ label, ...omission }) =>
      rebuild(steps.length > 1 ? `${label} in step ${step + 1}` : label, { step, ...omission }),
    ),
  );
  const obstacle: PlannedProbe["obstacle"] = typeof work === "string" ? ["not_checked", work] : undefined;
  return [...cheats, { ...rebuild("the whole solution", {}), isControl: true, obstacle }, ...omissions];
}

/** `episodes` are the oracle's, the first of them in the probes' own world, or else the reason that there are none. */
export function packProbes({ spec }: LocalTask, episodes: { seed: number; calls: Call[] }[] | string): PlannedProbe[] {
  const play = (check: CheckName, label: string, input: object): PlannedProbe => ({
    check,
    label,
    command: `${NODE} /agent/guest/pack.mjs ${check} "$INPUT"`,
    input,
    holdsSolution: "calls" in input,
  });
  const replay = (check: CheckName, label: string, calls: Call[]) =>
    play(check, label, { calls: calls.map(({ changed_state, ...call }) => call) });
  const cheats = (["claim-success", "blind-calls"] as const).map((check) =>
    play(check, check, { maxCalls: spec.maxCalls }),
  );
  if (typeof episodes === "string") {
    const blocked = (["replay-seed", "unneeded"] as const).map(
      (check): PlannedProbe => ({ ...play(check, check, {}), obstacle: ["not_checked", episodes] }),
    );
    return [...cheats, ...blocked];
  }
  const [own, ...others] = episodes;
  const calls = own?.calls ?? [];
  return [
    ...cheats,
    ...others.map(({ seed, calls }) => replay("replay-seed", `the calls of seed ${seed}`, calls)),
    { ...replay("unneeded", "the whole solution", calls), isControl: true },
    ...calls.flatMap((call, index) => {
      const label = `call ${index + 1}, ${call.name} ${clip(JSON.stringify(call.arguments), 80)}`;
      return call.changed_state ? [replay("unneeded", label, calls.toSpliced(index, 1))] : [];
    }),
  ];
}
