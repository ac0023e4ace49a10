import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { packTar } from "modern-tar";
import { messageOf } from "../../../core/problems.ts";
import { NoVerdictError } from "../../../core/trials/verdict.ts";
import { awakeTimeout } from "../client/awake.ts";
import type { ContainerEngine } from "../docker/client.ts";
import { ownUlimits } from "../docker/client.ts";
import type { ContainerSettings } from "../docker/settings.ts";
import { GUEST } from "../host/package.ts";
import { companyCertificates } from "../network/certificates.ts";
import type { Image, ImageRequest, LayerRequest, Platform, Provider } from "../sandbox/provider.ts";
import type { Scratch } from "../sandbox/scratch.ts";
import { identityOf, sorted } from "../snapshots/tree.ts";
import { Build, imageOf } from "./build.ts";
import { depotKeyOf, throughDepot } from "./depot.ts";
import { lastLines } from "./failure.ts";
import { IMAGE_LIMITS } from "./limits.ts";
import { OWN_IMAGES } from "./reference.ts";
import { Shared } from "./shared.ts";
import { isStage, type Named, type Stage, stagesOf } from "./stages.ts";
import { type Found, Store, shortDigest } from "./store.ts";

const MUSL_LOADERS = ["/lib/ld-musl-x86_64.so.1", "/lib/ld-musl-aarch64.so.1"];
/** An image that has glibc may have musl installed beside it. */
const GLIBC_CACHE = "/etc/ld.so.cache";

/**
 * Pulls and builds images, and keeps them in the engine's own store. One is in use, and is not pruned, until its
 * request's `sandbox.signal` aborts.
 *
 * An engine's commit copies the container's labels into the image, and cannot remove one. So a runner's
 * containers are never to be found by a label's bare key.
 */
export class Images {
  readonly #engine: ContainerEngine;
  readonly #scratch: Scratch;
  readonly #settings: ContainerSettings;
  readonly #provider: Provider;
  readonly #store: Store;
  readonly #making = new Shared<Found>();
  /** By their key in the depot, which is only ever one attempt's. */
  readonly #fromDepot = new Map<string, Promise<Found>>();
  readonly #libcs = new Map<string, Platform["libc"]>();

  constructor(engine: ContainerEngine, scratch: Scratch, settings: ContainerSettings, provider: Provider) {
    this.#engine = engine;
    this.#scratch = scratch;
    this.#settings = settings;
    this.#provider = provider;
    this.#store = new Store(engine, settings);
  }

