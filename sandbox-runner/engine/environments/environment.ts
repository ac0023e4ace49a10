import type { Contract } from "../../../core/contracts/contract.ts";
import { fromUtf8 } from "../../../core/encoding/bytes.ts";
import { clip } from "../../../core/encoding/text.ts";
import { bareOf, type Description, describeEnvironment, summaryOf } from "../../../core/environments/describe.ts";
import { messageOf, Problem } from "../../../core/problems.ts";
import type { Env, NetworkRule } from "../../../core/tasks/spec.ts";
import { NoVerdictError } from "../../../core/trials/verdict.ts";
import { type Check, type CheckRun, type CheckSettings, runChecks } from "../contracts/checks.ts";
import { shortDigest } from "../images/store.ts";
import type { Image, Setting } from "../sandbox/provider.ts";
import { entriesUnder, sorted, type Tree } from "../snapshots/tree.ts";
import { type Layer, LayerCache } from "./cache.ts";
import { imageOf } from "./image.ts";
import { type Installation, install, ruleFor, SetupFailed, type Site } from "./install.ts";
import { type Progress, SetupLog } from "./log.ts";
import { lacksPackage, missingProgram } from "./missing.ts";
import { changedSources, filesOf, lockDigest, openedDigest, type Sources, sourcesOf } from "./sources.ts";
import { OFFLINE, variablesOf } from "./variables.ts";

export interface Checked {
  /** If the change's own set-up failed, only that. */
  runs: CheckRun[];
  /** Those that failed for a reason that is not the change's. */
  unavailable: CheckRun[];
  /** That reason: a set-up error. */
  fault: NoVerdictError | null;
}

type Checking = Omit<CheckSettings, "workdir" | "limits"> & { isGate?: boolean };

/** A guess that has failed is not tried at every turn. */
const RETRY_MS = 10 * 60_000;
const failedGuesses = new Map<string, string>();

/** What a repository's agents and commands run in. Its base alone says what that is. */
export class RepositoryEnvironment {
  readonly #site: Site;
  readonly #base: Tree;
  readonly #sources: Sources;
  readonly #log: SetupLog;
  #description: Description;
  #image: Image | undefined;
  #layer: Layer | undefined;
  /** What a user should know of it. */
  readonly notices: string[];
  /** Why the dependencies are not installed, if they should have been. */
  shortfall: string | null = null;

  private constructor(site: Site, base: Tree, sources: Sources, description: Description) {
    this.#site = site;
    this.#log = site.log ?? new SetupLog();
    this.#base = base;
    this.#sources = sources;
    this.#description = description;
    this.notices = [...description.notices];
  }

