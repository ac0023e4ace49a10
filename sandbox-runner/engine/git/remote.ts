import { existsSync, mkdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { covers, type ReleasedCredential } from "../../../core/credentials/credential.ts";
import { MiB } from "../../../core/limits.ts";
import { messageOf } from "../../../core/problems.ts";
import { SESSION_LIMITS } from "../../../core/sessions/limits.ts";
import { TurnError } from "../leases/failure.ts";
import { type Grants, requireRepository, requireUrl } from "../leases/grants.ts";
import { type GitOptions, tryGit } from "./host.ts";

export interface Access {
  grants: Grants;
  credentials: ReleasedCredential[];
  signal: AbortSignal;
}

interface Remote {
  address: string;
  protocol: string;
  settings: Record<string, string>;
}

/** Not one on a file server. */
const isLocalFile = (source: string) => /^file:\/\/\/(?!.*%2f)/i.test(URL.parse(source)?.href ?? "");

/** git's settings. They are for this origin alone: Git LFS also calls the hosts at which files are stored. */
export function authorizationFor(credentials: ReleasedCredential[], url: URL): Record<string, string> {
  const credential = credentials.find((each) => each.kind === "git" && covers(each, url.href));
  const basic = credential && btoa(`${credential.username ?? "x-access-token"}:${credential.value}`);
  return basic ? { [`http.${url.origin}/.extraHeader`]: `Authorization: Basic ${basic}` } : {};
}

function locate(source: string, { grants, credentials }: Access): Remote {
  if (source.startsWith("/") || isLocalFile(source)) {
    const path = requireRepository(grants, source.startsWith("/") ? source : fileURLToPath(source));
    return { address: path, protocol: "file", settings: {} };
  }
  const url = URL.parse(source.replace(/^(\w[\w.-]*@\w[\w.-]*):\/?/, "ssh://$1/"));
  const protocol = url?.protocol.slice(0, -1) ?? "";
  if (!url || !["https", "http", "ssh"].includes(protocol))
    throw new TurnError(
      "repository_unavailable",
      `${source} is not an absolute path, or an https, http or ssh address.`,
    );
  requireUrl(grants, url.href);
  const settings = authorizationFor(credentials, url);
  // The address that was checked is the one that is used: git and URL may read an odd one differently.
  return { address: source.includes("://") ? url.href : source, protocol, settings };
}

/** git on the host, in a bare repository of the runner's own. */
export interface HostGit extends Pick<Remote, "address" | "protocol"> {
  folder: string;
  /** It uses one of the org's credentials, and not the runner's own. */
  hasCredential: boolean;
  /** Gives what it printed. */
  git: (...args: string[]) => Promise<string>;
  run: (args: string[], options: Pick<GitOptions, "input" | "env" | "settings">) => Promise<string>;
  /** Gives the commit. */
  fetch: (ref: string, ...flags: string[]) => Promise<string>;
}

/** On the host, so that credentials stay out of sandboxes. `folder` is made if need be. */
export async function hostGit(source: string, folder: string, access: Access): Promise<HostGit> {
  const { address, protocol, settings } = locate(source, access);
  const options: GitOptions = {
    env: { GIT_DIR: folder },
    // A redirect could lead to a host that is not granted.
    settings: { ...settings, "http.followRedirects": "false", "core.fsync": "none", "fetch.unpackLimit": "1" },
    protocols: [protocol],
    signal: access.signal,
    timeoutSec: SESSION_LIMITS.fetchSec,
    maxBytes: 64 * MiB,
  };
  const run: HostGit["run"] = async (args, more) => {
    const merged = { env: { ...options.env, ...more.env }, settings: { ...options.settings, ...more.settings } };
    const outcome = await tryGit(folder, args, { ...options, ...more, ...merged }).catch(messageOf);
    access.signal.throwIfAborted();
    if (typeof outcome !== "string" && outcome.code === 0) return outcome.stdout.toString().trim();
    const said = typeof outcome === "string" ? outcome : outcome.stderr.trim();
    const hint = said.includes("remote ref HEAD") ? " It needs at least one commit." : "";
    const failure = args.slice(0, 2).includes("push") ? "could not be pushed to" : "could not be fetched";
    throw new TurnError("repository_unavailable", `${source} ${failure}.${hint} git: ${said.slice(-1000)}`);
  };
  const git = (...args: string[]) => run(args, {});
  if (!existsSync(`${folder}/refs`)) {
    mkdirSync(folder, { recursive: true });
    await git("init", "--quiet", "--bare", "--template=");
  }
  const fetch = async (ref: string, ...more: string[]) => {
    const flags = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--update-shallow"];
    await git("fetch", ...flags, ...more, "--", address, `+${ref}:refs/source`);
    return git("rev-parse", "--verify", "refs/source^{commit}");
  };
  return { address, protocol, folder, hasCredential: Object.keys(settings).length > 0, git, run, fetch };
}
