import { eq, lt, type SQL, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { DAY_MS } from "../../../core/accounts/limits.ts";
import { GiB } from "../../../core/limits.ts";
import { Problem } from "../../../core/problems.ts";
import type { ImageTurn, StoredImage } from "../../../core/runners/microvm.ts";
import { uncountRunnerUpload } from "../../platform/access/quotas.ts";
import { type Attempt, makeAttemptToken } from "../../platform/access/tokens.ts";
import type { Env } from "../../platform/env.ts";
import { Org } from "../../platform/org.ts";
import { keptBlobs } from "../retention/tables.ts";
import { taskVersions } from "../tasks/tables.ts";
import { imageTaskOf } from "./job.ts";
import { fleetOf } from "./settings.ts";
import { storedImages } from "./tables.ts";

export const STORED_IMAGE_LIMITS = { orgBytes: 200 * GiB, idleDays: 30 } as const;

const FORGOTTEN_AT_ONCE = 50;

type Row = typeof storedImages.$inferSelect;
type Place = Pick<Row, "taskDigest" | "key">;

const at = ({ taskDigest, key }: Place): SQL[] => [eq(storedImages.taskDigest, taskDigest), eq(storedImages.key, key)];

/** What the Fleet calls the image. */
const nameOf = ({ taskDigest, key }: Place) => `${taskDigest}/${key}`;

/** The task comes from the job, so no microVM reaches the images of another. */
async function placeOf(org: Org, attempt: Attempt, key: string): Promise<Place | null> {
  const taskDigest = await imageTaskOf(org, attempt.job);
  return taskDigest === null ? null : { taskDigest, key };
}

/** Whether a microVM is to load an image, build it, or wait for the one that builds it. Any other runner builds. */
export async function claimImage(org: Org, attempt: Attempt, key: string): Promise<ImageTurn> {
  const place = await placeOf(org, attempt, key);
  const turn = place && (await fleetOf(org.env).claimBuild(org.id, attempt.attempt.id, nameOf(place)));
  if (!place || !turn) return { turn: "build" };
  // In this order: a builder stores its image before its claim ends, so one or the other is always seen.
  const row = await org.select(storedImages, ...at(place)).get();
  if (!row) return { turn };
  if ((await org.blobs.sizeOf(row.archive)) === null) {
    await forget(org, row);
    return { turn };
  }
  await org.update(storedImages, { usedAt: Date.now() }, ...at(place));
  const token = await makeAttemptToken(org.env, { ...attempt, reads: [row.archive] });
  return { turn: "load", image: { name: row.name, id: row.imageId, archive: row.archive }, token };
}

/** The first image that is stored stands. */
export async function settleImage(org: Org, attempt: Attempt, key: string, image: StoredImage | null): Promise<void> {
  const [place, fleet] = [await placeOf(org, attempt, key), fleetOf(org.env)];
  if (!place || !(await fleet.isBuilding(org.id, attempt.attempt.id, nameOf(place))))
    throw new Problem("forbidden", "Only the microVM that builds an image may store it, and only until it is sealed.");
  if (!image) return fleet.giveUpBuild(org.id, attempt.attempt.id, nameOf(place));
  const { name, id: imageId, archive } = image;
  const size = await org.blobs.sizeOf(archive);
  if (size === null) throw new Problem("blob_missing", `Upload the blob ${archive} first.`);
  const row = { orgId: org.id, ...place, name, imageId, archive, size, usedAt: Date.now() };
  const isNew = (await org.count(storedImages, eq(storedImages.archive, archive))) === 0;
  const [stored] = await org.db.insert(storedImages).values(row).onConflictDoNothing().returning();
  // Otherwise a large benchmark's images would leave no room for its trials' evidence.
  if (stored && isNew) await uncountRunnerUpload(org, size);
  await removeUnlessNamed(org, archive);
  await keepWithinLimit(org);
}

/** The least recently used go first. */
async function keepWithinLimit(org: Org): Promise<void> {
  const isOver = sql`rowid in (select rowid from (
    select rowid, sum(size) over (order by used_at desc, rowid desc) as total from stored_images where org_id = ${org.id}
  ) where total > ${STORED_IMAGE_LIMITS.orgBytes})`;
  for (const row of await org.select(storedImages, isOver).limit(FORGOTTEN_AT_ONCE)) await forget(org, row);
}

export async function forgetIdleImages(env: Env, now: number): Promise<void> {
  const isIdle = lt(storedImages.usedAt, now - STORED_IMAGE_LIMITS.idleDays * DAY_MS);
  const rows = await drizzle(env.DB).select().from(storedImages).where(isIdle).limit(FORGOTTEN_AT_ONCE);
  for (const row of rows) await forget(new Org(env, row.orgId), row);
}

async function forget(org: Org, row: Row): Promise<void> {
  await org.delete(storedImages, ...at(row), eq(storedImages.archive, row.archive));
  await removeUnlessNamed(org, row.archive);
}

/** Two task versions that pull the same image have one archive. And a microVM may have named a blob that is no image. */
async function removeUnlessNamed(org: Org, archive: string): Promise<void> {
  const holders = await Promise.all([
    org.count(storedImages, eq(storedImages.archive, archive)),
    org.count(taskVersions, eq(taskVersions.archive, archive)),
    org.count(keptBlobs, eq(keptBlobs.digest, archive)),
  ]);
  if (holders.every((count) => count === 0)) await org.blobs.remove(archive);
}
