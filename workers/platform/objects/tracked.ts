import { DurableObject } from "cloudflare:workers";
import { BACKUP_LIMITS } from "../../../core/backups/limits.ts";
import type { Bytes } from "../../../core/encoding/bytes.ts";
import { messageOf, Problem } from "../../../core/problems.ts";
import type { Env } from "../env.ts";
import { logError } from "../log.ts";
import { beingRestored, isRestoring } from "../restoring.ts";
import type { BaseObject } from "./base.ts";
import { type Dump, dropDump, dump, isEmpty, loadPart, readPart } from "./dump.ts";

type ObjectClass = new (ctx: DurableObjectState, env: Env) => BaseObject;

const RETRY_MS = 2000;
const EMPTY_MS = 2000;

// It writes only for a new object, and for one that a backup has copied.
const ENTER = `insert into durable_objects (id, binding, name) values (?, ?, ?)
  on conflict (id) do update set copied_in = null, name = coalesce(name, excluded.name)
  where copied_in is not null or (name is null and excluded.name is not null)`;

// A backup that is under way must see that it is empty.
const LEAVE =
  "delete from durable_objects where id = ? and not exists (select 1 from sqlite_master where name = '_backup')";

const bindings = new Set<string>();

export const trackedBindings = (): string[] => [...bindings].sort();

/**
 * What the runtime has in an object's place. The object itself is built only for its first call, once D1 knows that it
 * is awake. So a backup can find every object, and one that is asleep is sure not to change unnoticed.
 */
export abstract class Tracked extends DurableObject<Env> {
  protected abstract readonly binding: string;
  protected abstract readonly Class: ObjectClass;
  #object: BaseObject | undefined;
  #calls = 0;
  #hasStored = false;
  #leaving: ReturnType<typeof setTimeout> | null = null;

  /** Null if it is awake, and so may change at any time. */
  copyAsleep(inlineBytes: number): Promise<Dump | null> {
    return this.#alone(async () => (this.#object ? null : this.#dump(inlineBytes)));
  }

  /** Stands still from its copy until `meanwhile` has ended. Null if that took too long, and it has gone on. */
  copyHeld(inlineBytes: number, meanwhile: () => Promise<void>): Promise<Dump | null> {
    return this.#alone(async () => {
      const copy = await this.#dump(inlineBytes);
      const { promise: lapsed, resolve } = Promise.withResolvers<null>();
      const timer = setTimeout(resolve, BACKUP_LIMITS.holdMs, null);
      return Promise.race([meanwhile().then(() => copy), lapsed]).finally(() => clearTimeout(timer));
    });
  }

  readCopy(part: number): Bytes {
    return readPart(this.ctx.storage, part);
  }

  dropCopy(): void {
    dropDump(this.ctx.storage);
  }

  /** Part 0 replaces all that it has. */
  restorePart(part: number, bytes: Uint8Array): Promise<void> {
    return this.#alone(async () => {
      this.#object = undefined;
      if (part === 0) await Promise.all([this.ctx.storage.deleteAlarm(), this.ctx.storage.deleteAll()]);
      loadPart(this.ctx.storage, bytes);
    });
  }

  protected async enter(method: string, args: unknown[]): Promise<unknown> {
    this.#calls++;
    try {
      return await this.#forward(method, args);
    } finally {
      this.#calls--;
      this.#hasStored ||= !isEmpty(this.ctx.storage);
      if (this.#leaving) clearTimeout(this.#leaving);
      if (!this.#hasStored) this.#leaving = setTimeout(() => void this.#leave().catch(() => {}), EMPTY_MS);
    }
  }

  /** Asking for an id that does not exist must not leave a row. Should this fail, the next backup removes it. */
  #leave(): Promise<void> {
    return this.#alone(async () => {
      if (this.#calls > 0 || !isEmpty(this.ctx.storage)) return;
      this.#object = undefined;
      await this.env.DB.prepare(LEAVE).bind(this.ctx.id.toString()).run();
    });
  }

  async #forward(method: string, args: unknown[]): Promise<unknown> {
    let object = this.#object;
    try {
      object ??= await this.#wake();
    } catch (error) {
      // Neither of these has a caller who would try again.
      if (method === "alarm") await this.ctx.storage.setAlarm(Date.now() + RETRY_MS);
      else if (method.startsWith("webSocket")) (args[0] as WebSocket).close(1011);
      else throw error;
      // A local server's alarms ring before its migrations are applied.
      const isExpected = error instanceof Problem || messageOf(error).includes("no such table");
      if (!isExpected) logError("An object could not wake, and will be called again.", error);
      return;
    }
    return Reflect.apply(Reflect.get(object, method) as () => unknown, object, args);
  }

  #wake(): Promise<BaseObject> {
    const { ctx, env } = this;
    return this.#alone(async () => {
      if (this.#object) return this.#object;
      if (await isRestoring(env)) throw beingRestored();
      await env.DB.prepare(ENTER)
        .bind(ctx.id.toString(), this.binding, ctx.id.name ?? null)
        .run();
      const object = (this.#object = new this.Class(ctx, env));
      // This queues behind what its constructor blocks for, as the runtime would make its first call do.
      await ctx.blockConcurrencyWhile(async () => {});
      return object;
    });
  }

  /** An alarm reads as unset while it rings. One that comes early does no harm. */
  async #dump(inlineBytes: number): Promise<Dump> {
    const { storage } = this.ctx;
    return dump(storage, this.#object ? Date.now() : await storage.getAlarm(), inlineBytes);
  }

  /** With nothing else running in the object. A failure in `blockConcurrencyWhile` itself would reset it. */
  async #alone<Value>(work: () => Promise<Value>): Promise<Value> {
    const [outcome] = await this.ctx.blockConcurrencyWhile(() => Promise.allSettled([work()]));
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  }
}

function methodsOf(prototype: object): string[] {
  if (prototype === DurableObject.prototype) return [];
  const own = Object.entries(Object.getOwnPropertyDescriptors(prototype));
  const names = own.flatMap(([name, { value }]) => (name !== "constructor" && typeof value === "function" ? name : []));
  return [...names, ...methodsOf(Object.getPrototypeOf(prototype) as object)];
}

/** The class to export for a binding whose objects belong in a backup. */
export function tracked(binding: keyof Env, Class: ObjectClass): new (ctx: DurableObjectState, env: Env) => Tracked {
  bindings.add(binding);
  class Exported extends Tracked {
    protected readonly binding = binding;
    protected readonly Class = Class;

    static {
      for (const method of methodsOf(Class.prototype as object)) {
        if (method in Tracked.prototype) throw new Error(`${binding} cannot have a method named ${method}.`);
        Reflect.set(Exported.prototype, method, function (this: Exported, ...args: unknown[]) {
          return this.enter(method, args);
        });
      }
    }
  }
  return Object.defineProperty(Exported, "name", { value: Class.name });
}
