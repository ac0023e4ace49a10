import { LIMITS, MiB } from "../../../core/limits.ts";
import type { ImageDepot } from "../client/image-depot.ts";
import { PacedClock } from "../client/paced-clock.ts";
import { removeTree } from "../host/files.ts";
import { applyLayer } from "../snapshots/layer.ts";
import { FOLDER, overlay, prune, type Tree } from "../snapshots/tree.ts";
import { isLarge, LowerLayer } from "./lower.ts";
import type { HostTools, Limits, Provider, Sandbox, SandboxSpec } from "./provider.ts";
import type { Scratch } from "./scratch.ts";

export interface Sandboxes {
  provider: Provider;
  scratch: Scratch;
  uv?: HostTools["uv"];
  /** In a microVM. */
  depot?: ImageDepot;
}

export type Opening = Omit<SandboxSpec, "newFile" | "now" | "isIdle" | "signal">;
export type TreeOpening = Omit<Opening, "files">;

const LOGS = ["/logs/agent", "/logs/artifacts", "/logs/verifier"];

/** What a sandbox on the toolchain has besides its own files. */
export const EMPTY_IMAGE = overlay(new Map(), [
  ...["/etc", "/home", "/opt", "/root", "/run", "/var/log", ...LOGS].map((path) => [path, FOLDER] as const),
  ...["/tmp", "/var/tmp"].map((path) => [path, { type: "dir", mode: 0o1777 }] as const),
]);

/** A sandbox whose files are a tree, and can be read back as one. */
export interface TreeSandbox extends AsyncDisposable {
  sandbox: Sandbox;
  /** Kills every process first. `skip` names what need not be read back. */
  finish: (skip?: string[]) => Promise<{ tree: Tree; omitted: number }>;
}

/** Opens sandboxes for one piece of work, and owns the files that are read from them. */
export class Workspace {
  readonly provider: Provider;
  readonly signal: AbortSignal;
  readonly clock = new PacedClock();
  /** The scheduler has seen none of its threads run since its agent began to wait. */
  isIdle = false;
  readonly uv: HostTools["uv"];
  readonly depot: ImageDepot | undefined;
  readonly #end = new AbortController();
  /** When it is disposed of. */
  readonly ended = this.#end.signal;
  /** What most trees that are opened here are close to. */
  lower: LowerLayer | undefined;
  readonly #scratch: Scratch;
  readonly #lowers = new Map<Tree, LowerLayer>();
  readonly #sandboxes = new Set<Sandbox>();
  #folder: string | undefined;
  #count = 0;

  constructor({ provider, scratch, uv, depot }: Sandboxes, signal: AbortSignal) {
    this.uv = uv;
    this.depot = depot;
    this.provider = provider;
    this.#scratch = scratch;
    this.signal = signal;
  }

  /** A new path, for a file that lasts as long as the workspace. */
  readonly newFile = (): string => {
    this.#folder ??= this.#scratch.newFolder("files");
    return `${this.#folder}/${++this.#count}`;
  };

  /** For a tree that many sandboxes will start from. It lasts as long as the workspace, and a small tree has none. */
  lowerOf(tree: Tree): LowerLayer | undefined {
    if (!this.#lowers.has(tree) && isLarge(tree)) {
      const folder = this.#scratch.newPath("lower");
      this.#lowers.set(tree, new LowerLayer(tree, this.provider.systemPaths(), folder, this.signal));
    }
    return this.#lowers.get(tree);
  }

  async open(opening: Opening): Promise<Sandbox> {
    const own = { newFile: this.newFile, now: this.clock.now, isIdle: () => this.isIdle, signal: this.signal };
    const sandbox = await (opening.image?.provider ?? this.provider).open({ ...opening, ...own });
    this.#sandboxes.add(sandbox);
    sandbox.closed.addEventListener("abort", () => this.#sandboxes.delete(sandbox));
    return sandbox;
  }

  /** In all its open sandboxes. */
  async runningThreads(): Promise<number> {
    const counts = await Promise.all([...this.#sandboxes].map((sandbox) => sandbox.runningThreads()));
    return counts.reduce((sum, count) => sum + count, 0);
  }

  /** `folder` is made if the tree lacks it. */
  async openTree(tree: Tree, folder: string, opening: TreeOpening): Promise<TreeSandbox> {
    const files = overlay(
      tree,
      [folder, "/etc", "/tmp"].map((path) => [path, FOLDER] as const),
    );
    const sandbox = await this.open({ lower: this.lower, ...opening, files });
    return {
      sandbox,
      async finish(skip = []) {
        await sandbox.kill("all");
        const layer = await sandbox.snapshot({ skip, maxBytes: mostKept(opening.limits) });
        return { tree: prune(applyLayer(files, layer), (path) => skip.includes(path)), omitted: layer.omitted };
      },
      [Symbol.asyncDispose]: () => sandbox[Symbol.asyncDispose](),
    };
  }

  async dispose(): Promise<void> {
    this.#end.abort();
    for (const lower of this.#lowers.values()) await lower.remove();
    if (this.#folder !== undefined) await removeTree(this.#folder);
  }
}

/** The most bytes of changed files that are read back. An archive needs some room besides. */
export function mostKept({ storageMb }: Limits): number {
  return Math.min(storageMb * MiB, LIMITS.snapshotBytes - 512 * MiB);
}
