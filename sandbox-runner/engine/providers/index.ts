import { messageOf, Problem } from "../../../core/problems.ts";
import { IMAGES_UNTRIED } from "../../../core/runners/pool.ts";
import { containerSettings, oneOf } from "../docker/settings.ts";
import { type HostTools, noEngine, type Provider } from "../sandbox/provider.ts";
import type { Scratch } from "../sandbox/scratch.ts";
import { Bubblewrap } from "./bubblewrap/provider.ts";

interface ProviderEntry {
  /** Rejects unless a sandbox really starts. */
  open: (scratch: Scratch, tools: HostTools) => Promise<Provider>;
  /** The only system on which `auto` tries it. */
  platform?: NodeJS.Platform;
}

/** By the name that `--provider` takes, in the order that `auto` tries them. */
const PROVIDERS: Record<string, ProviderEntry> = {
  bubblewrap: { open: (scratch, tools) => Bubblewrap.open(scratch, tools), platform: "linux" },
  container: { open: openContainers },
};

export const PROVIDER_CHOICES = ["auto", ...Object.keys(PROVIDERS)];

/** An engine that did not answer may have been started since. */
const PROBE_AGAIN_MS = 10_000;

/** A provider that has passed its probe. Under `auto`, one that cannot run images gets containers for them. */
export async function openProvider(scratch: Scratch, tools: HostTools): Promise<Provider> {
  const choice = oneOf("ASSAY_PROVIDER", tools.provider ?? (process.env.ASSAY_PROVIDER || "auto"), PROVIDER_CHOICES);
  // A wrong setting is refused now, and not when the first task names an image.
  containerSettings(process.env);
  const faults: string[] = [];
  for (const [name, { open, platform = process.platform }] of Object.entries(PROVIDERS)) {
    if (choice === "auto" ? platform !== process.platform : choice !== name) continue;
    const provider = await open(scratch, tools).catch((error: unknown) => void faults.push(messageOf(error)));
    if (!provider) continue;
    if (choice !== "auto" || provider.capabilities.includes("images")) return provider;
    return withImages(provider, () => openContainers(scratch, tools, { imagesOnly: true }), tools.sharesPool ?? false);
  }
  throw new Problem("unavailable", `No isolation, so nothing will run. ${faults.join("\n")}`);
}

/** Most runs never need this code. */
export async function openContainers(
  scratch: Scratch,
  tools: HostTools,
  options: { imagesOnly?: boolean } = {},
): Promise<Provider> {
  const { Containers } = await import("./container/provider.ts");
  return Containers.open(scratch, tools, containerSettings(process.env), options).catch((error: unknown) => {
    throw new Error(`Containers need Podman or Docker to be installed and running. ${messageOf(error)}`);
  });
}

/** The engine is first probed when a task names an image, unless `isEager`, since that takes a second or two. */
async function withImages(base: Provider, open: () => Promise<Provider>, isEager: boolean): Promise<Provider> {
  let opened: Promise<Provider> | undefined;
  let images = [IMAGES_UNTRIED];
  const containers = () => {
    opened ??= open().then(
      (provider) => {
        images = ["images"];
        return provider;
      },
      (error: unknown) => {
        images = [];
        setTimeout(() => (opened = undefined), PROBE_AGAIN_MS).unref();
        throw noEngine(messageOf(error));
      },
    );
    return opened;
  };
  const tryImages = async () => {
    await containers().catch(() => {});
  };
  if (isEager) await tryImages();
  return {
    name: base.name,
    engine: base.engine,
    toolchain: base.toolchain,
    platform: base.platform,
    enforced: base.enforced,
    owner: base.owner,
    layers: base.layers,
    get capabilities() {
      return [...base.capabilities, ...images];
    },
    systemPaths: () => base.systemPaths(),
    open: (spec) => base.open(spec),
    imageFor: async (request) => (await containers()).imageFor(request),
    tryImages,
  };
}
