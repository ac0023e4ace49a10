import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { hexOf } from "../../../core/encoding/digest.ts";
import { parseJson } from "../../../core/encoding/shapes.ts";
import { digestBytes, errorCode } from "../host/files.ts";
import { tryLock } from "../host/lock.ts";
import { replaceFile } from "../host/replace.ts";

const Kept = z.object({ name: z.string(), id: z.string(), bytes: z.number(), usedAt: z.number() });
export type Kept = z.infer<typeof Kept>;

/**
 * Which of an engine's images Assay built or pulled, and which are in use. Every runner on the machine shares it.
 * A user and a remover each leave a mark and only then look for the other's, so at least one of them gives way.
 */
export class Ledger {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** No runner removes the image of this name until `signal` aborts. */
  async hold(name: string, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    signal.addEventListener("abort", this.#mark(name, "use"), { once: true });
    while (this.#isMarked(name, "remove")) await sleep(100, undefined, { signal });
  }

  /** `bytes` are those that it adds to its base. */
  add(name: string, id: string, bytes: number): void {
    const usedAt = performance.timeOrigin + performance.now();
    replaceFile(this.#path(name, "json"), JSON.stringify({ name, id, bytes, usedAt }));
  }

  /** An image that is not in the ledger is the user's own, and stays out of it. */
  touch(name: string): void {
    const kept = this.#read(this.#path(name, "json"));
    if (kept) this.add(name, kept.id, kept.bytes);
  }

  /** Removes the least recently used until the rest fit. `remove` says whether the image is gone. */
  async prune(maxBytes: number, remove: (kept: Kept) => Promise<boolean>): Promise<void> {
    const all = this.#files().flatMap((file) => (file.endsWith(".json") && this.#read(file)) || []);
    let bytes = all.reduce((sum, kept) => sum + kept.bytes, 0);
    for (const kept of all.sort((a, b) => a.usedAt - b.usedAt)) {
      if (bytes <= maxBytes) return;
      const unmark = this.#mark(kept.name, "remove");
      try {
        if (this.#isMarked(kept.name, "use") || !(await remove(kept))) continue;
        rmSync(this.#path(kept.name, "json"), { force: true });
        bytes -= kept.bytes;
      } finally {
        unmark();
      }
    }
  }

  #path(name: string, ending: string): string {
    mkdirSync(this.#folder, { recursive: true, mode: 0o755 });
    return join(this.#folder, `${hexOf(digestBytes(name)).slice(0, 32)}.${ending}`);
  }

  /** There is no folder yet on a machine whose images were all loaded. */
  #files(): string[] {
    return (existsSync(this.#folder) ? readdirSync(this.#folder) : []).map((file) => join(this.#folder, file));
  }

  /** Another runner may have just removed it. */
  #read(file: string): Kept | null {
    try {
      return parseJson(Kept, readFileSync(file, "utf8")) ?? null;
    } catch (error) {
      if (errorCode(error) === "ENOENT") return null;
      throw error;
    }
  }

  /** A mark is a lock, since after a restart a dead runner's process id may be another's. It appears already held. */
  #mark(name: string, kind: "use" | "remove"): () => void {
    const [draft, file] = [this.#path(name, crypto.randomUUID()), this.#path(name, `${kind}.${crypto.randomUUID()}`)];
    const unlock = tryLock(draft);
    renameSync(draft, file);
    return () => {
      rmSync(file, { force: true });
      unlock?.();
    };
  }

  /** The marks of a runner that died are cleared on the way. */
  #isMarked(name: string, kind: "use" | "remove"): boolean {
    const start = this.#path(name, `${kind}.`);
    return this.#files().some((file) => {
      if (!file.startsWith(start)) return false;
      const unlock = tryLock(file);
      if (!unlock) return true;
      rmSync(file, { force: true });
      unlock();
      return false;
    });
  }
}
