import { type LeftOut, leftOutFor, type TaskSource } from "../../../core/benchmarks/source.ts";
import { clip, plural } from "../../../core/encoding/text.ts";
import { LIMITS } from "../../../core/limits.ts";
import { Problem } from "../../../core/problems.ts";
import { type LocalTask, loadTask, pathsOf, problemOf } from "../task-files/load.ts";
import type { FetchContext } from "./context.ts";
import type { Candidate, Place } from "./find.ts";

export interface GatheredTask extends LocalTask {
  source?: TaskSource;
  isFetched?: boolean;
}

export interface Gathered {
  tasks: GatheredTask[];
  leftOut: LeftOut[];
}

/** Which tasks may be left out when they cannot be read. Any other stops the command. */
export type Tolerance = "none" | "fetched" | "all";

interface Failure {
  candidate: Candidate;
  error: unknown;
  place?: Place;
  path?: string;
}

/** Fetches and reads. */
export async function gather(
  candidates: Candidate[],
  tolerance: Tolerance,
  { newFolder, note, show }: FetchContext,
): Promise<Gathered> {
  const failures: Failure[] = [];
  const located: { candidate: Candidate; place: Place }[] = [];
  for (const candidate of candidates) {
    await candidate.locate().then(
      (place) => located.push({ candidate, place }),
      (error: unknown) => failures.push({ candidate, error }),
    );
  }
  for (const [commit, group] of Map.groupBy(located, ({ place }) => place.commit)) {
    await commit?.prefetch(group.map(({ place }) => place.path));
  }

  const tasks: GatheredTask[] = [];
  const scratch = located.some(({ place }) => place.commit) ? newFolder() : "";
  for (const [done, { candidate, place }] of located.entries()) {
    if (located.length > 1) show(`Reading task ${done + 1} of ${located.length}: ${candidate.name}`);
    try {
      const task = await read(place, scratch);
      const isTwin = ({ name, facts }: LocalTask) => name === task.name && facts.digest === task.facts.digest;
      // A benchmark that lists one task twice still runs, and the task counts once.
      if (candidate.isFetched && tasks.some(isTwin)) continue;
      tasks.push({ ...task, source: sourceOf(candidate, place), isFetched: candidate.isFetched });
    } catch (error) {
      failures.push({ candidate, error, place, path: place.path || candidate.name });
    }
  }
  show("");

  const isFatal = ({ candidate }: Failure) =>
    tasks.length === 0 || tolerance === "none" || (tolerance === "fetched" && !candidate.isFetched);
  if (failures.some(isFatal)) throw problemOf(failures.filter(isFatal));
  if (scratch !== "" || failures.length > 0)
    note(`Read ${tasks.length} of ${plural(tasks.length + failures.length, "task")}`);
  const leftOut = failures.map(({ candidate, error, place }) =>
    leftOutFor(candidate.name, error, sourceOf(candidate, place)),
  );
  return { tasks, leftOut };
}

async function read({ commit, path }: Place, scratch: string): Promise<LocalTask> {
  const [task, other] = pathsOf(commit ? await commit.checkOut(path, scratch) : path);
  if (!task || other) throw new Problem("invalid_task", "This is a folder of tasks, where one task was expected.");
  return loadTask(task);
}

function sourceOf({ dataset }: Candidate, place?: Place): TaskSource | undefined {
  const path = clip(place?.path ?? "", LIMITS.taskPathBytes);
  return place?.commit && { url: place.commit.url, commit: place.commit.id, path, dataset };
}
