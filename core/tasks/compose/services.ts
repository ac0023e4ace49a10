import { utf8 } from "../../encoding/bytes.ts";
import { ConfigFile } from "../../encoding/config-file.ts";
import { resolvePath } from "../../paths.ts";
import { without } from "../allowance.ts";
import { valueIn } from "../docker-words.ts";
import { isRoot } from "../dockerfile.ts";
import { type EnvironmentSettings, KEEP_ALIVE, lendFixtures, readEnvironment } from "../environment.ts";
import { TASK_MARKERS, type TaskFiles } from "../files.ts";
import { openConfig } from "../folders.ts";
import type { Env, EnvironmentSpec, ServiceSpec } from "../spec.ts";
import { optionalVariable } from "../variables.ts";
import { type Harness, openProject, type Project, pathInTask, refuse } from "./project.ts";
import { Build, otherKeys, Service } from "./shapes.ts";
import { startupOf } from "./startup.ts";
import { sharedLogs } from "./volumes.ts";
import { readEnvFile } from "./words.ts";

/** What a compose file's `image` is, where it names the one that the harness builds. */
export const MAIN_IMAGE = "assay-task-main";

/** The agent's environment and the services beside it. `settings` are the harness's own, for the agent's service. */
export async function readServices(
  all: TaskFiles,
  harness: Harness,
  settings: EnvironmentSettings,
): Promise<{ environment: EnvironmentSpec; unsupported: string[] }> {
  const files = without(all, TASK_MARKERS);
  const project = await openProject(files, harness);
  const unsupported = project?.unsupported ?? [];
  const read = async (own: EnvironmentSettings) => {
    const environment = await readEnvironment(files, own);
    if (own.root === "") unsupported.push(...lendFixtures(files, environment, harness.mayLend));
    return environment;
  };
  if (!project) return { environment: await read({ ...settings, name: harness.main }), unsupported };

  const mainSettings = await mainSettingsOf(project, settings);
  const environment = await read(mainSettings);
  const { network, buildTimeoutSec, storageMb } = settings;
  const started = Object.entries(project.config.services).filter(
    ([name, { profiles }]) => name !== harness.main && profiles.length === 0,
  );
  const services: ServiceSpec[] = [];
  for (const [name, service] of started) {
    const own = await settingsOf(project, name, service);
    const source = sourceOf(project, name, service, mainSettings);
    const built = await read({ root: null, network, buildTimeoutSec, storageMb, ...own, ...source, isSidecar: true });
    if (built.image === null && source.root !== null)
      throw project.file.errorAt(["services", name], "it needs an `image`, or a `build`.");
    services.push({ name, environment: built });
  }
  environment.services = inOrder(project, environment, services);
  environment.startup.volumes.push(...sharedLogs(services.flatMap((each) => each.environment.startup.volumes)));
  const { path } = project.file;
  if (services.length > 0) environment.needsImageFor.push(`services beside the agent's (${path})`);
  if (!isRoot(environment.startup.user ?? 0)) environment.needsImageFor.push(`a user other than root (${path})`);
  return { environment, unsupported: [...new Set(unsupported)] };
}

async function mainSettingsOf(project: Project, harness: EnvironmentSettings): Promise<EnvironmentSettings> {
  const { main, files, config } = project;
  const service = config.services[main] ?? Service.parse({});
  const own = await settingsOf(project, main, service);
  const hasDockerfile = files.has(resolvePath(`/${project.folder}`, "Dockerfile").slice(1));
  // Terminal-Bench has no compose file of its own to go under the task's.
  const isLaidOver = project.folder !== "";
  const isBuilt = harness.image === undefined && (service.build !== undefined || (isLaidOver && hasDockerfile));
  const image = isBuilt || service.image === MAIN_IMAGE ? harness.image : (service.image ?? harness.image);
  const build = service.build && image === undefined ? buildOf(project, main, service.build) : {};
  const keepsAlive = !service.command && (isLaidOver || !service.entrypoint);
  return {
    ...harness,
    // Beside a ready-made image, the folder holds the other services' files.
    ...(image !== undefined && !hasDockerfile && { root: null }),
    ...build,
    image,
    workdir: harness.workdir ?? own.workdir,
    env: { ...own.env, ...harness.env },
    writtenEnv: { ...project.writtenEnv, ...harness.env },
    cpus: own.cpus ?? harness.cpus,
    memoryMb: own.memoryMb ?? harness.memoryMb,
    startup: { ...own.startup, ...(keepsAlive && { command: KEEP_ALIVE }) },
  };
}