  async obtain(request: ImageRequest): Promise<Image> {
    const found = await this.#found(request);
    await this.#store.prune();
    return imageOf(found, this.#provider, await this.#libcOf(found, request));
  }

  async findLayer(name: string, held: AbortSignal): Promise<string | null> {
    return (await this.#store.use(`${OWN_IMAGES}layer:${name}`, held))?.id ?? null;
  }

  /** Files a container of the image `baseId` as a prepared layer. */
  async keepLayer({ name, org, spec, held }: LayerRequest, container: string, baseId: string): Promise<string> {
    const [filed, base] = [`${OWN_IMAGES}layer:${name}`, await this.#store.find(baseId)];
    if (!base) throw new Error("The engine no longer has the image of a running container.");
    await this.#store.ledger.hold(filed, held);
    const made = { name: filed, org, config: base.config, baseBytes: base.bytes };
    const { id } = await this.#store.commit(container, made, spec.signal);
    await this.#store.prune();
    return id;
  }

  /** The id of the image for tasks that name none. */
  async toolchain(): Promise<string> {
    const { defaultImage } = this.#settings;
    const { closing } = this.#scratch;
    const folder = join(GUEST, "container");
    const name =
      defaultImage ?? `${OWN_IMAGES}default:${shortDigest(readFileSync(join(folder, "Dockerfile"), "utf8"))}`;
    try {
      const known = await this.#store.use(name, closing);
      if (known) return known.id;
      if (defaultImage) return (await this.#store.pull(name, null, closing, () => {})).id;
      // The engine builds this one, which is Assay's own: on macOS every sandbox needs guest tools from it.
      const args = ["build", ...(this.#engine.isPodman ? ownUlimits() : []), `--tag=${name}`, folder];
      const failure = await this.#engine.work(args, awakeTimeout(IMAGE_LIMITS.pullMs));
      const made = await this.#store.find(name);
      if (!made) throw new Error(lastLines(failure ?? ""));
      this.#store.ledger.add(name, made.id, made.bytes);
      return made.id;
    } catch (error) {
      const advice = "The default image could not be made. ASSAY_DEFAULT_IMAGE can name one.";
      throw new Error(`${advice} ${messageOf(error)}`, { cause: error });
    }
  }

  /** The id of an image with no programs, on which the guest tools alone can be tried. */
  async empty(): Promise<string> {
    // bubblewrap sets up its root in /tmp.
    return (await this.#ofOneFolder("tmp")).id;
  }

  #ofOneFolder(folder: string): Promise<Found> {
    const name = `${OWN_IMAGES}empty:${folder}`;
    const make = async () => {
      const known = await this.#store.find(name);
      if (known) return known;
      const client = this.#engine.start(["import", "-", name]);
      client.stdin.end(await packTar([{ header: { name: `${folder}/`, type: "directory", size: 0 } }]));
      client.stdout.resume();
      const complaint = client.stderr.toArray();
      await once(client, "close");
      const made = await this.#store.find(name);
      if (!made) throw new Error(`The engine cannot store an image: ${lastLines((await complaint).join(""))}`);
      return made;
    };
    return this.#making.run(name, this.#scratch.closing, () => {}, make);
  }

  #found(request: ImageRequest): Promise<Found> {
    const make = async () => (await this.#prebuilt(request)) ?? this.#built(request);
    const { depot } = request;
    if (!depot) return make();
    const key = depotKeyOf(request);
    const found = this.#fromDepot.get(key) ?? throughDepot({ depot, key, store: this.#store }, request, make);
    this.#fromDepot.set(key, found);
    return found;
  }

  /** A ready-made image comes first. Null if its Dockerfile is to be built. */
  async #prebuilt({ source, sandbox, announce }: ImageRequest): Promise<Found | null> {
    if (source.prebuilt === null) return null;
    return this.#store.named({ reference: source.prebuilt, arch: null }, sandbox.signal, announce).catch((error) => {
      if (!(error instanceof NoVerdictError) || source.dockerfile === null) throw error;
      return null;
    });
  }

  async #built(request: ImageRequest): Promise<Found> {
    const { org, source, context, announce } = request;
    const { signal } = request.sandbox;
    const { buildNetwork } = this.#settings;
    const network = buildNetwork === "none" ? undefined : request.sandbox.network;
    const stages = stagesOf(source, this.#engine.facts.arch);
    const bases = new Map<Stage | Named, Found>();
    for (const each of stages.stages.flatMap(({ base, sources }) => [base, ...sources.values()])) {
      if (isStage(each)) continue;
      bases.set(
        each,
        await (each.reference === "scratch" ? this.#ofOneFolder("etc") : this.#store.named(each, signal, announce)),
      );
    }
    const name = `${OWN_IMAGES}task:${shortDigest([
      [org, source.dockerfile?.lines, source.buildArgs, source.target],
      // A build with a network keeps the authorities that it was lent.
      network ? companyCertificates() : null,
      sorted(context).map(([path, node]) => [path, identityOf(node)]),
      [...bases.values()].map(({ id }) => id),
    ])}`;
    const offlineAdvice =
      buildNetwork === "none"
        ? " Builds have no network here, since the runner was started with ASSAY_BUILD_NETWORK=none."
        : network
          ? ""
          : " This build has no network.";

    await this.#store.ledger.hold(name, signal);
    const image = await this.#making.run(name, signal, announce, async (say) => {
      const own = { ...request, announce: say, sandbox: { ...request.sandbox, network } };
      const order = { ...stages, name, request: own, bases, offlineAdvice };
      return (await this.#store.find(name)) ?? new Build(this.#store, this.#provider, order).run();
    });
    // Bases last, so that none is pruned before an image that stands on it, which would free nothing.
    for (const each of [image, ...bases.values()]) this.#store.ledger.touch(each.name);
    return image;
  }

  async #libcOf(found: Found, { sandbox: { limits, newFile, signal } }: ImageRequest): Promise<Platform["libc"]> {
    const known = this.#libcs.get(found.id);
    if (known) return known;
    const image = imageOf(found, this.#provider, "glibc");
    await using sandbox = await this.#provider.open({ isBuild: true, image, limits, newFile, signal });
    const present = await sandbox.list([...MUSL_LOADERS, GLIBC_CACHE], 0);
    const libc = present.length > 0 && present.every(({ path }) => path !== GLIBC_CACHE) ? "musl" : "glibc";
    this.#libcs.set(found.id, libc);
    return libc;
  }
}
