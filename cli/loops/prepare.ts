import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findRoute, findRoutes, missingKey } from "../../core/agents/route.ts";
import { backendIn, callsModel, isAgent, type LoopSpec } from "../../core/loops/spec.ts";
import { isWithin } from "../../core/paths.ts";
import { hostOf } from "../../core/presets/entries.ts";
import { sharedClouds } from "../../sandbox-runner/engine/gateway/upstreams.ts";
import { git } from "../../sandbox-runner/engine/git/host.ts";
import { catalog } from "../../sandbox-runner/engine/task-files/catalog.ts";
import { type LocalTask, loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import { readAgentFolder } from "../agents/mount.ts";
import type { Client } from "../client/client.ts";
import { Credentials } from "../client/credentials.ts";
import { collect } from "../client/pages.ts";
import { keyInShell, keyNameOf } from "../presets/model-key.ts";
import { pushTasks, uploadZip } from "../tasks/push.ts";
import { badInput } from "../terminal/exit.ts";
import { note } from "../terminal/print.ts";
import type { LoopFiles } from "./load.ts";

/** Whether the repository is a folder that has yet to be made. One that is there must be a repository. */
export function needsMaking(files: LoopFiles): boolean {
  const { source } = files.repository;
  if (hostOf(source) !== null || existsSync(`${source}/.git`) || existsSync(`${source}/objects`)) return false;
  const found = statSync(source, { throwIfNoEntry: false });
  if (!found || (found.isDirectory() && readdirSync(source).length === 0)) return true;
  return files.refuse(
    ["handoff", "repo"],
    `${source} is not the root of a git repository. Run git init there, and commit.`,
  );
}

export async function makeRepository({ source, branch }: LoopSpec["repository"]): Promise<void> {
  mkdirSync(source, { recursive: true });
  const init = () =>
    git(source, ["init", "--quiet", `--initial-branch=${branch}`, ...(source.endsWith(".git") ? ["--bare"] : [])]);
  // Another `up` may be doing the same, and hold a lock.
  await init().catch(() => sleep(500).then(init));
  note(`Made the repository ${source}.`);
}

/** The tasks that gates name and that are on this machine. Any other name is the server's to know. */
export async function localTasks(
  { folder }: LoopFiles,
  { phases, repository }: LoopSpec,
): Promise<Map<string, LocalTask>> {
  const found = new Map<string, LocalTask>();
  for (const reference of new Set(phases.flatMap(({ gates }) => gates.flatMap(({ task }) => task ?? [])))) {
    const path = resolve(folder, reference);
    const isPath = existsSync(path) || /^\.{0,2}\//.test(reference);
    if (!isPath && !catalog().has(reference)) continue;
    const [task, ...others] = await loadTasks([isPath ? path : reference]);
    if (!task || others.length > 0)
      throw badInput(`${reference}: a gate takes one task, and this is a folder of them.`);
    if (isPath && isWithin(path, repository.source))
      note(`${reference} is inside the repository. If it is committed, the agents can read its tests.`);
    found.set(reference, task);
  }
  return found;
}

/** Gives each agent whose backend has a `mount` those files as its bundle. */
export async function pushMounts(client: Client, { config, folder }: LoopFiles, { agents }: LoopSpec): Promise<void> {
  for (const { backend, brain: agent } of agents) {
    const { mount, mount_include: mountInclude } = config.backends[backend] ?? {};
    const files =
      mount && isAgent(agent) && (await readAgentFolder({ agent, mount: resolve(folder, mount), mountInclude }));
    if (files) Object.assign(agent, { bundle: await uploadZip(client, files) });
  }
}

export async function pushGateTasks(
  client: Client,
  { phases }: LoopSpec,
  tasks: Map<string, LocalTask>,
): Promise<void> {
  for (const [reference, task] of tasks) {
    const [version] = await pushTasks(client, [task]);
    for (const gate of phases.flatMap(({ gates }) => gates))
      if (version && gate.task === reference) gate.task = `${version.name}@${version.digest}`;
  }
}

/** The daemon's runner does not see this shell, so the shell's keys are stored for it. */
export async function storeShellKeys({ connection }: Client, id: string, { agents, phases }: LoopSpec): Promise<void> {
  const credentials = new Credentials(connection);
  const stored = (await collect(credentials.list())).map(({ name }) => name);
  for (const agent of agents) {
    const routes = phases.flatMap((phase) => {
      const brain = backendIn(phase, agent);
      return (callsModel(brain) && findRoute(brain)) || [];
    });
    const [route] = routes;
    if (!route || agent.credential !== undefined || !callsModel(agent.brain)) continue;
    const label = `${id}.${route.provider}`;
    const isOne = routes.every(({ provider }) => provider === route.provider);
    const key = isOne ? keyInShell(label, agent.brain) : null;
    if (key) await credentials.put(key.name, key.credential);
    if (key || (isOne && stored.includes(keyNameOf(label)))) agent.credential = keyNameOf(label);
    else {
      const reached = [...stored, ...sharedClouds(process.env)];
      const keyless = phases
        .map((phase) => backendIn(phase, agent))
        .map((brain) => (callsModel(brain) ? findRoutes(brain) : []))
        .find((ways) => ways.length > 0 && !ways.some(({ provider }) => reached.includes(provider)))?.[0];
      const fix = isOne ? "Or try it with no model: --backend demo" : "With two providers, both keys must be stored.";
      if (keyless) throw badInput(`${agent.name}: ${missingKey(keyless)}\n${fix}`);
    }
  }
}
