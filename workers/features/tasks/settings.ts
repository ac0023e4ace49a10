// The settings that shape a run. Most are in no part's digest, so only the specs can tell that one has changed.
import { z } from "zod";
import { clip } from "../../../core/encoding/text.ts";
import { Problem } from "../../../core/problems.ts";
import type { TaskFiles } from "../../../core/tasks/files.ts";
import { readTask } from "../../../core/tasks/formats/read.ts";
import type { NetworkRule, StepSpec, TaskSpec } from "../../../core/tasks/spec.ts";

export const SettingChange = z.object({ name: z.string(), from: z.string().nullable(), to: z.string().nullable() });
export type SettingChange = z.infer<typeof SettingChange>;

type Settings = Record<string, unknown>;
type Spelled = Map<string, string> | null;

const describeRule = (rule: NetworkRule) => (rule.mode === "allowlist" ? rule.hosts.join(", ") : rule.mode);

function ofStep({ agentTimeoutSec, agentUser, agentNetwork, healthcheck, grader }: StepSpec): Settings {
  return {
    "agent's time limit": `${agentTimeoutSec} s`,
    "agent's user": agentUser,
    "agent's network": describeRule(agentNetwork),
    "health check before the agent": healthcheck,
    "grader's time limit": `${grader.timeoutSec} s`,
    "grader's user": grader.user,
    "grader's network": describeRule(grader.network),
  };
}

function ofEnvironment(environment: TaskSpec["environment"]): Settings {
  const { buildTimeoutSec, cpus, memoryMb, storageMb, network, healthcheck } = environment;
  return {
    "build's time limit": `${buildTimeoutSec} s`,
    CPUs: cpus,
    memory: memoryMb && `${memoryMb} MB`,
    storage: `${storageMb} MB`,
    network: describeRule(network),
    "health check": healthcheck,
  };
}

function settingsOf(spec: TaskSpec): Map<string, string> {
  const within = (place: string | null, settings: Settings) =>
    Object.entries(settings).map(([name, value]) => [place === null ? name : `${name} (${place})`, value] as const);
  const whole = {
    ...ofEnvironment(spec.environment),
    "build's network": spec.buildNetwork && describeRule(spec.buildNetwork),
    "MCP servers": spec.mcpServers.length > 0 ? spec.mcpServers : null,
    "folder of skills": spec.skillsDir,
    "most tool calls": spec.layout === "pack" ? spec.maxCalls : null,
    "held out": spec.heldOut,
  };
  const all = [
    ...spec.steps.flatMap((step) => within(step.name, ofStep(step))),
    ...within(null, whole),
    ...spec.steps.flatMap(({ name, grader: { separate } }) =>
      separate ? within(name === null ? "grader" : `${name}'s grader`, ofEnvironment(separate.environment)) : [],
    ),
    ...spec.environment.services.flatMap(({ name, environment }) => within(name, ofEnvironment(environment))),
  ];
  const spell = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));
  return new Map(all.flatMap(([name, value]) => (value === null || value === undefined ? [] : [[name, spell(value)]])));
}

/** Null if a version that an earlier release stored is now refused. */
export function readSettings(files: TaskFiles): Promise<Spelled> {
  return readTask(files).then(settingsOf, (error: unknown) => {
    if (error instanceof Problem) return null;
    throw error;
  });
}

export function changedSettings(before: Spelled, after: Spelled): SettingChange[] | null {
  if (!before || !after) return null;
  const shown = (value: string | undefined) => (value === undefined ? null : clip(value, 300));
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => before.get(name) !== after.get(name))
    .map((name) => ({ name, from: shown(before.get(name)), to: shown(after.get(name)) }));
}
