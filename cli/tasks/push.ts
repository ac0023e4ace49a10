import { createHash } from "node:crypto";
import pMap from "p-map";
import { Problem } from "../../core/problems.ts";
import type { TaskFiles } from "../../core/tasks/files.ts";
import type { PushTask, TaskVersion } from "../../core/tasks/version.ts";
import { joinChunks, uploadBlob, uploadChunk } from "../../sandbox-runner/engine/client/blobs.ts";
import { digestBytes } from "../../sandbox-runner/engine/host/files.ts";
import type { LocalTask } from "../../sandbox-runner/engine/task-files/load.ts";
import type { Client } from "../client/client.ts";
import { CHUNK_BYTES, type Chunk, chunksOf } from "./chunks.ts";

const AT_ONCE = 4;
const CHUNKS_AT_ONCE = 3;

type Placement = Pick<PushTask, "project" | "shipped">;

/** Uploads only the versions that the server lacks. */
export function pushTasks(client: Client, tasks: readonly LocalTask[], project?: string): Promise<TaskVersion[]> {
  return pMap(tasks, (task) => pushTask(client, task, { project }), { concurrency: AT_ONCE });
}

/** For catalog tasks that no user asked to push. What users did to the stored tasks stands. */
export function pushShipped(client: Client, tasks: readonly LocalTask[], project?: string): Promise<TaskVersion[]> {
  return pMap(tasks, (task) => pushTask(client, task, { project, shipped: true }), { concurrency: AT_ONCE });
}

async function pushTask(client: Client, { name, files, facts }: LocalTask, where: Placement): Promise<TaskVersion> {
  try {
    return await client.pushTask({ name, ...where, digest: facts.digest });
  } catch (error) {
    if (!(error instanceof Problem && error.code === "blob_missing")) throw error;
  }
  return client.pushTask({ name, ...where, archive: await uploadZip(client, files) });
}

/** Returns the blob's digest, which is the same whenever the files are. Chunks are sent while later ones are made. */
export async function uploadZip({ connection }: Client, files: TaskFiles): Promise<string> {
  const [hash, spare] = [createHash("sha256"), new Array<Buffer<ArrayBuffer>>()];
  const take = () => spare.pop() ?? Buffer.allocUnsafeSlow(CHUNK_BYTES.most);
  let digest = "";
  const send = async ({ bytes, isLast }: Chunk, index: number) => {
    hash.update(bytes);
    if (isLast) digest = `sha256:${hash.digest("hex")}`;
    const isWhole = isLast && index === 0;
    const blob = { bytes, size: bytes.length, digest: isWhole ? digest : digestBytes(bytes) };
    await (isWhole ? uploadBlob : uploadChunk)(connection, blob);
    spare.push(Buffer.from(bytes.buffer));
    return blob.digest;
  };
  const chunks = await pMap(chunksOf(files, take), send, { concurrency: CHUNKS_AT_ONCE });
  if (chunks.length > 1) await joinChunks(connection, digest, chunks);
  return digest;
}
