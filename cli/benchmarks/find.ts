import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { baseName } from "../../core/paths.ts";
import { pathsOf } from "../../sandbox-runner/engine/task-files/load.ts";
import { badInput } from "../terminal/exit.ts";
import { note } from "../terminal/print.ts";
import { type Address, parseAddress, parseFolder, parseRef } from "./address.ts";
import { Commit } from "./commit.ts";
import type { TaskFilter } from "./filter.ts";
import { Mirror, pruneCache } from "./mirror.ts";
import type { ChoiceOptions } from "./options.ts";
import { isRemote, readDataset } from "./registry.ts";
import { DEFAULT_REGISTRY, type Listed } from "./registry-format.ts";

/** A task that is known by name. Nothing of it has been fetched or read. */
export interface Candidate {
  name: string;
  /** It came from git or from a registry, so that the user cannot simply mend it. */
  isFetched: boolean;
  dataset?: string;
  locate(): Promise<Place>;
}

/** With no commit, `path` is on this machine. */
export interface Place {
  commit?: Commit;
  path: string;
}

const isGit = (reference: string) => reference.startsWith("git+") && !existsSync(reference);
const isDataset = (reference: string) =>
  /^\w[\w.-]*(\/[\w.-]+)?@[\w.:+-]+(?<!\.zip|\.git)$/.test(reference) && !existsSync(reference);
const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** Turns references into candidates. Each commit is fetched once, however many tasks are in it. */
export class Finder {
  readonly #references: readonly string[];
  readonly #options: ChoiceOptions;
  readonly #commits = new Map<string, Promise<Commit>>();

  constructor(references: readonly string[], options: ChoiceOptions) {
    if (options.path !== undefined && !references.some((each) => isGit(each) || isFolder(each)))
      throw badInput("--path is for git+URL or a folder. To take some of the other tasks, use --include.");
    if (options.registry !== undefined && !references.some(isDataset))
      throw badInput("--registry is for a dataset that is named with its version, as in terminal-bench@2.0.");
    this.#references = references;
    this.#options = options;
  }

  /** The last use of the filter. */
  async choose(filter: TaskFilter, most = Infinity): Promise<Candidate[]> {
    const found: Candidate[][] = [];
    for (const reference of this.#references) found.push(await this.#find(reference));
    const { among } = this.#options;
    const wanted = found.flat().filter(({ name, isFetched }) => !isFetched || (among?.includes(name) ?? true));
    if (wanted.length === 0 && found.length > 0)
      throw badInput("None of these tasks has the name of one of the run's.");
    const chosen = filter.take(wanted);
    filter.finish();
    if (chosen.length <= most) return chosen;
    throw badInput(`That is ${chosen.length} tasks, and the limit is ${most}. Take some with --include or --limit.`);
  }

  async #find(reference: string): Promise<Candidate[]> {
    const { path } = this.#options;
    if (isGit(reference)) {
      const [url = "", ref = "HEAD"] = reference.slice("git+".length).split(/#(.*)/s);
      return this.#inFolder(addressOf(url), parseRef(ref), path === undefined ? null : parseFolder(path));
    }
    if (isDataset(reference)) return this.#inDataset(reference);
    if (/^(\w+:\/\/|\w+@[\w.-]+:)/.test(reference) && !existsSync(reference))
      throw badInput("Put git+ before a repository's address, as in git+https://example.com/tasks.git#main.");
    const folder = path !== undefined && isFolder(reference) ? join(reference, path) : null;
    if (folder !== null && !isFolder(folder)) throw badInput(`--path: there is no folder ${folder}.`);
    return pathsOf(folder ?? reference).map((each) => ({
      name: basename(resolve(each)).replace(/\.zip$/i, ""),
      isFetched: false,
      locate: async () => ({ path: each }),
    }));
  }

  async #inFolder(address: Address, ref: string, given: string | null): Promise<Candidate[]> {
    const commit = await this.#commitOf(address, ref);
    const { listing } = commit;
    const all = listing.taskFolders(given ?? "");
    // Harbor's own default. The rest of such a repository has templates and test fixtures.
    const inTasks = given === null && all[0] !== "" ? listing.taskFolders("tasks") : [];
    const folders = inTasks.length > 0 ? inTasks : all;
    if (inTasks.length > 0 && all.length > inTasks.length)
      note("Taking the tasks in tasks/. For all of them: --path .");
    if (folders.length === 0) {
      const module = listing.submoduleAt(given ?? "");
      const hint = module === undefined ? "" : ` ${module} is a git submodule: name its own repository.`;
      throw badInput(`${address.url} has no task under ${given || "its root"} at ${commit.id}.${hint}`);
    }
    return folders.map((path) => ({
      name: commit.nameOf(path),
      isFetched: true,
      locate: async () => ({ commit, path }),
    }));
  }

  async #inDataset(dataset: string): Promise<Candidate[]> {
    const registry = this.#options.registry ?? DEFAULT_REGISTRY;
    const found = await readDataset(registry, dataset);
    if (found.otherMetrics.length > 0)
      note(`${dataset} asks for the metric ${found.otherMetrics.join(", ")}. Assay reports the mean reward instead.`);
    const refuseLocal = () => {
      if (isRemote(registry)) throw badInput("A registry on another machine may not name files on this one.");
    };
    const addressIn = (url: string) => {
      const address = addressOf(url);
      if (address.url.startsWith("file:")) refuseLocal();
      return address;
    };
    if ("folder" in found) {
      const { url, ref, path } = found.folder;
      const candidates = await this.#inFolder(addressIn(url), parseRef(ref), parseFolder(path));
      return candidates.map((candidate) => ({ ...candidate, dataset }));
    }
    const locate = async ({ url, ref, path }: Listed): Promise<Place> => {
      if (url !== null) return { path: parseFolder(path), commit: await this.#commitOf(addressIn(url), parseRef(ref)) };
      refuseLocal();
      return { path: resolve(path.replace(/^~(?=\/)/, homedir())) };
    };
    if (found.tasks.length === 0) throw badInput(`${dataset} lists no task.`);
    return found.tasks.map((task) => ({
      name: baseName(task.path.replace(/\/+$/, "")),
      isFetched: true,
      dataset,
      locate: () => locate(task),
    }));
  }

  #commitOf(address: Address, ref: string): Promise<Commit> {
    const key = `${address.url}#${ref}`;
    if (this.#commits.size === 0) pruneCache();
    const commit = this.#commits.get(key) ?? open(address, ref);
    this.#commits.set(key, commit);
    return commit;
  }
}

function addressOf(url: string): Address {
  return parseAddress(/^\.{0,2}(\/|$)/.test(url) && url !== "" ? pathToFileURL(url).href : url);
}

async function open(address: Address, ref: string): Promise<Commit> {
  note(`Opening ${address.url} at ${ref}`);
  const mirror = new Mirror(address);
  const id = await mirror.commitOf(ref);
  if (id !== ref) note(`${ref} is ${id}`);
  return new Commit(mirror, id, await mirror.list(id));
}
