import type { Duplex } from "node:stream";
import type { Env, Healthcheck, ImageSource, Startup } from "../../../core/tasks/spec.ts";
import type { Enforcement, ProcessResult } from "../../../core/trials/record.ts";
import { NoVerdictError } from "../../../core/trials/verdict.ts";
import type { ImageDepot } from "../client/image-depot.ts";
import type { Layer } from "../snapshots/layer.ts";
import type { Node, Tree } from "../snapshots/tree.ts";
import type { Owner } from "../snapshots/write.ts";
import type { LowerLayer } from "./lower.ts";
import type { Network } from "./network.ts";
import type { TraceEvent } from "./trace-events.ts";

export interface Limits {
  memoryMb: number;
  /** On top of what it holds when it opens. */
  storageMb: number;
  cpus: number | null;
  processes: number;
}

export type Mount = [source: string, target: string];

/** What a repository's set-up left, in its provider's own form. It lies under a sandbox's files, and is in no tree. */
export interface Prepared {
  id: string;
  /** Its folders of dependencies. They can be changed, and no snapshot looks into them. */
  installed: string[];
}

/** How a sandbox is opened, and its commands are run, in a repository's environment. */
export interface Setting extends Pick<SandboxSpec, "image" | "prepared" | "standsIn"> {
  env: Env;
}

export interface SandboxSpec {
  /** With none, it has the provider's toolchain, read-only. */
  image?: Image | undefined;
  /** It must have been made on the same image. */
  prepared?: Prepared | undefined;
  /** Laid over the image. A snapshot counts them as part of it. */
  files?: Tree;
  /** Most of `files`, shared with other sandboxes. A provider may start from it, and then sends only the rest. */
  lower?: LowerLayer | undefined;
  limits: Limits;
  /** The toolchain stands in for a task's image, and adds what such images have: `python`, `pytest`, `apt-get`. */
  standsIn?: boolean;
  /** Host folders, read-only. */
  mounts?: Mount[];
  /** With none, it has only its own loopback. */
  network?: Network | undefined;
  /** Its names, volumes and capabilities. The caller has `files` volumes in `files`, and starts its entry point. */
  startup?: Startup;
  /** Sandboxes with the same one share their named volumes. */
  volumeScope?: string;
  /** It will become an image, so it gets no /tests and no /logs, and can have no grader. */
  isBuild?: boolean;
  /** A new path, for the contents of a file that is read from it. */
  newFile: () => string;
  /** The clock of its commands' deadlines and durations, in milliseconds. */
  now?: (() => number) | undefined;
  /** True while it is known to do nothing. It is then measured less often. */
  isIdle?: (() => boolean) | undefined;
  /** Ends it. Every call that is under way then rejects. */
  signal: AbortSignal;
}

export interface Command {
  argv: string[];
  cwd: string;
  env: Env;
  /** Null for a command that may run for as long as its sandbox. */
  timeoutSec: number | null;
  /** As Docker's `USER`. It needs an image. */
  user?: string | undefined;
  /** A file in the sandbox to read as standard input. */
  stdin?: string;
  /** Its standard input and output are `Process.stdio`, and only its standard error is its output. */
  speaks?: boolean;
  /** It alone sees the grader's /tests and /logs/verifier, and has `assay-exec`, which gives `workdir` to what it starts. */
  grader?: { workdir: string; watch?: ((event: TraceEvent) => void) | undefined };
  /** An image with no Node of its own is lent Assay's, at the end of the path. */
  needsNode?: boolean;
  /** Ends it early, with its descendants. What it did until then still counts. */
  stop?: AbortSignal;
  /** Hears all of its output as it comes, of which `Exit.output` keeps only the start and the end. */
  onOutput?: (chunk: Buffer) => void;
}

export interface Exit {
  run: ProcessResult;
  /** Standard output and standard error together, capped. */
  output: Uint8Array<ArrayBuffer>;
  /** Whether processes that it started are still running. */
  leftProcesses: boolean;
}

