import { z } from "zod";
import type { ConfigFile } from "../../encoding/config-file.ts";
import { listOf } from "../../encoding/shapes.ts";
import { baseName, resolvePath } from "../../paths.ts";
import { LOGS_ON_HOST, TASK_ON_HOST } from "../compose/project.ts";
import { MAIN_IMAGE, readServices } from "../compose/services.ts";
import { isRoot } from "../dockerfile.ts";
import { FAMILY_MARKER, invalidTask, isHidden, type TaskFiles } from "../files.ts";
import { folderOf, openConfig, withScript } from "../folders.ts";
import {
  DEFAULTS,
  type Env,
  type EnvironmentSpec,
  type GraderSpec,
  type Healthcheck,
  type Instruction,
  type NetworkRule,
  ORACLE_ENV,
  type StepSpec,
  type TaskMcpServer,
  type TaskSpec,
  WORLD_FILE,
} from "../spec.ts";
import {
  AssaySettings,
  type Environment,
  HarborConfig,
  type HealthcheckConfig,
  type NetworkConfig,
  type StepConfig,
} from "./harbor-config.ts";

const MAIN = "main";

type EnvironmentTable = z.infer<typeof Environment>;

/** What every step is read against. */
interface Task {
  files: TaskFiles;
  file: ConfigFile;
  config: HarborConfig;
  environment: EnvironmentSpec;
  unsupported: string[];
}

/** The name of the family whose files the task still lacks, if any. */
export async function missingFamily(files: TaskFiles): Promise<string | undefined> {
  if (files.has(FAMILY_MARKER)) return undefined;
  return (await openConfig(files, "task.toml"))?.toml(HarborConfig).metadata.assay?.family;
}

export async function readHarbor(files: TaskFiles, file: ConfigFile): Promise<TaskSpec> {
  const config = file.toml(HarborConfig);
  const { family, isolated_grader, stages, verbatim, max_steps, held_out } =
    config.metadata.assay ?? AssaySettings.parse({});
  if (family !== undefined && !files.has(FAMILY_MARKER)) {
    throw file.error(
      null,
      `the files of the family "${family}" are missing. Upload the task with \`assay task push\`.`,
    );
  }
  const isPack = files.has(WORLD_FILE);
  if (isPack && (config.steps.length > 0 || stages.length === 0)) {
    throw file.error(null, "a pack has no [[steps]], and names its stages under [[metadata.assay.stages]].");
  }
  const { environment, unsupported } = await environmentOf(files, config.environment, "environment", (hasImage) =>
    unstatedNetwork(config, hasImage),
  );
  const phases = [config, ...config.steps].flatMap(({ agent, verifier }) => [agent, verifier]);
  if (phases.some(({ user }) => user !== undefined && !isRoot(user))) {
    environment.needsImageFor.push("a user other than root (task.toml)");
  }
  const steps: StepSpec[] = [];
  for (const step of config.steps.length > 0 ? config.steps : [null]) {
    steps.push(await readStep({ files, file, config, environment, unsupported }, step));
  }
  const { mcp_servers, skills_dir } = config.environment;
  if (isPack && (mcp_servers.length > 0 || skills_dir !== undefined))
    unsupported.push("MCP servers or skills in a pack (environment.mcp_servers, environment.skills_dir)");
  return {
    layout: isPack ? "pack" : "harbor",
    name: config.task.name === undefined ? null : baseName(config.task.name),
    description: config.task.description ?? "",
    environment,
    // Harbor's network modes start with the container, so an offline task installs its tools in the build.
    ...(config.metadata.assay === undefined && { buildNetwork: { mode: "public" } }),
    steps,
    mcpServers: mcp_servers.map(mcpServerOf),
    skillsDir: skills_dir === undefined ? null : resolvePath(environment.workdir, skills_dir),
    stepRewards: config.multi_step_reward_strategy,
    stages,
    isolatedGrader: isolated_grader || isPack,
    maxCalls: max_steps ?? DEFAULTS.maxCalls,
    heldOut: held_out,
    verbatim,
    unsupported: [...new Set([...unsupportedIn(config), ...unsupported])],
  };
}

/** A task that was written for Harbor gets Harbor's default. One that was written for Assay gets nothing. */
function unstatedNetwork({ metadata }: HarborConfig, hasImage: boolean): NetworkRule {
  return { mode: hasImage && metadata.assay === undefined ? "public" : "none" };
}

function statedNetwork(table: NetworkConfig | undefined): NetworkRule | undefined {
  if (table?.network_mode === undefined) return undefined;
  if (table.network_mode === "allowlist") return { mode: "allowlist", hosts: table.allowed_hosts ?? [] };
  return { mode: table.network_mode === "public" ? "public" : "none" };
}

