import { once } from "node:events";
import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { hexOf } from "../../../core/encoding/digest.ts";
import { clip } from "../../../core/encoding/text.ts";
import { awakeTimeout } from "../client/awake.ts";
import { type ContainerEngine, EngineRefusal } from "../docker/client.ts";
import type { ContainerSettings } from "../docker/settings.ts";
import { digestBytes } from "../host/files.ts";
import { sharedCache } from "../sandbox/scratch.ts";
import { changesFor, type ImageConfig, readInspected, type Stored } from "./config.ts";
import { failed, lastLines } from "./failure.ts";
import { Ledger } from "./ledger.ts";
import { IMAGE_LIMITS } from "./limits.ts";
import { isOwnImage, OWN_IMAGES, qualify } from "./reference.ts";
import { Shared } from "./shared.ts";
import type { Named } from "./stages.ts";

export const shortDigest = (value: unknown) => hexOf(digestBytes(JSON.stringify(value))).slice(0, 40);

const DRAFTS = `${OWN_IMAGES}stage`;

/** With the name that found it. */
export type Found = Stored & { name: string };

/** The engine's own store of images. */
export class Store {
  readonly ledger: Ledger;
  readonly #engine: ContainerEngine;
  readonly #settings: ContainerSettings;
  readonly #pulls = new Shared<Found>();
  #hasDrafts = false;

  constructor(engine: ContainerEngine, settings: ContainerSettings) {
    this.#engine = engine;
    this.#settings = settings;
    const { DOCKER_HOST, DOCKER_CONTEXT, CONTAINER_HOST, CONTAINER_CONNECTION } = process.env;
    const which = [engine.program, DOCKER_HOST, DOCKER_CONTEXT, CONTAINER_HOST, CONTAINER_CONNECTION];
    this.ledger = new Ledger(join(sharedCache(), "images", shortDigest(which)));
  }

  /** `id` finds one that the engine has under no name. */
  async find(name: string, id = name): Promise<Found | null> {
    const orNothing = (error: unknown) => (error instanceof EngineRefusal ? "" : Promise.reject(error));
    const stored = readInspected(await this.#engine.call("image", "inspect", id).catch(orNothing), isOwnImage(name));
    return stored && { ...stored, name };
  }

  /** As `find`, and the image of that name is in use until `signal` aborts, even if it is made later. */
  async use(name: string, signal: AbortSignal): Promise<Found | null> {
    await this.ledger.hold(name, signal);
    this.ledger.touch(name);
    return this.find(name);
  }

  /** An image that a task names. One that the engine has is not pulled again. */
  async named({ reference, arch }: Named, signal: AbortSignal, announce: (line: string) => void): Promise<Found> {
    const full = qualify(reference);
    if (full === null || isOwnImage(full))
      throw failed(`"${clip(reference, 200)}" is not an image that a task may name.`);
    // Podman files what is built locally under `localhost`. A bare name is never looked up: it could match an id.
    const mayBeLocal = full !== reference && this.#engine.isPodman;
    const known = (await this.use(full, signal)) ?? (mayBeLocal ? await this.find(`localhost/${reference}`) : null);
    const [registry = ""] = full.split("/");
    if (!known && !this.#settings.registries.includes(registry)) {
      throw failed(
        `The engine does not have ${full}, and this runner does not pull from ${registry}. Pull it yourself, or add the host to ASSAY_REGISTRIES.`,
      );
    }
    const image = known ?? (await this.#pulls.run(full, signal, announce, (say) => this.pull(full, arch, signal, say)));
    if (arch === null || image.arch === arch) return image;
    throw failed(
      `The task needs ${full} for ${arch}, and the engine's is for ${image.arch}. Pull the one for ${arch}.`,
    );
  }

  async pull(name: string, arch: string | null, signal: AbortSignal, announce: (line: string) => void): Promise<Found> {
    announce(`Pulling ${name}`);
    const deadline = awakeTimeout(IMAGE_LIMITS.pullMs);
    const platform = arch === null ? [] : [`--platform=linux/${arch === "x64" ? "amd64" : arch}`];
    const failure = await this.#engine
      .work(["pull", ...platform, name], AbortSignal.any([signal, deadline]))
      .catch((error) => {
        if (signal.aborted || !deadline.aborted) throw error;
        return `It took more than ${IMAGE_LIMITS.pullMs / 1000} seconds.`;
      });
    const pulled = await this.find(name);
    if (!pulled) throw failed(`${name} could not be pulled. ${lastLines(failure ?? "")}`);
    this.ledger.add(name, pulled.id, pulled.bytes);
    return pulled;
  }

  /** For an image that lasts only as long as its build. The janitor removes those of a build that was killed. */
  newDraftName(): string {
    if (!this.#hasDrafts) {
      this.#engine.atEnd(`
        left=$(engine images --filter 'reference=${DRAFTS}:${this.#engine.prefix}*' --format '{{.Repository}}:{{.Tag}}') || exit
        [ -z "$left" ] || engine rmi $left`);
    }
    this.#hasDrafts = true;
    return `${DRAFTS}:${this.#engine.newName()}`;
  }

  /** Files a container's contents as an image. `baseBytes` of it are counted under another name. */
  async commit(
    container: string,
    image: { name: string; org: string; config: ImageConfig; baseBytes: number },
    signal: AbortSignal,
  ): Promise<Found> {
    const { name, org, config, baseBytes } = image;
    // Its processes are dead, and a rootless engine may be unable to pause it.
    const failure = await this.#engine.work(
      ["commit", "--pause=false", ...changesFor(config, org), container, name],
      signal,
    );
    const made = failure === null ? await this.find(name) : null;
    if (!made) throw new Error(`The engine could not store the image: ${lastLines(failure ?? "")}`);
    if (!name.startsWith(`${DRAFTS}:`)) this.ledger.add(name, made.id, Math.max(made.bytes - baseBytes, 0));
    return made;
  }

  /** Writes the image, with its base, as a compressed archive. Both engines' own format keeps an image's id. */
  async save({ id }: Found, file: string, signal: AbortSignal): Promise<void> {
    const { createZstdCompress } = await import("node:zlib");
    const client = this.#engine.start(["save", id]);
    client.stdin.end();
    const written = pipeline(client.stdout, createZstdCompress(), createWriteStream(file), { signal });
    const [[code], complaint] = await Promise.all([once(client, "close"), text(client.stderr), written]);
    if (code !== 0) throw new Error(`The engine could not write the image: ${lastLines(complaint)}`);
  }

  /** From what `save` wrote. */
  async load({ name, id }: Pick<Found, "name" | "id">, file: string, signal: AbortSignal): Promise<Found> {
    const failure = await this.#engine.work(["load", `--input=${file}`], signal);
    const loaded = await this.find(name, id);
    if (!loaded) throw new Error(`The engine could not read the image: ${lastLines(failure ?? "")}`);
    return loaded;
  }

  /** By name and without force, so one that has a container, or another name of the user's, stays. */
  async remove({ name, id }: { name: string; id: string }): Promise<boolean> {
    if ((await this.find(name))?.id !== id) return true;
    return this.#engine.call("rmi", name).then(
      () => true,
      () => false,
    );
  }

  prune(): Promise<void> {
    return this.ledger.prune(this.#settings.imageCacheBytes, (kept) => this.remove(kept));
  }
}
