import { type StdioOptions, spawn } from "node:child_process";
import { Problem } from "../../../core/problems.ts";
import { SAFE_ENV, SAFE_SETTINGS, settingsEnv, WITHOUT_USER_SETTINGS } from "./settings.ts";

/** A repository's own config cannot be switched off, so each setting that changes an answer is overruled. */
const SETTINGS = [
  ...Object.entries(SAFE_SETTINGS).map((pair) => pair.join("=")),
  "core.quotePath=false",
  "core.untrackedCache=false",
  "core.excludesFile=/dev/null",
  "core.attributesFile=/dev/null",
  "core.trustctime=true",
  "core.checkStat=default",
  // A checkout with CRLF line ends is then unchanged, and a file that was converted still differs by its size.
  "core.autocrlf=input",
  "core.safecrlf=false",
  "color.ui=false",
  "color.diff=false",
  "diff.noprefix=false",
  "diff.mnemonicPrefix=false",
  "diff.relative=false",
  "diff.orderFile=/dev/null",
  "diff.ignoreSubmodules=none",
  "log.showSignature=false",
  "i18n.logOutputEncoding=UTF-8",
];

/** Those of the user's variables that say how a server is reached. */
const FOR_REMOTES = /^GIT_(SSH|SSL|ASKPASS|PROXY|HTTP|CONFIG_(GLOBAL|(NO)?SYSTEM))/;

export interface GitOptions {
  input?: string | Uint8Array;
  /** One that is undefined is taken away. */
  env?: Record<string, string | undefined>;
  /** They may hold a token, and are kept off the command line. */
  settings?: Record<string, string>;
  /** It may use these, with the user's own credentials, proxy, authorities and rewritten addresses. */
  protocols?: string[];
  signal?: AbortSignal;
  /** Past either of these, git is ended and has failed. */
  maxBytes?: number;
  timeoutSec?: number;
  onProgress?: (text: string) => void;
}

export interface GitOutcome {
  code: number | null;
  stdout: Buffer<ArrayBuffer>;
  stderr: string;
}

/**
 * Runs git on this machine, where the user's settings and `GIT_*` variables cannot change the answer. It runs no hook,
 * fetches nothing unasked and does not refresh the index. Never point it at a folder that a sandbox has written.
 */
export async function tryGit(cwd: string, args: string[], options: GitOptions = {}): Promise<GitOutcome> {
  if (options.protocols) return start(cwd, args, options, { GIT_ALLOW_PROTOCOL: options.protocols.join(":") });
  const outcome = await start(cwd, args, options, WITHOUT_USER_SETTINGS);
  // Only the user's own `safe.directory` can vouch for a repository that somebody else owns, as in a CI container.
  return outcome.stderr.includes("safe.directory") ? start(cwd, args, options, {}) : outcome;
}

/** Standard output. A failure is a Problem in git's own words. */
export async function git(cwd: string, args: string[], options: GitOptions = {}): Promise<Buffer<ArrayBuffer>> {
  const { code, stdout, stderr } = await tryGit(cwd, args, options);
  if (code === 0) return stdout;
  if (stderr.includes("not a git repository"))
    throw new Problem("invalid_request", `${cwd} is not in a git repository. Go to one, or run git init.`);
  throw new Problem("invalid_request", `git failed in ${cwd}: ${stderr.trim()}`);
}

export async function gitText(cwd: string, args: string[], options: GitOptions = {}): Promise<string> {
  return (await git(cwd, args, options)).toString().replace(/\n$/, "");
}

/** For a command that was given `-z`. */
export async function gitFields(cwd: string, args: string[], options: GitOptions = {}): Promise<string[]> {
  return (await git(cwd, args, options)).toString().split("\0").slice(0, -1);
}

/** The arguments by which `rev-parse` prints the commit of `ref`, or fails in silence. */
export const verifying = (ref: string) => ["--verify", "--quiet", "--end-of-options", `${ref}^{commit}`];

export async function commitOf(cwd: string, ref: string, options: GitOptions = {}): Promise<string | null> {
  const { code, stdout } = await tryGit(cwd, ["rev-parse", ...verifying(ref)], options);
  return code === 0 ? stdout.toString().trim() : null;
}

export function repositoryRoot(cwd: string): Promise<string> {
  return gitText(cwd, ["rev-parse", "--show-toplevel"]);
}

/** The contents of objects, named by id or as `commit:path`, from one process. Null for one that is not a blob. */
export async function readBlobs(cwd: string, names: string[]): Promise<(Buffer<ArrayBuffer> | null)[]> {
  if (names.length === 0) return [];
  const output = await git(cwd, ["cat-file", "--batch"], { input: `${names.join("\n")}\n` });
  let at = 0;
  return names.map(() => {
    const end = output.indexOf("\n", at);
    const [, type, size] = /^[0-9a-f]+ (\w+) (\d+)$/.exec(output.toString("latin1", at, end)) ?? [];
    at = size === undefined ? end + 1 : end + 2 + Number(size);
    return type === "blob" ? output.subarray(end + 1, at - 1) : null;
  });
}

function start(cwd: string, args: string[], options: GitOptions, config: Record<string, string>): Promise<GitOutcome> {
  const { maxBytes = Infinity, timeoutSec, onProgress, protocols, settings = {}, signal } = options;
  const isPassed = ([name]: [string, unknown]) => !name.startsWith("GIT_") || (protocols && FOR_REMOTES.test(name));
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(isPassed)),
    ...config,
    ...SAFE_ENV,
    ...settingsEnv(settings),
    GIT_OPTIONAL_LOCKS: "0",
    GIT_NO_LAZY_FETCH: "1",
    ...options.env,
  };
  return new Promise((resolve, reject) => {
    const stdio: StdioOptions = [options.input === undefined ? "ignore" : "pipe", "pipe", "pipe"];
    const child = spawn("git", [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args], {
      cwd,
      env,
      stdio,
      signal,
    });
    const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
    const end = (why: string) => {
      stderr.push(Buffer.from(`\ngit ${why}, the limit.\n`));
      child.kill();
      // Its helpers hold the pipes too.
      for (const stream of [child.stdout, child.stderr]) stream?.destroy();
    };
    const timer = timeoutSec && setTimeout(end, timeoutSec * 1000, `took more than ${timeoutSec} s`).unref();
    let bytes = 0;
    const keep = (chunks: Buffer[]) => (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > maxBytes) end(`printed more than ${maxBytes} bytes`);
      else chunks.push(chunk);
    };
    child.stdout?.on("data", keep(stdout));
    child.stderr?.on("data", keep(stderr)).on("data", (chunk: Buffer) => onProgress?.(chunk.toString()));
    child.on("close", () => clearTimeout(timer));
    child.stdin?.on("error", () => {}).end(options.input);
    child.on("error", (error) => reject(Object.assign(error, { message: `git could not start: ${error.message}` })));
    child.on("close", (code) =>
      resolve({ code, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString() }),
    );
  });
}