function environmentOf(
  files: TaskFiles,
  table: EnvironmentTable,
  root: string | null,
  unstated: (hasImage: boolean) => NetworkRule,
) {
  const memoryMb = table.memory_mb ?? table.memory;
  const logs = Object.entries({ VERIFIER_LOGS: "verifier", AGENT_LOGS: "agent", ARTIFACTS: "artifacts" });
  const variables: Env = {
    ...table.env,
    ...Object.fromEntries(logs.map(([name, folder]) => [`HOST_${name}_PATH`, `${LOGS_ON_HOST}/${folder}`])),
    ...Object.fromEntries(logs.map(([name, folder]) => [`ENV_${name}_PATH`, `/logs/${folder}`])),
    MAIN_IMAGE_NAME: MAIN_IMAGE,
    CONTEXT_DIR: `${TASK_ON_HOST}/${root}`,
    ...(table.docker_image !== undefined && { PREBUILT_IMAGE_NAME: table.docker_image }),
    ...(table.cpus !== undefined && { CPUS: String(table.cpus) }),
    ...(memoryMb !== undefined && { MEMORY: `${memoryMb}M` }),
  };
  const { allow_internet } = table;
  const older: NetworkRule | undefined =
    allow_internet === undefined ? undefined : { mode: allow_internet ? "public" : "none" };
  const folder = root ?? "tests";
  return readServices(
    files,
    { folder, main: MAIN, variables, mayLend: () => isHidden(folder) },
    {
      root,
      network: (hasImage) => statedNetwork(table) ?? older ?? unstated(hasImage),
      image: table.docker_image,
      workdir: table.workdir,
      env: table.env,
      buildTimeoutSec: table.build_timeout_sec,
      cpus: table.cpus,
      memoryMb,
      storageMb: table.storage_mb ?? table.storage,
      healthcheck: healthcheckOf(table.healthcheck),
    },
  );
}

function healthcheckOf(check: HealthcheckConfig | undefined): Healthcheck | null {
  if (!check) return null;
  return {
    argv: ["bash", "-c", check.command],
    timeoutSec: check.timeout_sec,
    intervalSec: check.interval_sec,
    retries: check.retries,
    startPeriodSec: check.start_period_sec,
    startIntervalSec: check.start_interval_sec,
  };
}

function mcpServerOf(server: EnvironmentTable["mcp_servers"][number]): TaskMcpServer {
  const { name, transport, url = "", headers, command = "", args, env } = server;
  if (transport === "stdio") return { name, transport, command, args, env };
  return { name, transport: transport === "http" ? "streamable-http" : transport, url, headers };
}

function unsupportedIn(config: HarborConfig): string[] {
  const verifiers = [config, ...config.steps].map(({ verifier }) => verifier);
  const tables = [config.environment, ...verifiers.flatMap(({ environment }) => environment ?? [])];
  const features = {
    "GPUs (environment.gpus)": tables.some(({ gpus }) => gpus > 0),
    "a TPU (environment.tpu)": tables.some(({ tpu }) => tpu !== undefined),
    "Windows (environment.os)": tables.some(({ os }) => os.toLowerCase() !== "linux"),
  };
  return Object.entries(features).flatMap(([feature, isUsed]) => (isUsed ? [feature] : []));
}

const StepNames = z.object({ steps: listOf(z.object({ name: z.string() })).default([]) });

const prefixOf = (step: { name: string } | null) => (step ? `steps/${step.name.normalize("NFC")}/` : "");

export function harborInstructions(files: TaskFiles, file: ConfigFile): Promise<Instruction[]> {
  const { steps } = file.toml(StepNames);
  return Promise.all(
    (steps.length > 0 ? steps : [null]).map(async (step) => ({
      name: step?.name ?? null,
      instruction: await instructionAt(files, prefixOf(step)),
    })),
  );
}

async function instructionAt(files: TaskFiles, prefix: string): Promise<string> {
  const instruction = await openConfig(files, `${prefix}instruction.md`);
  if (!instruction) throw invalidTask(`${prefix}instruction.md is missing. It holds what the agent is told.`);
  const text = withoutCanary(instruction.text);
  if (text.trim() === "") throw instruction.error(null, "the file is empty. Write what the agent is told.");
  return text;
}

