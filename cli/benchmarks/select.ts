import { existsSync } from "node:fs";
import type { TaskSource } from "../../core/benchmarks/source.ts";
import { didYouMean } from "../../core/encoding/spelling.ts";
import { LIMITS } from "../../core/limits.ts";
import { BUILT_IN_SUITES, isBuiltIn, SuiteName } from "../../core/suites/suite.ts";
import type { TaskFacts, TaskVersion } from "../../core/tasks/version.ts";
import type { Choice } from "../../sandbox-runner/engine/benchmarks/context.ts";
import { TaskFilter } from "../../sandbox-runner/engine/benchmarks/filter.ts";
import { Finder } from "../../sandbox-runner/engine/benchmarks/find.ts";
import { type Gathered, gather, type Tolerance } from "../../sandbox-runner/engine/benchmarks/gather.ts";
import { catalog } from "../../sandbox-runner/engine/task-files/catalog.ts";
import type { Client } from "../client/client.ts";
import { connect, remoteEndpoint } from "../connection/connect.ts";
import { Home } from "../local/home.ts";
import { pushTasks } from "../tasks/push.ts";
import { factsOf, loadPinned, readPin, storedSuite, storePin } from "../tasks/suites.ts";
import { badInput } from "../terminal/exit.ts";
import { inTerminal } from "./terminal.ts";

/** Tasks that are read and checked. Nothing is sent until `store`. */
export interface Selection {
  facts: (TaskFacts & { name: string; isFetched?: boolean })[];
  store(client: Client): Promise<(TaskVersion & { source?: TaskSource })[]>;
}

/** Each reference is a built-in suite, a catalog key, a folder, a ZIP, `git+URL` or `NAME@VERSION`. */
export async function gatherTasks(
  references: readonly string[],
  options: Choice,
  tolerance: Tolerance,
): Promise<Gathered> {
  const context = inTerminal();
  const filter = new TaskFilter(options, context.note);
  const others = references.filter((reference) => !isBuiltIn(reference));
  const finder = new Finder(others, options, context);
  const suites = await Promise.all(references.filter(isBuiltIn).map((name) => loadPinned(readPin(name))));
  const pinned = filter.take(suites.flat());
  const { tasks, leftOut } = await gather(await finder.choose(filter), tolerance, context);
  return { tasks: [...pinned, ...tasks], leftOut };
}

function isSuiteReference(reference: string): boolean {
  if (isBuiltIn(reference)) return true;
  return SuiteName.safeParse(reference).success && !existsSync(reference) && !catalog().has(reference);
}

async function selectSuite(name: string, project: string | undefined): Promise<Selection> {
  if (isBuiltIn(name)) {
    const pin = readPin(name);
    const tasks = await loadPinned(pin);
    return { facts: factsOf(tasks), store: async (client) => (await storePin(client, pin, project, tasks)).tasks };
  }
  // A home that has never held a server has no suites, and a typo is no reason to start one.
  const mayHaveSuites = remoteEndpoint() !== null || existsSync(new Home().file("state"));
  const suite = mayHaveSuites ? await storedSuite(await connect(), name, project) : null;
  if (suite) return { facts: suite.tasks, store: async () => suite.tasks };
  const hint =
    didYouMean(name, [...catalog().keys(), ...BUILT_IN_SUITES.keys()]) ||
    " See `assay task list` and `assay suite list`.";
  throw badInput(`"${name}" is not a catalog key, a suite, a folder or a ZIP.${hint}`);
}

/** Each reference is a suite, or whatever `gatherTasks` reads. The suites' tasks come first. */
export async function selectTasks(
  references: readonly string[],
  { project, ...options }: Choice & { project?: string },
  tolerance: Tolerance = "none",
): Promise<Selection & Pick<Gathered, "leftOut">> {
  const context = inTerminal();
  const filter = new TaskFilter(options, context.note);
  const others = references.filter((reference) => !isSuiteReference(reference));
  const finder = new Finder(others, options, context);
  const parts: Selection[] = [];
  for (const name of references.filter(isSuiteReference)) {
    const suite = await selectSuite(name, project);
    const facts = filter.take(suite.facts);
    const isTaken = (version: TaskVersion) =>
      facts.some(({ name, digest }) => name === version.name && digest === version.digest);
    parts.push({ facts, store: async (client) => (await suite.store(client)).filter(isTaken) });
  }
  const { tasks, leftOut } = await gather(await finder.choose(filter, LIMITS.evaluationTasks), tolerance, context);
  parts.push({
    facts: tasks.map(({ name, facts, isFetched }) => ({ name, ...facts, isFetched })),
    store: async (client) =>
      (await pushTasks(client, tasks, project)).map((version, at) => ({ ...version, source: tasks[at]?.source })),
  });
  return {
    leftOut,
    facts: parts.flatMap(({ facts }) => facts),
    store: async (client) => (await Promise.all(parts.map((part) => part.store(client)))).flat(),
  };
}
