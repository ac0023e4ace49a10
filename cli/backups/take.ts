import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { type Contents, type Frame, framesIn, NO_BODY, type ObjectRef } from "../../core/backups/frames.ts";
import { AT_ONCE, BACKUP_LIMITS } from "../../core/backups/limits.ts";
import { BegunBackup, FoundObjects, NEXT_PAGE, Next } from "../../core/backups/protocol.ts";
import { Problem } from "../../core/problems.ts";
import type { Call } from "../../sandbox-runner/engine/client/connection.ts";
import type { OperatorConnection } from "../connection/operator.ts";
import { secretCheckOf, writeBackupFile } from "./file.ts";
import type { Progress } from "./progress.ts";
import { describeContents, Tally } from "./tally.ts";

const CUT_TRIES = 8;
export const PATIENCE_MS = 60_000;

export interface BackupOptions {
  /** What only a home knows: the keys that it trusts, and the ids of all its objects. */
  home?: { publicKeys: string[]; objects: ObjectRef[] } | undefined;
  progress?: Progress;
  signal?: AbortSignal;
}

export type Taken = Contents & { bytes: number };

const withCursor = (path: string, cursor: string | null | undefined) =>
  cursor ? `${path}?cursor=${encodeURIComponent(cursor)}` : path;

/** The pages of one backup, in the order of its file. */
class Reader {
  readonly #connection: OperatorConnection;
  readonly #path = `/operator/backups/${randomUUID()}`;
  readonly #call: Call;

  constructor(connection: OperatorConnection, signal: AbortSignal | undefined) {
    this.#connection = connection;
    this.#call = { signal, patienceMs: PATIENCE_MS };
  }

  ask<Schema extends z.ZodType>(schema: Schema, path: string, call: Call = {}): Promise<z.infer<Schema>> {
    return this.#connection.json(schema, this.#path + path, { ...this.#call, ...call });
  }

  #page(path: string, call: Call = {}): Promise<{ frames: Frame[]; next: string | null }> {
    return this.#connection.send(this.#path + path, { ...this.#call, ...call }, async (response) => ({
      frames: await framesIn(await response.arrayBuffer()),
      next: decodeURIComponent(response.headers.get(NEXT_PAGE) ?? "") || null,
    }));
  }

  async *pages(path: string): AsyncGenerator<Frame[]> {
    let cursor: string | null = null;
    do {
      const { frames, next } = await this.#page(withCursor(path, cursor));
      yield frames;
      cursor = next;
    } while (cursor !== null);
  }

  async listUnlisted(known: ObjectRef[]): Promise<void> {
    let cursor: string | null | undefined;
    for (let at = 0; cursor !== null || at < known.length; at += AT_ONCE.names) {
      const json = { objects: known.slice(at, at + AT_ONCE.names) };
      const { next_cursor } = await this.ask(Next, withCursor("/unlisted", cursor), { json });
      if (cursor !== null) cursor = next_cursor;
    }
  }

  async *#withParts(frames: Frame[]): AsyncGenerator<Frame[]> {
    const isWaiting = (frame: Frame): frame is Frame<"object"> =>
      frame.kind === "object" && frame.parts > 0 && frame.body.length === 0;
    yield frames.filter((frame) => !isWaiting(frame));
    for (const { binding, id, name, parts } of frames.filter(isWaiting))
      for (let part = 0; part <= parts; part++)
        yield (await this.#page("/parts", { json: { binding, id, name, part, parts } })).frames;
  }

  async *#asleep(): AsyncGenerator<Frame[]> {
    for (let after: string | undefined; ; ) {
      const json = await this.ask(FoundObjects, withCursor("/objects", after));
      if (json.objects.length === 0) return;
      yield* this.#withParts((await this.#page("/objects", { json })).frames);
      after = json.objects.at(-1)?.id;
    }
  }

  /** Each round copies only what has been awake since the last, so that few are left to hold at the cut. */
  async *objects(): AsyncGenerator<Frame[]> {
    yield* this.#asleep();
    for (let tries = 1; ; tries++) {
      yield* this.#asleep();
      try {
        return yield* this.#withParts((await this.#page("/cut", { method: "POST", once: true })).frames);
      } catch (error) {
        if (tries === CUT_TRIES || !(error instanceof Problem) || error.toDocument().status < 500) throw error;
      }
      // The objects get as long to work as they may have stood still.
      await sleep(BACKUP_LIMITS.holdMs, undefined, { signal: this.#call.signal });
    }
  }
}

/** Writes all that a server stores to a file, as it was at one instant, while the server goes on. */
export async function takeBackup(
  connection: OperatorConnection,
  path: string,
  { home, progress, signal }: BackupOptions = {},
): Promise<Taken> {
  const reader = new Reader(connection, signal);
  const keepAlive = () => reader.ask(z.object({}), "/heartbeat", { method: "POST" });
  // One page can take long on a slow line.
  const timer = setInterval(() => void keepAlive().catch(() => {}), BACKUP_LIMITS.silenceMs / 3);
  try {
    const { tables, public_keys, ...layout } = await reader.ask(BegunBackup, "", { method: "PUT" });
    const tally = new Tally(tables);
    async function* counted(step: string, pages: AsyncIterable<Frame[]>): AsyncGenerator<Frame[]> {
      for await (const page of pages) {
        const kept = page.filter((frame) => frame.kind !== "object" || frame.parts > 0 || tally.has(frame.id));
        for (const frame of kept) tally.add(frame);
        progress?.(step, describeContents(tally.contents));
        yield kept;
      }
    }
    async function* everything(): AsyncGenerator<Frame[]> {
      const manifest = {
        ...layout,
        started_at: new Date().toISOString(),
        public_keys: [...new Set([...public_keys, ...(home?.publicKeys ?? [])])],
        secret_check: await secretCheckOf(connection.rootSecret),
      };
      yield [{ kind: "manifest", ...manifest, body: NO_BODY }];
      await reader.listUnlisted(home?.objects.filter(({ binding }) => layout.classes.includes(binding)) ?? []);
      yield* counted("Copying objects", reader.objects());
      for (const table of tables) yield* counted("Copying rows", reader.pages(`/tables/${encodeURIComponent(table)}`));
      yield* counted("Copying blobs", reader.pages("/blobs"));
      await keepAlive();
      yield [{ kind: "end", ...tally.contents, body: NO_BODY }];
    }
    const bytes = await writeBackupFile(path, everything(), connection.rootSecret);
    return { ...tally.contents, bytes };
  } finally {
    clearInterval(timer);
    // If this fails too, the server ends it by itself.
    await reader.ask(z.object({}), "", { method: "DELETE", signal: undefined, patienceMs: 2000 }).catch(() => {});
  }
}
