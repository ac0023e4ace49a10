// Runs a set-up in a sandbox, and has the provider keep what it leaves.
import { ENVIRONMENT_LIMITS } from "../../../core/contracts/environment.ts";
import { endingOf } from "../../../core/contracts/evaluation.ts";
import { fromUtf8, utf8 } from "../../../core/encoding/bytes.ts";
import { clip } from "../../../core/encoding/text.ts";
import type { Description } from "../../../core/environments/describe.ts";
import { isManifestFile, isSettingsFile, TOOLS_FOLDER } from "../../../core/environments/files.ts";
import { isWithin } from "../../../core/paths.ts";
import type { Env, NetworkRule } from "../../../core/tasks/spec.ts";
import { findFailedDownload, lastWords } from "../../../core/trials/judge.ts";
import { NoVerdictError } from "../../../core/trials/verdict.ts";
import { blobOfFile } from "../client/blobs.ts";
import { type CheckRun, runCheck } from "../contracts/checks.ts";
import { type Access, NO_NETWORK, ruleUnder } from "../network/access.ts";
import { operatorNetwork } from "../network/operator.ts";
import { Network } from "../sandbox/network.ts";
import type { Image, Limits, Sandbox } from "../sandbox/provider.ts";
import { EMPTY_IMAGE, type Workspace } from "../sandbox/workspace.ts";
import { FOLDER, fileOf, type Node, nodeOfBlob, overlay, sorted } from "../snapshots/tree.ts";
import type { Layer } from "./cache.ts";
import { installedIn } from "./installed.ts";
import type { Progress, SetupLog } from "./log.ts";
import { lockDigest, type Sources } from "./sources.ts";
import { OFFLINE, variablesOf } from "./variables.ts";

/** Where, and for whom, an environment is prepared. */
export interface Site {
  workspace: Workspace;
  org: string;
  /** The session, loop or trial. It alone uses a layer that was made from one of its changes. */
  owner: string;
  workdir: string;
  limits: Limits;
  access: Access;
  announce: (line: string) => void;
  log?: SetupLog;
  /** Ends a set-up early. */
  stop?: AbortSignal | undefined;
}

export interface Installation {
  description: Description;
  image: Image | undefined;
  sources: Sources;
  /** The base's `.git`, from which some builds take their version. */
  history: [string, Node][];
  progress: Progress;
  /** Set if `sources` are a change's. */
  base?: { sources: Sources; layer: Layer };
}

/** Hosts that the policy kept a set-up from, and those that did not answer. */
type Refusals = Record<"closed" | "unreached", string[]>;

const BY_POLICY = /not granted|private|own address/;

export class SetupFailed extends Error {
  readonly run: CheckRun;
  /** It could not download what it had a right to, which says nothing about the sources. */
  readonly isOutage: boolean;

  constructor(run: CheckRun, { closed, unreached }: Refusals, isOutage: boolean) {
    const output = fromUtf8(run.output).replace(/^npm (error|ERR!|warn Unknown)( A complete log.*| env.*|)\n/gm, "");
    const sentences = [
      `The set-up (${clip(run.command, 200)}) ${endingOf(run.run)}.`,
      closed.length > 0 && `It may not reach ${closed.slice(0, 5).join(", ")}: see environment.hosts in the contract.`,
      unreached.length > 0 && `The runner could not reach ${unreached.slice(0, 5).join(", ")}.`,
      lastWords("Its", output),
    ];
    super(sentences.filter(Boolean).join(" "));
    this.run = run;
    this.isOutage = isOutage;
  }
}

export function ruleFor(access: Access, hosts: string[]): NetworkRule {
  return hosts.length === 0 ? NO_NETWORK : ruleUnder(access, { mode: "allowlist", hosts });
}

