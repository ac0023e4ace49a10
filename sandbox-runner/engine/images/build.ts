import { fromUtf8 } from "../../../core/encoding/bytes.ts";
import { clip } from "../../../core/encoding/text.ts";
import type { DockerLine } from "../../../core/tasks/docker-lines.ts";
import type { Env } from "../../../core/tasks/spec.ts";
import { findFailedDownload } from "../../../core/trials/judge.ts";
import { awakeTimeout } from "../client/awake.ts";
import { type Image, type ImageRequest, type Provider, type Sandbox, SandboxLost } from "../sandbox/provider.ts";
import { unpack } from "./archive.ts";
import type { ImageConfig } from "./config.ts";
import { copy, makeFolder } from "./copy.ts";
import { download } from "./download.ts";
import { at, endingOf, failed, lastLines } from "./failure.ts";
import { type Files, filesOfTree } from "./files.ts";

import { attach, type Caches } from "./mounts.ts";
import { Planner, type Step } from "./plan.ts";
import { isStage, type Named, type Stage, type Stages } from "./stages.ts";
import type { Found, Store } from "./store.ts";

type Planned = { line: DockerLine; step: Step | null };

interface Plan {
  instructions: Planned[];
  config: ImageConfig;
  args: Env;
}

export interface BuildOrder extends Stages {
  name: string;
  request: ImageRequest;
  /** Each image from outside the Dockerfile. */
  bases: Map<Stage | Named, Found>;
  /** Said when a download fails. */
  offlineAdvice: string;
}

export function imageOf({ id, arch, config }: Found, provider: Provider, libc: Image["platform"]["libc"]): Image {
  const { env, workdir, user, entrypoint, command, healthcheck } = config;
  return { id, env, workdir, user, entrypoint, command, healthcheck, platform: { arch, libc }, provider };
}

/** One build of a Dockerfile. Each stage runs in a sandbox, which the engine then stores as an image. */
export class Build {
  readonly #store: Store;
  readonly #provider: Provider;
  readonly #order: BuildOrder;
  readonly #path: string;
  readonly #images: Map<Stage | Named, Found>;
  readonly #plans = new Map<Stage, Plan>();
  readonly #caches: Caches = { contents: new Map(), uses: new Map() };
  readonly #drafts: Found[] = [];
  readonly #deadline: AbortSignal;
  readonly #signal: AbortSignal;
  #started = 0;
  #current = "";

  constructor(store: Store, provider: Provider, order: BuildOrder) {
    const { source, timeoutSec, sandbox } = order.request;
    this.#store = store;
    this.#provider = provider;
    this.#order = order;
    this.#path = source.dockerfile?.path ?? "Dockerfile";
    this.#images = new Map(order.bases);
    this.#deadline = awakeTimeout(Math.min(Math.ceil(timeoutSec * 1000), 2 ** 31 - 1));
    this.#signal = AbortSignal.any([sandbox.signal, this.#deadline]);
  }

  async run(): Promise<Found> {
    const { stages, request } = this.#order;
    // All are planned first, so that a refusal does not wait for an earlier stage to run.
    const expansion = { chars: 0 };
    for (const stage of stages) this.#plans.set(stage, this.#plan(stage, expansion));
    try {
      for (const [stage, plan] of this.#plans) this.#images.set(stage, await this.#stage(stage, plan));
      return this.#imageOf(stages.at(-1));
    } catch (error) {
      if (error instanceof SandboxLost && error.isOutOfMemory)
        throw failed(`The build of the image ran out of memory. It was at ${this.#current}`);
      if (request.sandbox.signal.aborted || !this.#deadline.aborted) throw error;
      throw failed(`The build of the image took more than ${request.timeoutSec} seconds. It was at ${this.#current}`);
    } finally {
      for (const draft of this.#drafts.reverse()) await this.#store.remove(draft);
    }
  }

  #imageOf(source: Stage | Named | undefined): Found {
    const image = source && this.#images.get(source);
    if (!image) throw new Error("A stage was read before it was built.");
    return image;
  }

  #plan({ base, from, lines }: Stage, expansion: { chars: number }): Plan {
    const { outerArgs, request } = this.#order;
    const start = (isStage(base) && this.#plans.get(base)) || { config: this.#imageOf(base).config, args: {} };
    if (start.config.hasTriggers)
      throw failed(`${this.#path}:${from.line}: the base has ONBUILD instructions, which Assay does not run.`);
    const planner = new Planner(start, { buildArgs: request.source.buildArgs, outerArgs, expansion });
    const instructions = lines.map((line): Planned => {
      try {
        return { line, step: planner.read(line) };
      } catch (error) {
        throw at(`${this.#path}:${line.line}`, error);
      }
    });
    const { uses } = this.#caches;
    for (const mount of instructions.flatMap(({ step }) => (step?.op === "run" ? step.mounts : [])))
      if (mount.kind === "cache") uses.set(mount.id, (uses.get(mount.id) ?? 0) + 1);
    // A base that Podman built may name a working directory that it lacks.
    const step: Step = { op: "mkdir", paths: [start.config.workdir ?? "/"], user: null };
    return { instructions: [{ line: from, step }, ...instructions], config: planner.config, args: planner.args };
  }

  #open(image: Found, isOffline: boolean): Promise<Sandbox> {
    const { limits, network, newFile } = this.#order.request.sandbox;

    return this.#provider.open({
      isBuild: true,
      image: imageOf(image, this.#provider, "glibc"),
      limits,
      network: isOffline ? undefined : network,
      newFile,
      signal: this.#signal,
    });
  }

