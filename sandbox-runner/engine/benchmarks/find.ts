import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type Address, parseAddress, parseFolder, parseRef } from "../../../core/benchmarks/address.ts";
import { DATASET } from "../../../core/benchmarks/reference.ts";
import { baseName } from "../../../core/paths.ts";
import { Problem } from "../../../core/problems.ts";
import { pathsOf } from "../task-files/load.ts";
import { Commit } from "./commit.ts";
import type { Choice, FetchContext } from "./context.ts";
import type { TaskFilter } from "./filter.ts";
import { Mirror, pruneCache } from "./mirror.ts";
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

/** A file of the same name comes first, but not on a runner, whose files are no job's to read. */
const isFile = (reference: string, { detour }: FetchContext) => !detour && existsSync(reference);
const isGit = (reference: string, context: FetchContext) => reference.startsWith("git+") && !isFile(reference, context);
const isDataset = (reference: string, context: FetchContext) => DATASET.test(reference) && !isFile(reference, context);
const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** Turns references into candidates. Each commit is fetched once, however many tasks are in it. */
export class Finder {
  readonly #references: readonly string[];
  readonly #options: Choice;
  readonly #context: FetchContext;
  readonly #commits = new Map<string, Promise<Commit>>();

  constructor(references: readonly string[], options: Choice, context: FetchContext) {
    if (options.path !== undefined && !references.some((each) => isGit(each, context) || isFolder(each)))
      throw new Problem(
        "invalid_request",
        "--path is for git+URL or a folder. To take some of the other tasks, use --include.",
      );
    if (options.registry !== undefined && !references.some((each) => isDataset(each, context)))
      throw new Problem(
        "invalid_request",
        "--registry is for a dataset that is named with its version, as in terminal-bench@2.0.",
      );
    this.#references = references;
    this.#options = options;
    this.#context = context;
  }

  /** The last use of the filter. */
  async choose(filter: TaskFilter, most = Infinity): Promise<Candidate[]> {
    const found: Candidate[][] = [];
    for (const reference of this.#references) found.push(await this.#find(reference));
    const { among } = this.#options;
    const wanted = found.flat().filter(({ name, isFetched }) => !isFetched || (among?.includes(name) ?? true));
    if (wanted.length === 0 && found.length > 0)
      throw new Problem("invalid_request", "None of these tasks has the name of one of the run's.");
    const chosen = filter.take(wanted);
    filter.finish();
    if (chosen.length <= most) return chosen;
    throw new Problem(
      "invalid_request",
      `That is ${chosen.length} tasks, and the limit is ${most}. Take some with --include or --limit.`,
    );
  }

  async #find(reference: string): Promise<Candidate[]> {
    const { path } = this.#options;
    if (isGit(reference, this.#context)) {
      const [url = "", ref = "HEAD"] = reference.slice("git+".length).split(/#(.*)/s);
      return this.#inFolder(addressOf(url), parseRef(ref), path === undefined ? null : parseFolder(path));
    }
    if (isDataset(reference, this.#context)) return this.#inDataset(reference);
    if (/^(\w+:\/\/|\w+@[\w.-]+:)/.test(reference) && !existsSync(reference))
      throw new Problem(
        "invalid_request",
        "Put git+ before a repository's address, as in git+https://example.com/tasks.git#main.",
      );
    const folder = path !== undefined && isFolder(reference) ? join(reference, path) : null;
    if (folder !== null && !isFolder(folder))
      throw new Problem("invalid_request", `--path: there is no folder ${folder}.`);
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
      this.#context.note("Taking the tasks in tasks/. For all of them: --path .");
    if (folders.length === 0) {
      const module = listing.submoduleAt(given ?? "");
      const hint = module === undefined ? "" : ` ${module} is a git submodule: name its own repository.`;
      throw new Problem(
        "invalid_request",
        `${address.url} has no task under ${given || "its root"} at ${commit.id}.${hint}`,
      );
    }
    return folders.map((path) => ({
      name: commit.nameOf(path),
      isFetched: true,
      locate: async () => ({ commit, path }),
    }));
  }

  async #inDataset(dataset: string): Promise<Candidate[]> {
    const registry = this.#options.registry ?? DEFAULT_REGISTRY;
    const found = await readDataset(registry, dataset, this.#context);
    if (found.otherMetrics.length > 0)
      this.#context.note(
        `${dataset} asks for the metric ${found.otherMetrics.join(", ")}. Assay reports the mean reward instead.`,
      );
    const refuseLocal = () => {
      if (isRemote(registry))
        throw new Problem("invalid_request", "A registry on another machine may not name files on this one.");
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
    if (found.tasks.length === 0) throw new Problem("invalid_request", `${dataset} lists no task.`);
    return found.tasks.map((task) => ({
      name: baseName(task.path.replace(/\/+$/, "")),
      isFetched: true,
      dataset,
      locate: () => locate(task),
    }));
  }

  #commitOf(address: Address, ref: string): Promise<Commit> {
    const key = `${address.url}#${ref}`;
    if (this.#commits.size === 0) pruneCache(this.#context.cache);
    const commit = this.#commits.get(key) ?? open(address, ref, this.#context);
    this.#commits.set(key, commit);
    return commit;
  }
}

function addressOf(url: string): Address {
  return parseAddress(/^\.{0,2}(\/|$)/.test(url) && url !== "" ? pathToFileURL(url).href : url);
}

async function open(address: Address, ref: string, context: FetchContext): Promise<Commit> {
  const { note } = context;
  note(`Opening ${address.url} at ${ref}`);
  const mirror = new Mirror(address, context);
  const id = await mirror.commitOf(ref);
  if (id !== ref) note(`${ref} is ${id}`);
  return new Commit(mirror, id, await mirror.list(id));
}
