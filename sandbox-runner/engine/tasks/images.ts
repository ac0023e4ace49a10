import { DEFAULT_WORKDIR, type EnvironmentSpec, type TaskSpec } from "../../../core/tasks/spec.ts";
import { NoVerdictError } from "../../../core/trials/verdict.ts";
import { containerSettings } from "../docker/settings.ts";
import { ruleUnder } from "../network/access.ts";
import { networkFor } from "../sandbox/network.ts";
import type { Image, ImageRequest } from "../sandbox/provider.ts";
import { overlay } from "../snapshots/tree.ts";
import type { Builder } from "./build.ts";
import { limitsOf } from "./settings.ts";
import type { UnpackedTask } from "./unpack.ts";

const BUILD_STORAGE_MB = 64 * 1024;

/** The task with its images built, side by side. An environment takes its working directory from its image. */
export async function withImages(
  { org, workspace, access, egresses, log }: Builder,
  announce: ImageRequest["announce"],
  task: UnpackedTask,
): Promise<UnpackedTask> {
  const images = new Map<EnvironmentSpec, Image>();
  const { spec } = task;
  const { signal, newFile, depot } = workspace;
  const isAlwaysPublic = containerSettings(process.env).buildNetwork === "public";

  async function obtain(environment: EnvironmentSpec): Promise<Image> {
    const { source, buildTimeoutSec: timeoutSec } = environment;
    const rule = ruleUnder(access, isAlwaysPublic ? { mode: "public" } : (spec.buildNetwork ?? environment.network));
    using network = await networkFor({ rule, hosts: access.hosts, phase: "build" }, signal);
    if (network) egresses.push(network.egress);
    const context = overlay(new Map(), await task.place(environment.context, "/"));
    // A task's limits are for its agent. Docker builds with none.
    const limits = limitsOf({ ...environment, memoryMb: null, cpus: null, storageMb: BUILD_STORAGE_MB });
    const sandbox = { limits, network, newFile, signal };
    return await workspace.provider.imageFor({
      org,
      source,
      context,
      timeoutSec,
      sandbox,
      depot,
      announce,
      log: log.add,
    });
  }

  async function settle(environment: EnvironmentSpec, { isService = false } = {}): Promise<EnvironmentSpec> {
    // A verifier that has no image of its own gets a fresh container of the agent's.
    const origin = environment.image === null ? spec.environment : environment;
    if (origin.image === null) return environment;
    const [image, services] = await Promise.all([
      obtain(origin),
      Promise.all(
        environment.services.map(async ({ name, environment: own }) => ({
          name,
          environment: await settle(own, { isService: true }).catch((error: unknown) => {
            if (!(error instanceof NoVerdictError)) throw error;
            throw new NoVerdictError(error.verdict.failure_category, `The service "${name}": ${error.message}`);
          }),
        })),
      ),
    ]);
    const own = environment.source;
    const guessed = isService || (own.dockerfile && spec.layout !== "terminal-bench") ? "/" : DEFAULT_WORKDIR;
    const workdir = own.workdir ?? (image.workdir === null || image.workdir === "/" ? guessed : image.workdir);
    const settled = { ...environment, workdir, env: own.env, services };
    images.set(settled, image);
    return settled;
  }

  const settleStep = async (step: TaskSpec["steps"][number]) => {
    const { grader } = step;
    const separate = grader.separate && { ...grader.separate, environment: await settle(grader.separate.environment) };
    return { ...step, grader: { ...grader, separate } };
  };
  const [environment, steps] = await Promise.all([settle(spec.environment), Promise.all(spec.steps.map(settleStep))]);
  await depot?.seal(signal);
  return { ...task, spec: { ...spec, environment, steps }, images };
}
