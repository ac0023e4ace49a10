import { hexOf } from "../../../../core/encoding/digest.ts";
import { MiB } from "../../../../core/limits.ts";
import { messageOf } from "../../../../core/problems.ts";
import type { Enforcement } from "../../../../core/trials/record.ts";
import { ContainerEngine } from "../../docker/client.ts";
import type { ContainerSettings } from "../../docker/settings.ts";
import { digestBytes } from "../../host/files.ts";
import { Images } from "../../images/images.ts";
import { imageEnv, toolchainEnv } from "../../sandbox/env.ts";
import { hostnameOf } from "../../sandbox/hosts-file.ts";
import { enforcing, requireNesting } from "../../sandbox/prepare.ts";
import type {
  HostTools,
  Image,
  ImageRequest,
  Layers,
  Mount,
  Platform,
  Provider,
  SandboxSpec,
} from "../../sandbox/provider.ts";
import { GuestSandbox } from "../../sandbox/sandbox.ts";
import type { Scratch } from "../../sandbox/scratch.ts";
import { APPARMOR_PROFILES, confinement, type Profiles, writeProfile } from "./confine.ts";
import { guestProgram, prepareGuestTools, programsFromHost, programsFromImage } from "./guest-tools.ts";
import { launch } from "./launch.ts";

/** What the engine or the guest tools put into every container. */
const SUPPLIED = [
  ..."/proc /sys /dev /.assay /.dockerenv /run/.containerenv /run/secrets".split(" "),
  ...["hosts", "hostname", "resolv.conf", "mtab"].map((name) => `/etc/${name}`),
];
/** The default image is a toolchain, as the host is for bubblewrap: a sandbox cannot change it. */
const TOOLCHAIN = ["/usr", "/bin", "/sbin", "/lib", "/lib64"];
const PRELOAD = "/etc/ld.so.preload";

const NAMESPACE_ADVICE =
  " The engine's machine must allow user namespaces. On Ubuntu: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0";

const PROBE_LIMITS = { memoryMb: 256, storageMb: 16, cpus: 1, processes: 64 };