async function settingsOf(project: Project, name: string, service: Service) {
  const env: Env = {};
  for (const { path: written, required } of service.env_file) {
    const path = pathInTask(project, name, written, "an env_file");
    const file = path === null ? null : await openConfig(project.files, path);
    if (file) Object.assign(env, readEnvFile(file, project.lookup));
    else if (path !== null && required)
      throw project.file.errorAt(["services", name, "env_file"], `${path} is missing.`);
  }
  const given = service.environment.map(([key, value]): [string, string] => [
    key,
    value ?? valueIn(project.variables, key) ?? optionalVariable(key),
  ]);
  const limits = service.deploy?.resources?.limits;
  return {
    env: { ...env, ...Object.fromEntries(given) },
    workdir: service.working_dir,
    cpus: (limits?.cpus ?? service.cpus) || undefined,
    memoryMb: (limits?.memory ?? service.mem_limit) || undefined,
    startup: startupOf(project, name, service),
  };
}

/** A service may run the image that another one builds. */
function sourceOf(
  project: Project,
  name: string,
  service: Service,
  main: EnvironmentSettings,
): Partial<EnvironmentSettings> {
  const { image } = service;
  const others = Object.values(project.config.services);
  const build =
    service.build ?? others.find((other) => image !== undefined && other.image === image && other.build)?.build;
  if (build) return buildOf(project, name, build);
  return image === MAIN_IMAGE ? { root: main.root, image: main.image } : { image };
}

function buildOf(project: Project, name: string, build: NonNullable<Service["build"]>): Partial<EnvironmentSettings> {
  for (const key of otherKeys(build, Build)) refuse(project, name, `\`build.${key}\``);
  if ((build.network ?? "default") !== "default") refuse(project, name, `\`build.network: ${build.network}\``);
  const context = build.context ?? ".";
  if (/^(\w+:\/\/|git@)/.test(context)) {
    refuse(project, name, `a build context that is not in the task, ${context}`);
    return { root: null };
  }
  const root = pathInTask(project, name, context, "a build context");
  const named = build.dockerfile?.startsWith("/") ? build.dockerfile : `${context}/${build.dockerfile ?? "Dockerfile"}`;
  const path = root === null ? null : pathInTask(project, name, named, "a Dockerfile");
  if (path === null) return { root: null };
  const args = build.args.flatMap(([key, written]) => {
    const value = written ?? project.lookup(key);
    return value === undefined ? [] : [[key, value] as const];
  });
  const inline = build.dockerfile_inline;
  return {
    root,
    dockerfile:
      inline === undefined ? `/${path}` : new ConfigFile(`${name}'s dockerfile_inline`, utf8(inline), "invalid_task"),
    buildArgs: Object.fromEntries(args),
    target: build.target,
  };
}

function inOrder({ file, main }: Project, environment: EnvironmentSpec, services: ServiceSpec[]): ServiceSpec[] {
  const ordered: ServiceSpec[] = [];
  const isPlaced = (name: string) => ordered.some((each) => each.name === name);
  for (let waiting = [{ name: main, environment }, ...services]; waiting.length > 0; ) {
    const ready = waiting.filter((each) =>
      each.environment.startup.dependsOn.every(({ service }) => isPlaced(service)),
    );
    if (ready.length === 0)
      throw file.error(null, `these services wait for each other: ${waiting.map(({ name }) => name).join(", ")}.`);
    ordered.push(...ready);
    waiting = waiting.filter(({ name }) => !isPlaced(name));
  }
  return ordered.filter(({ name }) => name !== main);
}
