// A backup's cut is one write to D1, which succeeds only if each object either has slept since it was copied, or stands
// still. So the backup is the whole server at one instant, as a power cut would leave it. No clock decides that.
import { and, eq, gt, isNull, ne, or, type SQL, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { type Frame, NO_BODY, type ObjectRef } from "../../../core/backups/frames.ts";
import { AT_ONCE, BACKUP_LIMITS } from "../../../core/backups/limits.ts";
import { Problem } from "../../../core/problems.ts";
import type { Env } from "../../platform/env.ts";
import type { Dump } from "../../platform/objects/dump.ts";
import { durableObjects } from "../../platform/objects/tables.ts";
import { type Tracked, trackedBindings } from "../../platform/objects/tracked.ts";
import { among } from "../../platform/org.ts";
import { runAll, savedTables } from "./layout.ts";
import { shadowOf } from "./rows.ts";

export function namespaceOf(env: Env, binding: string): DurableObjectNamespace<Tracked> {
  if (!trackedBindings().includes(binding)) throw new Problem("invalid_request", `There are no objects ${binding}.`);
  return Reflect.get(env, binding) as DurableObjectNamespace<Tracked>;
}

/** By its name if it has one: an object that is reached by its id does not learn it. */
export function stubOf(env: Env, { binding, id, name }: ObjectRef): DurableObjectStub<Tracked> {
  const namespace = namespaceOf(env, binding);
  return name === null ? namespace.get(namespace.idFromString(id)) : namespace.getByName(name);
}

/** Safe to repeat. */
export async function listObjects({ DB }: Env, objects: ObjectRef[]): Promise<void> {
  const insert = `insert into durable_objects (id, binding, name)
    select value ->> 'id', value ->> 'binding', value ->> 'name' from json_each(?) where true
    on conflict (id) do update set name = excluded.name where name is null and excluded.name is not null`;
  if (objects.length > 0) await DB.prepare(insert).bind(JSON.stringify(objects)).run();
}

export function selectObjects(env: Env, where: SQL | undefined, limit: number): Promise<ObjectRef[]> {
  const { binding, id, name } = durableObjects;
  return drizzle(env.DB).select({ binding, id, name }).from(durableObjects).where(where).orderBy(id).limit(limit);
}

const lacking = (backup: string) => or(isNull(durableObjects.copiedIn), ne(durableObjects.copiedIn, backup));
export const isAmong = (objects: ObjectRef[]): SQL =>
  among(
    durableObjects.id,
    objects.map(({ id }) => id),
  );

/** Those whose present state the backup does not have. */
export function lackingObjects(env: Env, backup: string, after = ""): Promise<ObjectRef[]> {
  return selectObjects(env, and(lacking(backup), gt(durableObjects.id, after)), AT_ONCE.objects);
}

const frameOf = (object: ObjectRef, { parts, first }: Dump): Frame<"object"> => ({
  kind: "object",
  ...object,
  part: 0,
  parts,
  body: first ?? NO_BODY,
});

/** Copies those that are asleep. A frame that has parts and no body is to be read part by part. */
export async function copyAsleep(env: Env, backup: string, objects: ObjectRef[]): Promise<Frame[]> {
  const db = drizzle(env.DB);
  const mark = (some: ObjectRef[], copiedIn: string | null) =>
    db.update(durableObjects).set({ copiedIn }).where(isAmong(some));
  // Before the copy, so that an object which wakes just after it has the last word.
  await mark(objects, backup);
  const inlineBytes = BACKUP_LIMITS.pieceBytes / objects.length;
  const copies = await Promise.all(objects.map((object) => stubOf(env, object).copyAsleep(inlineBytes)));
  await mark(
    objects.filter((_, at) => !copies[at]),
    null,
  );
  const empty = objects.filter((_, at) => copies[at]?.parts === 0);
  await db.delete(durableObjects).where(and(isAmong(empty), eq(durableObjects.copiedIn, backup)));
  return objects.flatMap((object, at) => (copies[at] ? frameOf(object, copies[at]) : []));
}

const tooBusy = (why: string) => new Problem("unavailable", `The server is too busy for a backup: ${why}.`);

/** Holds the objects that are awake for as long as the cut takes, and gives their copies. They go on if this request dies. */
export async function cut(env: Env, backup: string, wasCut: boolean): Promise<Frame[]> {
  if (wasCut) {
    const shadows = (await savedTables(env)).map((table) => `delete from ${shadowOf(table)}`);
    await runAll(env, ["update _backup set is_cut = 0", ...shadows]);
  }
  const { heldObjects, holdMs, pieceBytes } = BACKUP_LIMITS;
  const held: { object: ObjectRef; copy: Promise<Dump | null> }[] = [];
  const released = Promise.withResolvers<void>();
  const hold = (object: ObjectRef, inlineBytes: number) =>
    new Promise((resolve, reject) => {
      const copy = stubOf(env, object).copyHeld(inlineBytes, () => {
        resolve(null);
        return released.promise;
      });
      held.push({ object, copy });
      copy.then(resolve, reject);
    });
  const isFree = () => sql`${lacking(backup)} and not ${isAmong(held.map(({ object }) => object))}`;
  const tryCut = () =>
    drizzle(env.DB).all(
      sql`update _backup set is_cut = 1
        where id = ${backup} and not exists (select 1 from ${durableObjects} where ${isFree()}) returning id`,
    );
  try {
    const until = Date.now() + holdMs;
    // Others may wake while these are being stopped.
    do {
      const free = await selectObjects(env, isFree(), heldObjects + 1);
      const count = held.length + free.length;
      if (count > heldObjects) throw tooBusy(`more than ${heldObjects} objects are at work`);
      if (Date.now() > until) throw tooBusy("new work keeps arriving");
      await Promise.all(free.map((object) => hold(object, pieceBytes / count)));
    } while ((await tryCut()).length === 0);
  } finally {
    released.resolve();
  }
  return Promise.all(
    held.map(async ({ object, copy }) => {
      const dump = await copy;
      if (!dump) throw tooBusy(`its objects could not all be held within ${holdMs / 1000} s`);
      return frameOf(object, dump);
    }),
  );
}
