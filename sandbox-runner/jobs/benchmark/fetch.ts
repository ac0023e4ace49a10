// Fetches a public benchmark for the console or the API, and stores its tasks. It runs nothing of theirs.
import { mkdirSync } from "node:fs";
import {
  BenchmarkChoice,
  FETCHED_TASKS,
  type FetchedTasks,
  type FetchRecord,
} from "../../../core/benchmarks/benchmark.ts";
import { BENCHMARK_LIMITS } from "../../../core/benchmarks/limits.ts";
import { readReference } from "../../../core/benchmarks/reference.ts";
import { utf8 } from "../../../core/encoding/bytes.ts";
import { clip } from "../../../core/encoding/text.ts";
import { LIMITS } from "../../../core/limits.ts";
import { Problem } from "../../../core/problems.ts";
import { NoVerdictError } from "../../../core/trials/verdict.ts";
import type { FetchContext } from "../../engine/benchmarks/context.ts";
import { openDetour } from "../../engine/benchmarks/detour.ts";
import { TaskFilter } from "../../engine/benchmarks/filter.ts";
import { Finder } from "../../engine/benchmarks/find.ts";
import { gather } from "../../engine/benchmarks/gather.ts";
import type { Connection } from "../../engine/client/connection.ts";
import type { Attempt } from "../../engine/leases/attempt.ts";
import type { RunnerContext } from "../../engine/leases/shared-work.ts";
import { blobOf } from "../../engine/snapshots/snapshot.ts";
import { storeTasks } from "./store.ts";

const MAYBE_PRIVATE =
  "There is no such repository, or it is private. For a private one, store a git credential for its address.";

export async function runFetch(
  { grants }: RunnerContext,
  attempt: Attempt,
  connection: Connection,
): Promise<FetchRecord> {
  const credentials = await attempt.secrets();
  attempt.conceal(credentials.map(({ value }) => value));
  using detour = await openDetour({ grants, credentials, signal: attempt.signal });
  const notes: string[] = [];
  const newFolder = () => {
    const folder = attempt.workspace.newFile();
    mkdirSync(folder);
    return folder;
  };
  const context: FetchContext = {
    // Nothing is kept: a cached repository would open for an org that has no right to it.
    cache: newFolder(),
    newFolder,
    detour,
    show: (line) => attempt.announce(line),
    note(line) {
      attempt.announce(line);
      if (notes.length < BENCHMARK_LIMITS.notes)
        notes.push(clip(attempt.mask.text(line), BENCHMARK_LIMITS.reasonChars));
    },
  };
  try {
    const choice = BenchmarkChoice.parse(attempt.lease.input);
    // The Worker has checked this too, but a job could otherwise name a folder on this machine.
    const finder = new Finder([readReference(choice.source).source], choice, context);
    const candidates = await finder.choose(new TaskFilter(choice, context.note), LIMITS.evaluationTasks);
    const gathered = await gather(candidates, "all", context);
    const [fetched]: [FetchedTasks, unknown] = await Promise.all([
      storeTasks(attempt, connection, gathered),
      // So that the benchmark's page can say, before a run, that no image can be built.
      gathered.tasks.some(({ facts }) => facts.image !== null) && attempt.workspace.provider.tryImages?.(),
    ]);
    const list = blobOf(utf8(attempt.mask.text(JSON.stringify(fetched))));
    await attempt.upload(list);
    attempt.carry({ name: FETCHED_TASKS, digest: list.digest, size: list.size });
    return { failure: null, notes };
  } catch (error) {
    attempt.signal.throwIfAborted();
    if (!(error instanceof Problem || error instanceof NoVerdictError)) throw attempt.mask.error(error);
    const advice = /could not read Username|Authentication failed/.test(error.message) && MAYBE_PRIVATE;
    const failure = [detour.refusal(), advice, error.message].filter(Boolean).join("\n");
    return { failure: clip(attempt.mask.text(failure), BENCHMARK_LIMITS.failureChars), notes };
  }
}