  /**
   * Prepares it, unless it is cached. Rejects with `setup_failed` if what the contract declares cannot be had. With
   * `isBare`, it has only its variables and hosts, and an image that the contract names.
   */
  static async open(site: Site, base: Tree, contract: Contract | null, { isBare = false } = {}) {
    const sources = sourcesOf(base, site.workdir);
    const description = await describeEnvironment(filesOf(sources), contract, site.workdir).catch((error: unknown) => {
      throw error instanceof Problem ? new NoVerdictError("setup_failed", error.message) : error;
    });
    const environment = new RepositoryEnvironment(site, base, sources, isBare ? bareOf(description) : description);
    while (!(await environment.#prepare()));
    return environment;
  }

  /** For the base. */
  get setting(): Setting {
    return this.#settingOf(this.#layer);
  }

  /** What its agent may reach, besides the hosts that its job was granted. */
  get rule(): NetworkRule {
    return ruleFor(this.#site.access, this.#description.hosts);
  }

  /** With the dependencies that this tree's lock files name. Rejects with `SetupFailed`. */
  async settingFor(tree: Tree): Promise<Setting> {
    const [layer, original, { workdir, owner }] = [this.#layer, this.#sources, this.#site];
    if (!layer || this.#description.setup === null || tree === this.#base) return this.setting;
    const sources = await changedSources(this.#base, tree, workdir);
    const digestOf = (each: Sources) => lockDigest(each) + openedDigest(each, layer.opened);
    if (digestOf(sources) === digestOf(original)) return this.setting;
    const progress = this.#log.begin("change", this.#description.toolchain);
    try {
      const own = await this.#obtain(sources, [owner, layer.id], progress, { sources: original, layer });
      progress.succeed();
      return this.#settingOf(own);
    } catch (error) {
      progress.fail(error, this.#site.stop?.aborted);
      throw error;
    }
  }

  /** Runs checks on a tree, with no network unless they are given one. A gate is one that is meant to fail on the base. */
  async check(tree: Tree, checks: Check[], { isGate, ...settings }: Checking): Promise<Checked> {
    const { workspace, workdir, limits } = this.#site;
    const run = async (files: Tree, { env, ...opening }: Setting) => {
      const offline: Env = opening.prepared && !settings.network ? OFFLINE : {};
      const { runs } = await runChecks(workspace, files, checks, {
        ...settings,
        ...opening,
        standsIn: opening.standsIn || settings.standsIn,
        workdir,
        limits,
        env: async (sandbox) => ({ ...offline, ...(await settings.env?.(sandbox)), ...env }),
      });
      return runs;
    };
    const setting = await this.settingFor(tree).catch(ifSetupFailed);
    if (setting instanceof SetupFailed) {
      const fault = setting.isOutage ? new NoVerdictError("setup_failed", setting.message) : null;
      return { runs: [setting.run], unavailable: fault ? [setting.run] : [], fault };
    }
    const runs = await run(tree, setting);
    const missingIn = (ran?: CheckRun) => (ran && !ran.passed ? missingProgram(fromUtf8(ran.output)) : null);
    const isShort = (ran: CheckRun) => this.shortfall !== null && (!isGate || lacksPackage(fromUtf8(ran.output)));
    const doubtful = runs.filter((ran) => !ran.passed && (isShort(ran) || missingIn(ran) !== null));
    // A change can make a command say anything, so that counts only if it fails alike without the change.
    const before = doubtful.length === 0 || tree === this.#base ? runs : await run(this.#base, this.setting);
    const unavailable = doubtful.filter((ran) => {
      const control = before[runs.indexOf(ran)];
      return control?.passed === false && (this.shortfall !== null || missingIn(control) === missingIn(ran));
    });
    const [first] = unavailable;
    if (!first) return { runs, unavailable, fault: null };
    const fault = this.shortfall
      ? new NoVerdictError("setup_failed", `"${first.name}" fails without the dependencies. ${this.shortfall}`)
      : new NoVerdictError(
          "tool_missing",
          `The environment has no ${missingIn(first)}, which "${first.name}" runs. Install it in the contract's commands.setup, or name an image that has it as environment.image.`,
        );
    return { runs, unavailable, fault };
  }

  /** False if it has moved on to its fallback. */
  async #prepare(): Promise<boolean> {
    const [description, { org, access, stop }] = [this.#description, this.#site];
    const { toolchain, tools, needsUv, needsPython, setup, declared, fallback } = description;
    // A runner that was told to give no network was not asked to install, and its jobs may still work.
    const isRequired = !fallback || (declared !== null && (access.network !== "none" || access.hosts.length > 0));
    const imageGuess = shortDigest([org, access, toolchain]);
    const setupGuess = shortDigest([org, access, { ...description, fallback: null }, lockDigest(this.#sources)]);
    const progress = this.#log.begin("base", toolchain);
    let guess = imageGuess;
    let failure = isRequired ? undefined : (failedGuesses.get(imageGuess) ?? failedGuesses.get(setupGuess));
    try {
      if (failure === undefined) {
        this.#image = toolchain ? await imageOf(this.#site, toolchain, this.#sources, progress) : undefined;
        guess = setupGuess;
        const hasLayer = toolchain || tools.length > 0 || needsUv || needsPython || setup !== null;
        this.#layer = hasLayer ? await this.#obtain(this.#sources, null, progress) : undefined;
        progress.succeed();
        return true;
      }
    } catch (error) {
      progress.fail(error, stop?.aborted);
      stop?.throwIfAborted();
      if (!(error instanceof SetupFailed || error instanceof NoVerdictError)) throw error;
      failure = clip(messageOf(error).replace(/^The task names an image\. | With --host-image.*/g, ""), 1000);
      if (!isRequired) {
        failedGuesses.set(guess, failure);
        setTimeout(() => failedGuesses.delete(guess), RETRY_MS).unref();
      }
    }
    progress.fail(failure);
    if (isRequired || !fallback) throw new NoVerdictError("setup_failed", failure);
    if (setup !== null && fallback.setup === null) this.shortfall = failure;
    const next = setup !== null && fallback.setup === null ? "without the dependencies" : `with ${summaryOf(fallback)}`;
    if (this.notices.at(-1)?.startsWith(failure)) this.notices.pop();
    this.notices.push(`${failure.replace(/\.?$/, ".")} Assay goes on ${next}.`);
    this.#description = fallback;
    return false;
  }

  /** `scope` is null for the base's, which the whole org may use. */
  async #obtain(sources: Sources, scope: unknown, progress: Progress, base?: Installation["base"]): Promise<Layer> {
    const [site, description, image] = [this.#site, this.#description, this.#image];
    const { workspace, org, workdir, access, stop = workspace.signal } = site;
    const provider = image?.provider ?? workspace.provider;
    const { tools, needsUv, needsPython, setup, variables, hosts, programs } = description;
    const toolchain = image ? [image.id, programs] : [provider.name, provider.toolchain, process.version];
    const key = [org, scope, toolchain, workdir, access, tools, needsUv, needsPython, setup, variables, hosts];
    const history = sorted(entriesUnder(this.#base, `${workdir}/.git`));
    let isCached = true;
    const make = (name: string) => {
      isCached = false;
      if (setup !== null) site.announce(`Preparing the environment: ${clip(summaryOf(description), 300)}`);
      return install(site, { description, image, sources, history, progress, base }, name);
    };
    const layer = await new LayerCache(provider, key, setup === null ? new Map() : sources, workspace.ended).obtain(
      make,
      stop,
    );
    if (isCached) progress.recall(layer.making ?? { commands: [], hosts: [] });
    return layer;
  }

  #settingOf(layer: Layer | undefined): Setting {
    const [description, image] = [this.#description, this.#image];
    return {
      image,
      prepared: layer && { id: layer.id, installed: layer.installed },
      standsIn: !image && description.needsPython,
      env: variablesOf(description, image, this.#site.workdir, layer?.installed),
    };
  }
}

/** For `catch`. */
export function ifSetupFailed(error: unknown): SetupFailed {
  if (error instanceof SetupFailed) return error;
  throw error;
}