async function readStep(task: Task, step: StepConfig | null): Promise<StepSpec> {
  const { files, config } = task;
  const prefix = prefixOf(step);
  const instruction = await instructionAt(files, prefix);
  const own = folderOf(files, `${prefix}solution`);
  const solution = own.size > 0 ? own : folderOf(files, "solution");
  const script = files.has(WORLD_FILE) ? "solve.mjs" : "solve.sh";
  const env = { ...ORACLE_ENV, ...config.solution.env };
  return {
    name: step?.name ?? null,
    instruction,
    agentTimeoutSec: step?.agent.timeout_sec ?? config.agent.timeout_sec ?? DEFAULTS.agentTimeoutSec,
    agentUser: (step?.agent.user ?? config.agent.user)?.toString(),
    setup: step ? withScript(folderOf(files, `${prefix}workdir`), "setup.sh", { hasHelpers: false }) : new Map(),
    healthcheck: healthcheckOf(step?.healthcheck),
    agentNetwork: statedNetwork(step?.agent) ?? statedNetwork(config.agent) ?? task.environment.network,
    solution: solution.has(script)
      ? { files: withScript(solution, script), folder: "/solution", script, argv: null, env }
      : null,
    grader: await readGrader(task, step, prefix),
    minRewards: typeof step?.min_reward === "number" ? { reward: step.min_reward } : (step?.min_reward ?? {}),
  };
}

/** Canary comments mark benchmark data for crawlers. Harbor keeps them from the agent too. */
function withoutCanary(text: string): string {
  const lines = text.split("\n");
  const isCanary = (line = "") => /^(#|<!--.*-->$)/.test(line.trim()) && /canary/i.test(line);
  let start = 0;
  while (isCanary(lines[start])) start++;
  while (start > 0 && lines[start]?.trim() === "") start++;
  return lines.slice(start).join("\n");
}

async function readGrader(task: Task, step: StepConfig | null, prefix: string): Promise<GraderSpec> {
  const { files, config, environment } = task;
  const tests = new Map([...folderOf(files, "tests"), ...(step ? folderOf(files, `${prefix}tests`) : [])]);
  const modeOf = (verifier?: HarborConfig["verifier"]) =>
    verifier?.environment_mode ?? (verifier?.environment && "separate");
  const isSeparate = (modeOf(step?.verifier) ?? modeOf(config.verifier)) === "separate";
  const own = isSeparate ? await graderEnvironment(task, step, prefix) : null;
  const isPack = files.has(WORLD_FILE);
  if (isPack && !tests.has("verify.mjs")) throw invalidTask("tests/verify.mjs is missing. It scores a pack's stages.");
  // A separate verifier's image may bring its own.
  if (!isPack && !tests.has("test.sh") && !tests.has("test.bat") && !own?.image) {
    throw invalidTask(`${prefix}tests/test.sh is missing. It is the grader, and writes /logs/verifier/reward.txt.`);
  }
  const serviceOf = (name = MAIN) => {
    if (name === MAIN) return null;
    if (environment.services.some((service) => service.name === name)) return name;
    throw task.file.error(null, `there is no service "${name}" in environment/docker-compose.yaml.`);
  };
  const artifacts = [
    { source: "/logs/artifacts", exclude: [], service: MAIN },
    ...config.artifacts,
    ...(step?.artifacts ?? []),
  ].map(({ source, exclude, service }) => ({
    source: resolvePath(environment.workdir, source),
    exclude,
    service: serviceOf(service),
  }));
  return {
    files: withScript(tests, isPack ? "verify.mjs" : "test.sh"),
    run: { kind: isPack ? "pack" : "script" },
    network: statedNetwork(step?.verifier) ?? statedNetwork(config.verifier) ?? (own ?? environment).network,
    collect: [...config.verifier.collect, ...(step?.verifier.collect ?? [])].map(
      ({ command, service, timeout_sec, user }) => ({
        command,
        service: serviceOf(service),
        timeoutSec: timeout_sec,
        user: user?.toString(),
      }),
    ),
    timeoutSec: step?.verifier.timeout_sec ?? config.verifier.timeout_sec ?? DEFAULTS.graderTimeoutSec,
    env: { ...config.verifier.env, ...step?.verifier.env },
    user: (step?.verifier.user ?? config.verifier.user)?.toString(),
    separate: own && { environment: own, artifacts },
  };
}

async function graderEnvironment(task: Task, step: StepConfig | null, prefix: string): Promise<EnvironmentSpec> {
  const { files, config } = task;
  const defines = (folder: string) =>
    ["Dockerfile", "docker-compose.yaml"].some((name) => files.has(`${folder}/${name}`));
  const root = [`${prefix}tests`, "tests"].find(defines) ?? null;
  // The agent's ready-made image is not the one that tests/Dockerfile describes, and its services do not run there.
  const inherited = { ...config.environment, healthcheck: undefined, ...(root && { docker_image: undefined }) };
  const table = step?.verifier.environment ?? config.verifier.environment ?? inherited;
  const { environment, unsupported } = await environmentOf(files, table, root, (hasImage) =>
    unstatedNetwork(config, hasImage || task.environment.image !== null),
  );
  task.unsupported.push(...unsupported);
  return { ...environment, context: withScript(environment.context, "test.sh") };
}