/** A path may hold a comma, and the engines read this option as a line of CSV. */
const mountOption = (fields: Record<string, string>) =>
  `--mount=${Object.entries(fields)
    .map(([name, value]) => `"${name}=${value.replaceAll('"', '""')}"`)
    .join()}`;

/** Each sandbox is a container of Docker or Podman. */
export class Containers implements Provider {
  readonly name = "container";
  readonly capabilities = ["provider:container", "images"];
  readonly owner = null;
  readonly platform: Platform;
  readonly engine: string;
  readonly #engine: ContainerEngine;
  readonly #images: Images;
  readonly #profiles: Profiles;
  #guest: Mount[] = [];
  #toolchain: string | undefined;

  private constructor(scratch: Scratch, engine: ContainerEngine, settings: ContainerSettings) {
    this.#engine = engine;
    this.#images = new Images(engine, scratch, settings, this);
    this.#profiles = { seccomp: writeProfile(scratch), apparmor: "unconfined" };
    this.platform = { arch: engine.facts.arch, libc: "glibc" };
    this.engine = `${engine.facts.kind} ${engine.facts.version}`;
  }

  /** Rejects unless a sandbox, and one within it, really start. With `imagesOnly`, it runs only tasks' own images. */
  static async open(scratch: Scratch, host: HostTools, settings: ContainerSettings, { imagesOnly = false } = {}) {
    const engine = await ContainerEngine.open(scratch, settings.engines);
    const provider = new Containers(scratch, engine, settings);
    const isLikeHost = process.platform === "linux" && engine.facts.arch === process.arch;
    const own = isLikeHost ? await Promise.all([host.bwrap(), host.perl()]).catch(() => null) : null;
    provider.#toolchain = imagesOnly && own ? undefined : await provider.#images.toolchain();
    const programs = await (own ? programsFromHost(...own) : programsFromImage(engine, provider.toolchain));
    provider.#guest = await prepareGuestTools(scratch, programs);
    const faults: unknown[] = [];
    for (const apparmor of APPARMOR_PROFILES) {
      provider.#profiles.apparmor = apparmor;
      try {
        await provider.#probe(scratch);
        return provider;
      } catch (error) {
        faults.push(error);
      }
    }
    const advice = /unshare|could not be mapped|within a sandbox|mount/.test(messageOf(faults[0]))
      ? NAMESPACE_ADVICE
      : "";
    throw new Error(`${messageOf(faults[0])}${advice}`, { cause: faults[0] });
  }

  get enforced(): Enforcement {
    const { caps } = this.#engine.facts;
    return enforcing({
      memory: caps.memory ? "cgroup" : "polled",
      processes: caps.processes ? "cgroup" : "polled",
      cpu: caps.cpu ? "cgroup" : "none",
    });
  }

  get toolchain(): string {
    return this.#toolchain ?? "none";
  }

  systemPaths(image?: Image): string[] {
    return image ? SUPPLIED : [...SUPPLIED, ...TOOLCHAIN, PRELOAD];
  }

  imageFor(request: ImageRequest): Promise<Image> {
    return this.#images.obtain(request);
  }

  open(spec: SandboxSpec): Promise<GuestSandbox> {
    return this.#engine.outlast(() => this.#open(spec, this.#imageUnder(spec)), spec.signal);
  }

  /** Each is an image of the engine's. */
  readonly layers: Layers = {
    find: (name, held) => this.#images.findLayer(name, held),
    make: async (request, fill) => {
      const { spec } = request;
      await using sandbox = await this.open(spec);
      const value = await fill(sandbox);
      await sandbox.kill("all");
      return { id: await this.#images.keepLayer(request, sandbox.container ?? "", this.#imageUnder(spec)), value };
    },
  };

  #imageUnder({ prepared, image }: SandboxSpec): string {
    return prepared?.id ?? image?.id ?? this.toolchain;
  }

  async #open(spec: SandboxSpec, id: string): Promise<GuestSandbox> {
    const { image, mounts = [], startup, standsIn = false } = spec;
    const engine = this.#engine;
    const hostname = hostnameOf(startup);
    const volumes = (startup?.volumes ?? []).flatMap((volume) => {
      if (volume.kind !== "named") return [];
      const name = `assay-${hexOf(digestBytes(`${spec.volumeScope ?? engine.newName()} ${volume.name}`)).slice(0, 32)}`;
      return { type: "volume", source: name, target: volume.target };
    });
    // Podman refuses to make one that is already there.
    for (const { source } of volumes)
      await engine.call("volume", "create", `--label=${engine.label}`, source).catch(() => {});
    spec.signal.throwIfAborted();
    const preload: Mount[] = image ? [] : [[`${this.#guest[0]?.[0]}/empty`, PRELOAD]];
    const options = [
      ...confinement(engine.facts, this.#profiles, spec.limits),
      `--hostname=${hostname}`,
      ...(startup?.shmMb ? [`--shm-size=${Math.ceil(startup.shmMb)}m`] : []),
      ...[...this.#guest, ...preload, ...mounts].map(([source, target]) =>
        mountOption({ type: "bind", source, target, ro: "true" }),
      ),
      ...volumes.map(mountOption),
    ];
    const nature = { standsIn, isOnline: spec.network !== undefined };
    const launched = launch(engine, { options, image: id, volumes: volumes.map(({ source }) => source) });
    return GuestSandbox.open(spec, launched, {
      isContained: true,
      arch: this.platform.arch,
      enforced: this.enforced,
      systemPaths: this.systemPaths(image),
      pinned: image ? [] : [["pin", "/etc"], ...TOOLCHAIN.map((path): ["read_only", string] => ["read_only", path])],
      envOf: (command) => (image ? imageEnv(command, hostname) : toolchainEnv(command, nature, [])),
    });
  }

  /** An engine may accept a limit and drop it, so only those that the sandbox finds in its cgroup count as enforced. */
  async #probe(scratch: Scratch): Promise<void> {
    const spec = { limits: PROBE_LIMITS, newFile: () => scratch.newPath("probe"), signal: scratch.closing };
    await using sandbox = await this.#open(spec, this.#toolchain ?? (await this.#images.empty()));
    const nested = "--unshare-user --unshare-pid --dev /dev --ro-bind /proc /proc --ro-bind /.assay /.assay".split(" ");
    await requireNesting(sandbox, [...guestProgram("bwrap"), ...nested, ...guestProgram("node"), "--version"]);
    const [{ caps }, cgroup] = [this.#engine.facts, await sandbox.cgroup()];
    caps.memory &&= cgroup.memoryBytes === PROBE_LIMITS.memoryMb * MiB;
    caps.processes &&= cgroup.processes === PROBE_LIMITS.processes + 1;
    caps.cpu &&= cgroup.cpuQuota > 0;
  }
}