export async function install(site: Site, job: Installation, name: string): Promise<Layer> {
  const { workspace, org, workdir, limits, access } = site;
  const { description, image, base, progress } = job;
  using network = new Network({ signal: workspace.signal, granted: access.hosts });
  const spec = {
    image,
    prepared: base && { id: base.layer.id, installed: [] },
    files: EMPTY_IMAGE,
    standsIn: !image && description.needsPython,
    limits,
    network,
    isBuild: true,
    newFile: workspace.newFile,
    signal: workspace.signal,
  };
  const request = { name, org, spec, folders: [workdir, "/root", "/opt"], held: workspace.ended };
  const { layers } = image?.provider ?? workspace.provider;
  const ofImage = progress.record.commands.length;
  const { id, value } = await layers
    .make(request, (sandbox) => new Installer(site, job, sandbox, network).run())
    .finally(() => progress.reached(network.egress.reached));
  return { id, ...value, making: { commands: progress.record.commands.slice(ofImage), hosts: network.egress.reached } };
}

class Installer {
  readonly #site: Site;
  readonly #job: Installation;
  readonly #sandbox: Sandbox;
  readonly #network: Network;
  readonly #env: Env;

  constructor(site: Site, job: Installation, sandbox: Sandbox, network: Network) {
    this.#site = site;
    this.#job = job;
    this.#sandbox = sandbox;
    this.#network = network;
    this.#env = { CI: "true", HUSKY: "0", ...variablesOf(job.description, job.image, site.workdir, []) };
  }

