import { rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import pMap from "p-map";
import type { FetchedTasks } from "../../../core/benchmarks/benchmark.ts";
import { leftOutFor } from "../../../core/benchmarks/source.ts";
import { Problem } from "../../../core/problems.ts";
import { type PushTask, TaskVersion } from "../../../core/tasks/version.ts";
import { zipBytes } from "../../../core/tasks/zip.ts";
import type { Gathered, GatheredTask } from "../../engine/benchmarks/gather.ts";
import { blobOfFile } from "../../engine/client/blobs.ts";
import type { Connection } from "../../engine/client/connection.ts";
import type { Attempt } from "../../engine/leases/attempt.ts";

const AT_ONCE = 2;
/** These are about one task, so the others can still be stored. */
const OF_THE_TASK = ["invalid_task", "too_large"];

/** Uploads only the versions that the server lacks. */
export async function storeTasks(attempt: Attempt, connection: Connection, gathered: Gathered): Promise<FetchedTasks> {
  const push = (json: PushTask) =>
    connection.json(TaskVersion, "/runner/benchmark-tasks", {
      json,
      token: attempt.lease.token,
      signal: attempt.signal,
    });

  async function store({ name, files, facts }: GatheredTask): Promise<TaskVersion> {
    try {
      return await push({ name, digest: facts.digest });
    } catch (error) {
      if (!(error instanceof Problem && error.code === "blob_missing")) throw error;
    }
    const file = attempt.workspace.newFile();
    await writeFile(file, zipBytes(files));
    const zip = await blobOfFile(file);
    await attempt.upload(zip).finally(() => rmSync(file));
    return push({ name, archive: zip.digest });
  }

  const left_out = [...gathered.leftOut];
  const storeOne = async (task: GatheredTask, at: number) => {
    const { name, source } = task;
    attempt.announce(`Storing task ${at + 1} of ${gathered.tasks.length}: ${name}`);
    try {
      return [{ name, source, version_id: (await store(task)).id }];
    } catch (error) {
      if (!(error instanceof Problem && OF_THE_TASK.includes(error.code))) throw error;
      left_out.push(leftOutFor(name, error, source));
      return [];
    }
  };
  return { tasks: (await pMap(gathered.tasks, storeOne, { concurrency: AT_ONCE })).flat(), left_out };
}
