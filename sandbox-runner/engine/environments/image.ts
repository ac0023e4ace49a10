import { ENVIRONMENT_LIMITS } from "../../../core/contracts/environment.ts";
import type { Toolchain } from "../../../core/environments/toolchains.ts";
import { isWithin } from "../../../core/paths.ts";
import { ruleUnder } from "../network/access.ts";
import { networkFor } from "../sandbox/network.ts";
import type { Image } from "../sandbox/provider.ts";
import { overlay } from "../snapshots/tree.ts";
import type { Site } from "./install.ts";
import type { Progress } from "./log.ts";
import type { Sources } from "./sources.ts";

/** Pulls or builds a toolchain from the base's sources. As a task's build does, it has the public network. */
export async function imageOf(
  site: Site,
  { source, context: folder }: Toolchain,
  sources: Sources,
  progress: Progress,
): Promise<Image> {
  const { workspace, org, limits, access, stop } = site;
  const signal = AbortSignal.any([workspace.signal, workspace.ended, ...(stop ? [stop] : [])]);
  const rule = ruleUnder(access, { mode: "public" });
  using network = await networkFor({ rule, hosts: access.hosts, phase: "build" }, workspace.signal);
  const inside = folder === null ? [] : [...sources].filter(([path]) => isWithin(path, folder));
  const context = overlay(
    new Map(),
    inside.map(([path, node]) => [folder ? path.slice(folder.length) : `/${path}`, node]),
  );
  const sandbox = { limits, network, newFile: workspace.newFile, signal };
  const timeoutSec = ENVIRONMENT_LIMITS.setupSec;
  const announce = (line: string) => {
    site.announce(line);
    progress.start(line);
  };
  const image = await workspace.provider
    .imageFor({ org, source, context, timeoutSec, sandbox, announce, log: (_, output) => progress.printed(output) })
    .finally(() => progress.reached(network?.egress.reached ?? []));
  progress.pass();
  return image;
}