  async run(): Promise<Omit<Layer, "id">> {
    const [{ workdir }, { description, image, sources, history, base }, sandbox] = [
      this.#site,
      this.#job,
      this.#sandbox,
    ];
    await this.#openNetwork();
    await (base ? this.#fetch(base.sources) : this.#installTools());
    // If the base reached no host, nothing tells its registry from any other.
    const registries = base?.layer.reached ?? [];
    const uncached = registries.length === 0 ? this.#refusals().closed : description.hasUnfetched ? registries : [];
    const paths = await this.#lay(description.setup === null ? [] : sources, history);
    await sandbox.watchFiles(paths.filter((path) => sources.get(path.slice(workdir.length + 1))?.type === "file"));
    if (description.setup !== null) await this.#require(description.setup, uncached);
    await sandbox.kill("all");
    await sandbox.remove([`${workdir}/.git`]);
    const opened = (await sandbox.withdraw(paths.toReversed())).map((path) => path.slice(workdir.length + 1));

    const own = new Set(paths);
    const installed = (await installedIn(sandbox, workdir, { entries: 0, bytes: 0 })).filter((path) => !own.has(path));
    await this.#requirePrograms(description.programs, variablesOf(description, image, workdir, installed));
    // So that `git add --all` passes them over in a repository that forgot to.
    const inRepository = installed.filter((path) => isWithin(path, workdir));
    await sandbox.put(inRepository.map((path) => [`${path}/.gitignore`, fileOf(utf8("*\n"))]));
    return {
      // With warm caches, a set-up may pass over what it opened the first time.
      opened: [...new Set([...opened.filter((path) => sources.has(path)), ...(base?.layer.opened ?? [])])],
      installed: [...installed, TOOLS_FOLDER],
      reached: [
        ...new Set(this.#network.egress.reached.flatMap(({ host, outcome }) => (outcome === "allowed" ? host : []))),
      ],
    };
  }

  /** The base is trusted as an image's build is. A change downloads only from where the base did. */
  async #openNetwork(): Promise<void> {
    const [{ access }, { description, base }] = [this.#site, this.#job];
    const { mirrors, sandboxEnv } = operatorNetwork();
    const rule = base
      ? ruleFor(access, [...description.hosts, ...base.layer.reached, ...mirrors.map(({ host }) => host)])
      : ruleUnder(access, { mode: "public" });
    await this.#network.allow(rule, "setup");
    if (rule.mode !== "none") Object.assign(this.#env, { ...sandboxEnv, ...this.#env });
  }

  async #installTools(): Promise<void> {
    const { description } = this.#job;
    await this.#lay([], []);
    await this.#requirePrograms(["git"], this.#env);
    if (description.needsUv && !(await this.#probe("uv --version")).passed) {
      const uv = await this.#site.workspace.uv?.().catch(() => undefined);
      const program = uv && { ...nodeOfBlob(await blobOfFile(uv)), mode: 0o755 };
      if (program) await this.#sandbox.put([[`${TOOLS_FOLDER}/bin/uv`, program]]);
      await this.#require(`uv --version || python3 -m pip install --upgrade --target ${TOOLS_FOLDER} uv`);
    }
    for (const command of description.tools) await this.#require(command);
  }

  /**
   * A change's own code never meets a host that its agent could not reach. So what its manifests name is downloaded
   * first, with no other file of it there, and its set-up then runs from the caches.
   */
  async #fetch(original: Sources): Promise<void> {
    const [{ access }, { description, sources }] = [this.#site, this.#job];
    if (lockDigest(sources) !== lockDigest(original)) {
      const manifests = [...sources].filter(([path, { type }]) => type === "file" && isManifestFile(path));
      await this.#lay([...[...original].filter(([path]) => isSettingsFile(path)), ...manifests], []);
      for (const command of description.fetches) {
        const run = await this.#try(command);
        const refusals = this.#refusals();
        const isDown = refusals.unreached.length > 0 || findFailedDownload(fromUtf8(run.output)) !== null;
        if (!run.passed && isDown && refusals.closed.length === 0) throw new SetupFailed(run, refusals, true);
      }
      await this.#sandbox.kill("all");
    }
    const rule = ruleFor(access, description.hosts);
    await this.#network.allow(rule, "setup");
    Object.assign(
      this.#env,
      rule.mode === "none" && access.hosts.length === 0 ? OFFLINE : { npm_config_prefer_offline: "true" },
    );
  }

  /** Replaces all that is in the working folder. Gives the paths of the sources and their folders, parents first. */
  async #lay(sources: Iterable<[string, Node]>, history: [string, Node][]): Promise<string[]> {
    const { workdir } = this.#site;
    const placed = [...sources].map(([path, node]) => [`${workdir}/${path}`, node] as const);
    const entries = sorted(overlay(new Map([[workdir, FOLDER]]), placed));
    await this.#sandbox.remove([workdir]);
    await this.#sandbox.put([...entries, ...(placed.length > 0 ? history : [])]);
    return entries.slice(1).map(([path]) => path);
  }

  async #try(command: string): Promise<CheckRun> {
    this.#job.progress.start(command);
    const run = await this.#probe(command);
    this.#site.stop?.throwIfAborted();
    this.#job.progress.ran(run);
    return run;
  }

  #probe(command: string): Promise<CheckRun> {
    const { workdir, stop } = this.#site;
    const settings = { cwd: workdir, env: this.#env, timeoutSec: ENVIRONMENT_LIMITS.setupSec, stop };
    return runCheck(this.#sandbox, { name: "setup", command }, settings);
  }

  /** `uncached` are registries of which the caches may lack something. */
  async #require(command: string, uncached: string[] = []): Promise<void> {
    const run = await this.#try(command);
    if (run.passed) return;
    const refusals = this.#refusals();
    throw new SetupFailed(
      run,
      refusals,
      refusals.closed.some((host) => uncached.includes(host)),
    );
  }

  /** An image that was only inferred may have been made for something else than working in. */
  async #requirePrograms(names: string[], env: Env): Promise<void> {
    const { description, image, base } = this.#job;
    if (!image || base || !description.toolchain?.isInferred) return;
    for (const name of ["bash", ...names]) {
      const argv = ["/bin/sh", "-c", 'command -v "$0"', name];
      const { run } = await this.#sandbox.exec({ argv, cwd: "/", env, timeoutSec: 60 });
      if (run.exit_code !== 0)
        throw new NoVerdictError("tool_missing", `The image of ${description.toolchain.origin} has no ${name}.`);
    }
  }

  #refusals(): Refusals {
    const all = this.#network.egress.reached.flatMap((each) => (each.outcome === "refused" ? each : []));
    const hostsOf = (isClosed: boolean) => [
      ...new Set(all.flatMap(({ host, reason }) => (BY_POLICY.test(reason) === isClosed ? host : []))),
    ];
    return { closed: hostsOf(true), unreached: hostsOf(false) };
  }
}
