import { existsSync, mkdirSync, readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import type { Address } from "../../../core/benchmarks/address.ts";
import { BENCHMARK_LIMITS } from "../../../core/benchmarks/limits.ts";
import { COMMIT } from "../../../core/benchmarks/source.ts";
import { hexOf } from "../../../core/encoding/digest.ts";
import { clip } from "../../../core/encoding/text.ts";
import { messageOf, Problem } from "../../../core/problems.ts";
import { commitOf, type GitOptions, tryGit } from "../git/host.ts";
import { digestBytes } from "../host/files.ts";
import { withLock } from "../host/lock.ts";
import type { FetchContext } from "./context.ts";
import { entriesIn, Listing } from "./listing.ts";

export const REMOTE = "assay";
const PROTOCOLS = ["https", "http", "ssh", "git", "file"];
const NO_SUCH_REF = /couldn't find remote ref|not our ref|unadvertised object/;
const LOCAL_SERVER = "git -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true upload-pack";

/** The cached part of one repository: the trees of some commits, and the contents that have been asked for. */
export class Mirror {
  readonly url: string;
  readonly context: FetchContext;
  readonly #address: Address;
  readonly #folder: string;

  constructor(address: Address, context: FetchContext) {
    this.url = address.url;
    this.context = context;
    this.#address = address;
    this.#folder = join(context.cache, `${hexOf(digestBytes(address.url)).slice(0, 32)}.git`);
  }

  /** A commit that is cached costs no request. A branch or a tag is always asked for, since it may have moved. */
  commitOf(ref: string): Promise<string> {
    return this.#locked(async () => {
      const cached = COMMIT.test(ref) ? await this.#find(`refs/assay/${ref}`) : "";
      if (cached !== "") return cached;
      const commit = await this.#fetchRef(ref);
      if (commit === "") throw new Problem("invalid_request", `${this.url} has no branch, tag or commit "${ref}".`);
      await this.git(["update-ref", `refs/assay/${commit}`, commit]);
      return commit;
    });
  }

  async list(commit: string): Promise<Listing> {
    return new Listing(entriesIn(await this.git(["ls-tree", "-r", "-z", commit])));
  }

  /** The ids of the commit's contents that are not here yet. */
  async missingFrom(commit: string): Promise<Set<string>> {
    const lines = await this.git(["rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", commit]);
    return new Set(lines.match(/(?<=^\?)\w+/gm));
  }

  fetchContents(ids: string[]): Promise<void> {
    const input = `${ids.join("\n")}\n`;
    return this.#locked(async () => {
      await this.#fetch(["--stdin", REMOTE], input).catch((error: unknown) => {
        const lost = /not our ref (\w+)/.exec(messageOf(error))?.[1];
        throw lost ? new Problem("invalid_task", `The repository lacks the content of a file (${lost}).`) : error;
      });
    });
  }

  /** With none of the user's settings. */
  async git(args: string[], options: GitOptions = {}): Promise<string> {
    const { code, stdout, stderr } = await tryGit(this.#folder, args, {
      maxBytes: BENCHMARK_LIMITS.listingBytes,
      timeoutSec: BENCHMARK_LIMITS.gitSec,
      ...options,
      env: { GIT_DIR: this.#folder, GIT_ATTR_NOSYSTEM: "1", ...options.env },
    });
    if (code === 0) return stdout.toString();
    const said = stderr
      .split(/[\r\n]+/)
      .filter((line) => line !== "" && !/\d+% \(|, done\.|^remote: Total|lfs.logs/.test(line));
    const { url, withPassword } = this.#address;
    throw new Problem("invalid_request", clip(said.slice(-4).join(" ").replaceAll(withPassword, url), 1000));
  }

  /** Unless by a detour, with the user's own credentials, proxy, authorities and rewritten addresses. */
  async gitOnline(args: string[], options: GitOptions = {}): Promise<string> {
    const { detour, show } = this.context;
    if (detour && !/^https?:/.test(this.url))
      throw new Problem("invalid_request", "A runner fetches only addresses that start with https:// or http://.");
    const way = detour?.gitOptions(this.url) ?? { protocols: PROTOCOLS };
    const settings = {
      ...way.settings,
      // Not in the cache's own config, since the address may hold a token.
      [`remote.${REMOTE}.url`]: this.#address.withPassword,
      "remote.lfsdefault": REMOTE,
      "protocol.version": "2",
      // Otherwise the server would take a commit that is here for all of its contents.
      "fetch.negotiationAlgorithm": "noop",
      "http.lowSpeedLimit": "1",
      "http.lowSpeedTime": "120",
    };
    const onProgress = (text: string) => show(`  ${text.match(/[^\r\n]+/g)?.at(-1) ?? ""}`);
    const env = { ...options.env, ...way.env };
    return this.git(args, { ...options, ...way, env, settings, onProgress }).finally(() => {
      show("");
      // They list the environment, and so the address.
      rmSync(join(this.#folder, "lfs/logs"), { recursive: true, force: true });
    });
  }

  /** Empty if the repository has no such thing. */
  async #fetchRef(ref: string): Promise<string> {
    try {
      await this.#fetch(["--depth=1", REMOTE, `+${ref}:refs/fetched`]);
    } catch (error) {
      const [said, isId] = [messageOf(error), /^[0-9a-f]{7,40}$/.test(ref)];
      const isPlainServer = said.includes("does not support shallow");
      if (!isPlainServer && !NO_SUCH_REF.test(said)) throw error;
      if (!isPlainServer && !isId) return "";
      // Only history can complete a short id, and some servers give out no commit by its id.
      const depth = existsSync(join(this.#folder, "shallow")) ? ["--unshallow"] : [];
      const refs = isId ? ["+refs/heads/*:refs/all/heads/*", "+refs/tags/*:refs/all/tags/*"] : [`+${ref}:refs/fetched`];
      await this.#fetch([...depth, REMOTE, ...refs]);
      if (isId) return this.#find(ref);
    }
    return this.#find("refs/fetched");
  }

  #fetch(args: string[], input?: string): Promise<string> {
    const flags = [
      "--progress",
      "--no-tags",
      "--no-recurse-submodules",
      "--no-write-fetch-head",
      // This server offers a partial fetch, and then cannot send the rest.
      ...(URL.parse(this.url)?.hostname === "huggingface.co" ? [] : ["--filter=blob:none"]),
      ...(this.url.startsWith("file:") ? [`--upload-pack=${LOCAL_SERVER}`] : []),
    ];
    return this.gitOnline(["fetch", ...flags, ...args], { input }).catch((error: unknown) => {
      const isWrong = /not appear to be a git repository|not found|Authentication|read Username|denied|: 40[134]/;
      const code = isWrong.test(messageOf(error)) ? "invalid_request" : "unavailable";
      throw new Problem(code, `${this.url} could not be fetched. git: ${messageOf(error)}`);
    });
  }

  async #find(name: string): Promise<string> {
    return (await commitOf(this.#folder, name, { env: { GIT_DIR: this.#folder } })) ?? "";
  }

  #locked<Value>(work: () => Promise<Value>): Promise<Value> {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    return withLock(join(this.#folder, "assay.lock"), async () => {
      utimesSync(this.#folder, new Date(), new Date());
      // Whoever left one was killed, since this process holds the lock.
      for (const name of ["shallow", "config", "HEAD", "refs/fetched"])
        rmSync(join(this.#folder, `${name}.lock`), { force: true });
      if (!existsSync(join(this.#folder, "objects"))) await this.git(["init", "--quiet", "--bare", "--template="]);
      return work();
    });
  }
}

export function pruneCache(cache: string): void {
  for (const path of (existsSync(cache) ? readdirSync(cache) : []).map((name) => join(cache, name))) {
    const age = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
    if (age > BENCHMARK_LIMITS.cacheDays * 86_400_000) rmSync(path, { recursive: true, force: true });
  }
}
