// Which prepared layer fits a tree. A provider keeps the layers, and this keeps what each was made from.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { parseJson } from "../../../core/encoding/shapes.ts";
import { Preparation } from "../../../core/environments/setup.ts";
import { withLock } from "../host/lock.ts";
import { replaceFile } from "../host/replace.ts";
import { shortDigest } from "../images/store.ts";
import type { Prepared, Provider } from "../sandbox/provider.ts";
import { sharedCache } from "../sandbox/scratch.ts";
import type { Making } from "./log.ts";
import { lockDigest, openedDigest, type Sources } from "./sources.ts";

const Made = z.object({
  layer: z.string(),
  opened: z.array(z.string()),
  installed: z.array(z.string()),
  reached: z.array(z.string()),
  making: Preparation.pick({ commands: true, hosts: true }).optional(),
});
type Made = z.infer<typeof Made>;

export interface Layer extends Prepared {
  /** The sources that its set-up opened. */
  opened: string[];
  /** The hosts that its set-up reached. */
  reached: string[];
  making?: Making | undefined;
}

const KEPT_IDLE_MS = 30 * 86_400_000;

/** The layers that one set-up has made from one set of lock files. They differ by what else it opened. */
export class LayerCache {
  readonly #provider: Provider;
  readonly #sources: Sources;
  readonly #folder: string;
  readonly #signal: AbortSignal;

  /** `key` is all but the sources that a layer depends on, and who may use it. None is pruned until `signal`. */
  constructor(provider: Provider, key: unknown, sources: Sources, signal: AbortSignal) {
    this.#provider = provider;
    this.#sources = sources;
    this.#folder = join(sharedCache(), "environments", shortDigest([key, lockDigest(sources)]));
    this.#signal = signal;
  }

  async find(): Promise<Layer | null> {
    for (const name of existsSync(this.#folder) ? readdirSync(this.#folder) : []) {
      const made = name.endsWith(".json") && parseJson(Made, readFileSync(join(this.#folder, name), "utf8"));
      if (!made || name !== this.#nameOf(made)) continue;
      const id = await this.#provider.layers.find(made.layer, this.#signal);
      if (id === null) continue;
      utimesSync(this.#folder, new Date(), new Date());
      return { id, opened: made.opened, installed: made.installed, reached: made.reached, making: made.making };
    }
    return null;
  }

  /** Of those that want the same layer at once, in any runner of the machine, one makes it. */
  async obtain(make: (name: string) => Promise<Layer>, stop: AbortSignal): Promise<Layer> {
    const known = await this.find();
    if (known) return known;
    clearIdle(join(this.#folder, ".."));
    const makeOnce = async () => {
      const layer = shortDigest(crypto.randomUUID());
      const { id, ...made } = await make(layer);
      replaceFile(join(this.#folder, this.#nameOf(made)), JSON.stringify({ layer, ...made }));
      return { id, ...made };
    };
    return withLock(join(this.#folder, "lock"), async () => (await this.find()) ?? makeOnce(), stop);
  }

  #nameOf({ opened }: Pick<Made, "opened">): string {
    return `${openedDigest(this.#sources, opened)}.json`;
  }
}

function clearIdle(folder: string): void {
  mkdirSync(join(folder, ".."), { recursive: true });
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const path of readdirSync(folder).map((name) => join(folder, name))) {
    const usedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (usedAt < Date.now() - KEPT_IDLE_MS) rmSync(path, { recursive: true, force: true });
  }
}
