import { artifactName, type TrialInput } from "../../../core/evaluations/job.ts";
import { NoVerdictError } from "../../../core/trials/verdict.ts";
import type { Attempt } from "../../engine/leases/attempt.ts";
import { applySnapshot, changesIn, readManifest, type Snapshot } from "../../engine/snapshots/snapshot.ts";
import { type Submissions, untouchedStep } from "../../engine/steps/submissions.ts";
import { baseOfTree } from "../../engine/tasks/base.ts";
import type { ReadyTask } from "../../engine/tasks/cache.ts";

/** The work of an earlier trial, for a regrade. */
export class StoredWork {
  readonly #attempt: Attempt;
  readonly #stored: NonNullable<TrialInput["stored"]>;

  constructor(attempt: Attempt, stored: NonNullable<TrialInput["stored"]>) {
    this.#attempt = attempt;
    this.#stored = stored;
    for (const artifact of stored.artifacts) attempt.carry(artifact);
  }

  /** An agent whose snapshot is of version 1 was given its task's files with their line ends and modes repaired. */
  async wasRepaired(): Promise<boolean> {
    const first = this.#stored.artifacts.find(({ name }) => name.endsWith("workspace.json"));
    return first !== undefined && (await readManifest(await this.#attempt.fetch(first))).format === "assay-snapshot-v1";
  }

  /** The task with the very base that the agent had, where that was stored. */
  async onItsBase(task: ReadyTask): Promise<ReadyTask> {
    const image = this.#find("image.json");
    if (!image) return task;
    const base = await task.once(image.digest, async (_, shared) =>
      baseOfTree(await applySnapshot(new Map(), await this.#snapshot("image", shared.newFile)), shared),
    );
    return {
      ...task,
      baseOf: async (environment) => (environment === task.spec.environment ? base : task.baseOf(environment)),
    };
  }

  submissions(task: ReadyTask): Submissions {
    return async (step, stepNumber) => {
      const record = this.#stored.steps[(stepNumber ?? 1) - 1];
      if (record?.grader === null && record.reward === 0)
        throw new NoVerdictError(
          "setup_failed",
          `The step "${step.name}" could not be set up on the agent's earlier work.`,
        );
      const { manifest, contents } = await this.#snapshot(artifactName(stepNumber, "workspace"));
      const changes = changesIn(await readManifest(manifest), contents, await task.baseOf(task.spec.environment));
      return {
        stack: null,
        changes: async () => changes,
        record: { ...(record ?? untouchedStep(step.name)), audit: undefined },
        isRestored: true,
      };
    };
  }

  #find(wanted: string) {
    return this.#stored.artifacts.find(({ name }) => name === wanted);
  }

  async #snapshot(name: string, newFile?: () => string): Promise<Snapshot> {
    const [manifest, contents] = [this.#find(`${name}.json`), this.#find(`${name}.bin`)];
    if (!manifest || !contents)
      throw new NoVerdictError(
        "snapshot_missing",
        "No work is stored: the agent never ran this far, or the server refused the upload.",
      );
    return {
      manifest: await this.#attempt.fetch(manifest, newFile),
      contents: await this.#attempt.fetch(contents, newFile),
    };
  }
}
