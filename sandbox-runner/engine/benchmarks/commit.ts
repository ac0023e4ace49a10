import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { plural } from "../../../core/encoding/text.ts";
import { baseName } from "../../../core/paths.ts";
import { messageOf } from "../../../core/problems.ts";
import { checkTaskSize, invalidTask } from "../../../core/tasks/files.ts";
import type { Listing, TreeEntry } from "./listing.ts";
import { type Mirror, REMOTE } from "./mirror.ts";

/** Only the repository's own attributes decide the bytes. */
const AS_COMMITTED = ["core.autocrlf=false", "core.eol=lf", "core.symlinks=true", "core.sparseCheckout=false"];
const WITH_LFS = [
  "filter.lfs.process=git-lfs filter-process",
  "filter.lfs.required=true",
  "lfs.skipDownloadErrors=false",
  "lfs.fetchInclude=",
  "lfs.fetchExclude=",
];

const asFlags = (settings: string[]) => settings.flatMap((setting) => ["-c", setting]);
const asInput = (paths: string[]) => paths.map((path) => `${path}\0`).join("");

/** One commit of a repository, from which single tasks are checked out. */
export class Commit {
  readonly id: string;
  readonly listing: Listing;
  readonly #mirror: Mirror;
  #missing = new Set<string>();
  #outage: unknown;

  constructor(mirror: Mirror, id: string, listing: Listing) {
    this.#mirror = mirror;
    this.id = id;
    this.listing = listing;
  }

  get url(): string {
    return this.#mirror.url;
  }

  /** A task at the root takes the repository's name. */
  nameOf(folder: string): string {
    const repository = /([\w.-]+?)(\/?\.git)?\/*$/.exec(this.url)?.[1] ?? "";
    return folder === "" ? repository.replace(/^\.*$/, "task") : baseName(folder);
  }

  /** In one request. If that fails, each task asks for its own, and only those that cannot be had are lost. */
  async prefetch(folders: string[]): Promise<void> {
    this.#missing = await this.#mirror.missingFrom(this.id);
    const entries = folders.flatMap((folder) => this.listing.neededBy(folder));
    if (!entries.some(({ id }) => this.#missing.has(id))) return;
    this.#mirror.context.note(`Fetching the files of ${plural(folders.length, "task")}`);
    await this.#fetch(entries).catch(async (error: unknown) => {
      // Asking again for each task would not bring a server back.
      await this.#mirror.gitOnline(["ls-remote", REMOTE, "HEAD"]).catch(() => {
        this.#outage = error;
      });
    });
  }

  /** Returns the task's folder, which is under `scratch`. */
  async checkOut(folder: string, scratch: string): Promise<string> {
    const module = this.listing.submoduleAt(folder);
    if (module !== undefined)
      throw invalidTask(
        `${module} is a git submodule, which Assay does not fetch. Clone with --recurse-submodules, and name the folder.`,
      );
    if (this.listing.under(folder).length === 0) throw invalidTask(`The commit has no folder ${folder}.`);
    checkTaskSize(this.listing.under(folder).length, 0);
    const entries = this.listing.neededBy(folder);
    await this.#fetch(entries);
    const ids = entries.map(({ id }) => `${id}\n`).join("");
    const sizes = await this.#mirror.git(["cat-file", "--batch-check=%(objectsize)"], { input: ids });
    checkTaskSize(
      0,
      sizes.split("\n").reduce((sum, size) => sum + Number(size), 0),
    );

    const place = mkdtempSync(join(scratch, "task-"));
    const root = join(place, "files", this.nameOf(""));
    mkdirSync(root, { recursive: true });
    const env = { GIT_INDEX_FILE: join(place, "index"), GIT_WORK_TREE: root };
    const git = (args: string[], input: string) =>
      this.#mirror.git([...asFlags(AS_COMMITTED), ...args], { env, input });
    const paths = entries.map(({ path }) => path);
    // git passes over a path such as `..` or `.git` here, and then refuses to check it out.
    await git(
      ["update-index", "-z", "--index-info"],
      asInput(entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}`)),
    );
    await git(["checkout-index", "-z", "--stdin"], asInput(paths));

    const filters = await git(["check-attr", "--cached", "-z", "--stdin", "filter"], asInput(paths));
    const large = [...filters.matchAll(/([^\0]*)\0filter\0([^\0]*)\0/g)].flatMap(([, path = "", filter]) =>
      filter === "lfs" ? path : [],
    );
    if (large.length > 0) await this.#replacePointers(large, env);
    return join(root, folder);
  }

  async #replacePointers(paths: string[], env: { GIT_WORK_TREE: string }): Promise<void> {
    // git-lfs takes its addresses from the repository, and calls some of them past any proxy.
    if (this.#mirror.context.detour)
      throw invalidTask(`${paths[0]} is kept in Git LFS, which a runner does not fetch. Use assay run in a terminal.`);
    for (const path of paths) rmSync(join(env.GIT_WORK_TREE, path));
    const args = [...asFlags([...AS_COMMITTED, ...WITH_LFS]), "checkout-index", "-z", "--stdin"];
    await this.#mirror.gitOnline(args, { env, input: asInput(paths) }).catch((error: unknown) => {
      const said = messageOf(error);
      const cause = /git-lfs: (command )?not found/.test(said)
        ? "Install git-lfs."
        : `It could not be fetched: ${said}`;
      throw invalidTask(`${paths[0]} is kept in Git LFS. ${cause}`);
    });
  }

  async #fetch(entries: TreeEntry[]): Promise<void> {
    const ids = [...new Set(entries.map(({ id }) => id))].filter((id) => this.#missing.has(id));
    if (ids.length === 0) return;
    if (this.#outage) throw this.#outage;
    await this.#mirror.fetchContents(ids);
    for (const id of ids) this.#missing.delete(id);
  }
}
