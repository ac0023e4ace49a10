import { messageOf, Problem } from "../../core/problems.ts";
import { PINS, pinnedTasks } from "../../core/suites/pins.ts";
import { BUILT_IN_SUITES, differingTasks, Pin, pinnedName, type Suite } from "../../core/suites/suite.ts";
import { catalog } from "../../sandbox-runner/engine/task-files/catalog.ts";
import { type LocalTask, loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import type { Client } from "../client/client.ts";
import { note } from "../terminal/print.ts";
import { pushShipped } from "./push.ts";

export function readPin(name: string): Pin {
  return Pin.parse(PINS.find((pin) => pin.name === pinnedName(name)));
}

export const factsOf = (tasks: LocalTask[]) => tasks.map(({ name, facts }) => ({ name, ...facts }));

/** By the catalog's own folders, so that a folder of the same name in the working directory cannot stand in. */
export async function loadPinned(pin: Pin): Promise<LocalTask[]> {
  const folders = catalog();
  const tasks = await loadTasks(Object.keys(pin.tasks).flatMap((key) => folders.get(key) ?? []));
  const changed = differingTasks(pinnedTasks(pin), factsOf(tasks));
  if (changed.length === 0) return tasks;
  throw new Problem(
    "invalid_task",
    `These catalog tasks are not the versions that ${pin.name} pins: ${changed.join(", ")}. Restore them, or install Assay again. To run a task as it is, name it by its key.`,
  );
}

export async function storedSuite(client: Client, name: string, project: string | undefined): Promise<Suite | null> {
  try {
    return await client.suite(name, project);
  } catch (error) {
    if (error instanceof Problem && error.fields?.includes("suite")) return null;
    throw error;
  }
}

export async function storePin(client: Client, pin: Pin, project?: string, loaded?: LocalTask[]): Promise<Suite> {
  const stored = await storedSuite(client, pin.name, project);
  if (stored && differingTasks(stored.tasks, pinnedTasks(pin)).length === 0) return stored;
  const versions = await pushShipped(client, loaded ?? (await loadPinned(pin)), project);
  const { name, description } = pin;
  return client.createSuite({ name, description, project, tasks: versions.map(({ id }) => id) });
}

/** Stores each built-in suite and its tasks. One that is already there costs one request. */
export async function storeBuiltInSuites(client: Client, project?: string): Promise<Suite[]> {
  return Promise.all([...BUILT_IN_SUITES.keys()].map((name) => storePin(client, readPin(name), project)));
}

/** So that a request can name any catalog task or built-in suite at once. */
export async function storeCatalog(client: Client): Promise<void> {
  await pushShipped(client, await loadTasks([...catalog().values()]));
  // Someone who is editing a pinned task must still be able to serve.
  await storeBuiltInSuites(client).catch((error: unknown) =>
    note(`The built-in suites are not stored. ${messageOf(error)}`),
  );
}