export interface Process {
  /** Null unless the command `speaks`. */
  stdio: Duplex | null;
  exit: Promise<Exit>;
}

export interface ReadOptions {
  /** Leaves out these paths, and all that is under them. */
  skip?: string[];
  /** The most bytes of files in all. Past it, the largest are left out. */
  maxBytes?: number;
  /** Reads the grader's /tests and /logs/verifier in place of the agent's. */
  asGrader?: boolean;
}

export interface PutOptions {
  asGrader?: boolean;
  /** A folder replaces a link to one. */
  exact?: boolean;
}

/** An entry without its contents. */
export type Listed = { path: string; type: Node["type"]; mode: number; size: number };

/** A link that was made since the sandbox opened. `end` is where it leads, or null if it may pass a guarded path. */
export type NewLink = { path: string; end: string | null; exists: boolean };

/** The sandbox ended by itself. Only the kernel can do that from within, when the sandbox has no memory left. */
export class SandboxLost extends Error {
  readonly isOutOfMemory: boolean;

  constructor(message: string, isOutOfMemory: boolean) {
    super(message);
    this.isOutOfMemory = isOutOfMemory;
  }
}

export interface Sandbox extends AsyncDisposable {
  /** What the command leaves in the background lives on. One that cannot start exits with 126 or 127. */
  exec(command: Command): Promise<Exit>;
  start(command: Command): Process;
  /** What has changed since it opened. */
  snapshot(options?: ReadOptions): Promise<Layer>;
  /**
   * Writes entries, parents first. Missing folders above them are made, links above them are followed, and whatever is
   * at an entry's own path is replaced. A folder merges with a folder, or with a link to one; `FOLDER` leaves it as it is.
   */
  put(entries: Iterable<readonly [string, Node]>, options?: PutOptions): Promise<void>;
  /** With all that is under them. */
  remove(paths: string[]): Promise<void>;
  /** From now on, it notices which of these files a command opens. */
  watchFiles(paths: string[]): Promise<void>;
  /** Removes files, and folders that are empty by then. Gives the paths that are not known to have stayed unopened. */
  withdraw(paths: string[]): Promise<string[]>;
  /** Mounts one of its own files or folders at another path. What is under the mount stays as it is. */
  bind(source: string, target: string, options: { readOnly: boolean }): Promise<void>;
  /** From now on, the kernel starts no file in this folder. An interpreter can still read one. */
  forbidPrograms(folder: string): Promise<void>;
  /** The entries at and under these paths, by the paths given. A link above one is followed, and no other is. */
  read(paths: string[], options?: ReadOptions & { depth?: number }): Promise<{ tree: Tree; omitted: number }>;
  list(paths: string[], depth: number): Promise<Listed[]>;
  /** The paths of those that `isMeant`. Rejects if they are more than a snapshot could name. */
  newLinks(guarded: string[], isMeant: (link: NewLink) => boolean): Promise<string[]>;
  /** Resolves when its processes have stopped working for the moment, or after `seconds`. */
  settle(seconds: number): Promise<void>;
  /** How many of its threads are on a core, or wait for one. */
  runningThreads(): Promise<number>;
  /** As `uid:gid`, for a user as Docker's `USER` names one. Rejects with `build_failed` if there is none. */
  ownerOf(user: string): Promise<string>;
  /**
   * Connections to this port on its loopback come to the runner, with the address that each was aimed at, and a name for
   * its client's socket. A later call for the port replaces `accept`.
   */
  listen(
    port: number,
    accept: (connection: Duplex, address: string, port: number, ends: string) => void,
  ): Promise<void>;
  /** Resolves when they are dead. */
  kill(whose: "all" | "grader"): Promise<void>;
  /** Of its /tests and its /logs/verifier. */
  emptyGraderFolders(): Promise<void>;
  /** Aborts when it ends. */
  readonly closed: AbortSignal;
  /** The container's name. Null under bubblewrap. */
  readonly container: string | null;
}