  async #stage(stage: Stage, { instructions, config }: Plan): Promise<Found> {
    const { name, stages, request, bases } = this.#order;
    // A sandbox has a network for life or not at all, so `RUN --network=none` starts a new one.
    const parts: { isOffline: boolean; instructions: Planned[] }[] = [];
    for (const each of instructions) {
      const last = parts.at(-1);
      const isOffline = each.step?.op === "run" && each.step.isOffline;
      if (last && (isOffline === last.isOffline || !each.step)) last.instructions.push(each);
      else parts.push({ isOffline, instructions: [each] });
    }
    let root: Stage | Named = stage;
    while (isStage(root)) root = root.base;
    const baseBytes = bases.get(root)?.bytes ?? 0;

    let image = this.#imageOf(stage.base);
    for (const part of parts) {
      // A network leaves the company's authorities in the image, and only a `RUN` needs one.
      const runs = part.instructions.some(({ step }) => step?.op === "run");
      await using sandbox = await this.#open(image, part.isOffline || !runs);
      for (const each of part.instructions) await this.#instruction(sandbox, stage, each);
      const isLast = stage === stages.at(-1) && part === parts.at(-1);
      const filed = isLast ? name : this.#store.newDraftName();
      const made = { name: filed, org: request.org, config, baseBytes };
      image = await this.#store.commit(sandbox.container ?? "", made, this.#signal);
      if (!isLast) this.#drafts.push(image);
    }
    return image;
  }

  async #instruction(sandbox: Sandbox, stage: Stage, { line, step }: Planned): Promise<void> {
    const { context, announce, sandbox: given } = this.#order.request;
    const place = `${this.#path}:${line.line}`;
    const written = clip([line.keyword, ...line.options, line.text].join(" ").replace(/\s+/g, " "), 200);
    const total = [...this.#plans.values()].reduce((sum, plan) => sum + plan.instructions.length, 0);
    this.#current = `${place}: ${written}`;
    announce(`Step ${++this.#started}/${total}: ${written}`);

    let reader: Sandbox | undefined;
    const filesOf = async (from?: string): Promise<Files> => {
      if (from === undefined) return filesOfTree(context);
      await reader?.[Symbol.asyncDispose]();
      reader = await this.#open(this.#imageOf(stage.sources.get(from)), true);
      return reader;
    };
    const room = { newFile: given.newFile, signal: this.#signal };
    try {
      if (step?.op === "run") await this.#command(sandbox, step, written, filesOf);
      else if (step?.op === "mkdir") {
        // The user may be made by a later step.
        const owner = step.user === null ? undefined : await sandbox.ownerOf(step.user).catch(() => undefined);
        for (const path of step.paths) await makeFolder(sandbox, path, owner);
      } else if (step) {
        await copy(sandbox, step, await filesOf(step.from), {
          unpack: (file) => unpack(file, room),
          download: (url) => {
            if (given.network) return download(url, given.network.egress, room);
            throw failed(`ADD cannot download from ${url.host}.${this.#order.offlineAdvice}`);
          },
        });
      }
    } catch (error) {
      throw at(place, error);
    } finally {
      await reader?.[Symbol.asyncDispose]();
    }
  }

  async #command(
    sandbox: Sandbox,
    { argv, cwd, env, user, mounts }: Step & { op: "run" },
    written: string,
    filesOf: (from?: string) => Promise<Files>,
  ): Promise<void> {
    const detachers = [];
    for (const mount of mounts.toSorted((a, b) => a.target.length - b.target.length))
      detachers.unshift(await attach(sandbox, mount, this.#caches, filesOf));
    // An earlier step may have removed it.
    await makeFolder(sandbox, cwd, undefined);
    const { run, output } = await sandbox.exec({ argv, cwd, env, user: user ?? "0", timeoutSec: null });
    this.#order.request.log?.(this.#current, output);
    if (run.exit_code !== 0) {
      const log = fromUtf8(output);
      const advice = findFailedDownload(log) === null ? "" : this.#order.offlineAdvice;
      const words = lastLines(log);
      throw failed(`${written} ${endingOf(run)}.${advice}${words && ` Its last output: ${words}`}`);
    }
    await sandbox.kill("all");
    for (const detach of detachers) await detach();
  }
}
