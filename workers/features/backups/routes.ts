// The steps of `assay backup` and `assay restore`. Each is small enough for one request, and safe to repeat.
import { z } from "zod";
import { Contents, encodeFrames, type Frame, framesIn, Layout, ObjectRef } from "../../../core/backups/frames.ts";
import { AT_ONCE, BACKUP_LIMITS } from "../../../core/backups/limits.ts";
import {
  BegunBackup,
  BegunRestore,
  Cursor,
  FoundObjects,
  Migration,
  NEXT_PAGE,
  Next,
  RestoredFrames,
} from "../../../core/backups/protocol.ts";
import { bytes } from "../../platform/http/router.ts";
import { Routes } from "../../platform/http/routes.ts";
import { beginBackup, endBackup, requireBackup } from "./backup.ts";
import { readBlobs } from "./blobs.ts";
import { layoutOf } from "./layout.ts";
import { copyAsleep, cut, lackingObjects, listObjects, stubOf } from "./objects.ts";
import { beginRestore, finishRestore, migrateRestored, restoreFrames } from "./restore.ts";
import { readRows } from "./rows.ts";
import { listUnlisted } from "./unlisted.ts";

const Done = z.object({});
const FRAMES = bytes("Frames, as in a backup's file");

function answer({ frames, next = null }: { frames: Frame[]; next?: string | null }): Response {
  const headers = new Headers({ "content-type": "application/octet-stream", "cache-control": "no-store" });
  if (next !== null) headers.set(NEXT_PAGE, encodeURIComponent(next));
  return new Response(encodeFrames(frames), { headers });
}

export const backupRoutes = new Routes();

backupRoutes.put("/operator/backups/{id}", "operator", {
  id: "beginBackup",
  summary: "Begin a backup",
  reply: BegunBackup,
  handle: ({ env, params }) => beginBackup(env, params.id),
});

backupRoutes.post("/operator/backups/{id}/heartbeat", "operator", {
  id: "keepBackup",
  summary: "Keep a backup alive, and check that all its pages so far are sound",
  reply: Done,
  handle: ({ env, params }) => requireBackup(env, params.id).then(() => ({})),
});

backupRoutes.post("/operator/backups/{id}/unlisted", "operator", {
  id: "listUnlistedObjects",
  summary: "List the objects of an earlier release: those given, and a page of those that rows name",
  query: Cursor,
  body: FoundObjects,
  reply: Next,
  async handle({ env, params, query, body }) {
    await requireBackup(env, params.id);
    await listObjects(env, body.objects);
    return { next_cursor: await listUnlisted(env, query.cursor) };
  },
});

backupRoutes.get("/operator/backups/{id}/objects", "operator", {
  id: "listLackingObjects",
  summary: "List the objects whose present state a backup lacks, after the id in the cursor",
  query: Cursor,
  reply: FoundObjects,
  handle: async ({ env, params, query }) => ({ objects: await lackingObjects(env, params.id, query.cursor) }),
});

backupRoutes.post("/operator/backups/{id}/objects", "operator", {
  id: "copyObjects",
  summary: "Copy those of these objects that are asleep",
  body: z.object({ objects: z.array(ObjectRef).max(AT_ONCE.objects) }),
  reply: FRAMES,
  async handle({ env, params, body }) {
    await requireBackup(env, params.id);
    return answer({ frames: await copyAsleep(env, params.id, body.objects) });
  },
});

backupRoutes.post("/operator/backups/{id}/parts", "operator", {
  id: "readObjectPart",
  summary: "Read a part of a large object's copy. Asking for the one after the last drops the copy",
  body: ObjectRef.extend({ part: z.int().min(0), parts: z.int().min(1) }),
  reply: FRAMES,
  async handle({ env, params, body }) {
    await requireBackup(env, params.id);
    const object = stubOf(env, body);
    if (body.part < body.parts)
      return answer({ frames: [{ kind: "object", ...body, body: await object.readCopy(body.part) }] });
    await object.dropCopy();
    return answer({ frames: [] });
  },
});

backupRoutes.post("/operator/backups/{id}/cut", "operator", {
  id: "cutBackup",
  summary: "Fix the instant that a backup is of, and copy the objects that are awake",
  reply: FRAMES,
  async handle({ env, params }) {
    const { is_cut } = await requireBackup(env, params.id);
    return answer({ frames: await cut(env, params.id, is_cut === 1) });
  },
});

backupRoutes.get("/operator/backups/{id}/tables/{table}", "operator", {
  id: "readBackupRows",
  summary: "Read a page of a table, as it was at the cut",
  query: Cursor,
  reply: FRAMES,
  async handle({ env, params, query }) {
    await requireBackup(env, params.id, { isCut: true });
    return answer(await readRows(env, params.table, query.cursor));
  },
});

backupRoutes.get("/operator/backups/{id}/blobs", "operator", {
  id: "readBackupBlobs",
  summary: "Read a page of the bucket",
  query: Cursor,
  reply: FRAMES,
  async handle({ env, params, query }) {
    await requireBackup(env, params.id, { isCut: true });
    return answer(await readBlobs(env.BLOBS, query.cursor));
  },
});

backupRoutes.delete("/operator/backups/{id}", "operator", {
  id: "endBackup",
  summary: "End a backup",
  reply: Done,
  handle: ({ env, params }) => endBackup(env, params.id).then(() => ({})),
});

backupRoutes.get("/operator/layout", "operator", {
  id: "getLayout",
  summary: "Get the release, the migrations and the classes of objects that a restore must fit",
  reply: Layout,
  handle: ({ env }) => layoutOf(env),
});

backupRoutes.put("/operator/restores/{id}", "operator", {
  id: "beginRestore",
  summary: "Close a server that has no org and no account, and give it a backup's schema",
  body: z.object({ migrations: z.array(Migration).min(1) }),
  reply: BegunRestore,
  handle: async ({ env, params, body }) => ({ is_ready: await beginRestore(env, params.id, body.migrations) }),
});

backupRoutes.post("/operator/restores/{id}/frames", "operator", {
  id: "restoreFrames",
  summary: "Store some of a backup's frames",
  upload: FRAMES,
  maxBodyBytes: BACKUP_LIMITS.frameBytes + BACKUP_LIMITS.pieceBytes,
  reply: RestoredFrames,
  async handle({ c, env, params }) {
    const frames = await framesIn(await c.req.arrayBuffer());
    return { left_out: await restoreFrames(env, params.id, frames) };
  },
});

backupRoutes.post("/operator/restores/{id}/migrations", "operator", {
  id: "migrateRestored",
  summary: "Count the restored rows, and apply the migrations that are newer than the backup",
  body: z.object({ rows: Contents.shape.rows, migrations: z.array(Migration) }),
  reply: Done,
  handle: ({ env, params, body }) => migrateRestored(env, params.id, body.rows, body.migrations).then(() => ({})),
});

backupRoutes.post("/operator/restores/{id}/finish", "operator", {
  id: "finishRestore",
  summary: "Open a restored server",
  reply: Done,
  handle: ({ env, params }) => finishRestore(env, params.id).then(() => ({})),
});