export interface ImageRequest {
  /** What is built for one org is never used for another. */
  org: string;
  source: ImageSource;
  /** The build context, at `/`. */
  context: Tree;
  timeoutSec: number;
  /** For each stage's sandbox. */
  sandbox: Pick<SandboxSpec, "limits" | "network" | "newFile" | "signal">;
  /** Where the image may be already, and where it goes once it is made. */
  depot?: ImageDepot | undefined;
  /** Told what is being pulled, and each instruction as it starts. */
  announce: (line: string) => void;
  /** Told what each `RUN` printed, once it has ended. */
  log?: (instruction: string, output: Uint8Array<ArrayBuffer>) => void;
}

export interface Image {
  id: string;
  env: Env;
  workdir: string | null;
  user: string | null;
  entrypoint: string[];
  command: string[];
  healthcheck: Healthcheck | null;
  platform: Platform;
  /** The one that can run it. */
  provider: Provider;
}

export interface LayerRequest {
  name: string;
  org: string;
  spec: SandboxSpec;
  /** Folders at the top. A provider may keep more than these. */
  folders: string[];
  /** It is not pruned until then. */
  held: AbortSignal;
}

/** Where a provider keeps prepared layers, for every runner of the machine. */
export interface Layers {
  /** Its id, or null if it has been pruned. */
  find(name: string, held: AbortSignal): Promise<string | null>;
  /** Opens a sandbox for `fill`, and keeps what that leaves. */
  make<Value>(request: LayerRequest, fill: (sandbox: Sandbox) => Promise<Value>): Promise<{ id: string; value: Value }>;
}

export function noEngine(why: string): NoVerdictError {
  return new NoVerdictError(
    "no_container_engine",
    `The task names an image. ${why} With --host-image (host_image), the runner's own toolchain stands in for it.`,
  );
}

/** What a program must be built for to run in a sandbox. `arch` is in Node's words. */
export interface Platform {
  arch: string;
  libc: "glibc" | "musl";
}

export const HOST_PLATFORM: Platform = { arch: process.arch, libc: "glibc" };

export interface HostTools {
  /** It is asked for only when bubblewrap is tried. */
  bwrap(): Promise<string>;
  /** It runs each sandbox's first process. */
  perl(): Promise<string>;
  /** A Python that has pytest. It is asked for only when the toolchain stands in for an image. */
  python(): Promise<string>;
  /** It is asked for only by a repository that uses it. */
  uv?: () => Promise<string>;
  /** Host folders that no sandbox may see. */
  hidden: string[];
  /** In place of `ASSAY_PROVIDER`. */
  provider?: string | undefined;
  /** Other runners may take its jobs, so the Queue must know from the start whether it can run images. */
  sharesPool?: boolean;
}

export interface Provider {
  readonly name: string;
  /** The container engine and its version. */
  readonly engine: string | null;
  /** What a sandbox runs on when its task names no image: `host`, or the id of an image. */
  readonly toolchain: string;
  readonly platform: Platform;
  /** What its runner tells the Queue that it can do. */
  readonly capabilities: string[];
  readonly enforced: Enforcement;
  /** Who must own a mounted folder's files, if it is not the runner's own user. */
  readonly owner: Owner | null;
  readonly layers: Layers;
  /** Paths that the provider supplies. Nothing at or under one is written to a sandbox, or is in its snapshot. */
  systemPaths(image?: Image): string[];
  open(spec: SandboxSpec): Promise<Sandbox>;
  /** Pulls or builds an image, unless it is cached. Rejects with the reason for no verdict. */
  imageFor(request: ImageRequest): Promise<Image>;
  /** Of one that puts off probing its engine: probes it now, so that `capabilities` tells whether it works. */
  tryImages?(): Promise<void>;
}
