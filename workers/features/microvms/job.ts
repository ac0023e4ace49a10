import { eq } from "drizzle-orm";
import { z } from "zod";
import { isCli } from "../../../core/agents/clis/index.ts";
import { setupOf } from "../../../core/agents/spec.ts";
import { Digest } from "../../../core/encoding/digest.ts";
import { TrialInput } from "../../../core/evaluations/job.ts";
import type { JobRef } from "../../../core/signing/statements.ts";
import type { Org } from "../../platform/org.ts";
import { kindOf } from "../../platform/queue/kinds.ts";
import { findCredentials } from "../credentials/store.ts";
import { taskVersions } from "../tasks/tables.ts";
import { type Reach, reachOf } from "./policy.ts";

const OfTask = z.object({ task: z.object({ digest: Digest }), host_image: z.boolean().default(false) });
/** A trial, a regrade, a live environment, or a loop's gate. */
const TaskInput = OfTask.or(
  z
    .object({ order: z.object({ task: OfTask.shape.task, gate: OfTask.pick({ host_image: true }) }) })
    .transform(({ order: { task, gate } }) => ({ task, ...gate })),
);

const inputOf = (org: Org, { kind, owner, index }: JobRef) => kindOf(kind).inputOf(org, owner, index);

async function taskOf(org: Org, input: unknown) {
  const found = TaskInput.safeParse(input).data;
  const [version] = found ? await org.select(taskVersions, eq(taskVersions.digest, found.task.digest)).limit(1) : [];
  return version && { ...version.facts, usesImages: version.facts.image !== null && !found?.host_image };
}

/** The digest of the task version whose images the job uses. */
export async function imageTaskOf(org: Org, job: JobRef): Promise<string | null> {
  const task = await taskOf(org, (await inputOf(org, job)).input);
  return task?.usesImages ? task.digest : null;
}

/** What the job's microVM must be able to reach. */
export async function reachFor(org: Org, job: JobRef, registries: readonly string[]): Promise<Reach> {
  const { input, secrets = [], hosts = [] } = await inputOf(org, job);
  return reachOf(hosts, await findCredentials(org, secrets), await downloads(org, input, registries));
}

/** Whether it may fetch from hosts that nobody has named. A job on a repository may: its environment is not known yet. */
async function downloads(org: Org, input: unknown, registries: readonly string[]): Promise<boolean> {
  const task = await taskOf(org, input);
  if (!task || task.usesImages) return true;
  const trial = TrialInput.safeParse(input).data;
  const agent = trial?.stored ? undefined : trial?.agent;
  if (agent && isCli(agent.name) && registries.length === 0) return true;
  return trial?.network !== "none" && (!task.offline || Boolean(agent && setupOf(agent)));
}
