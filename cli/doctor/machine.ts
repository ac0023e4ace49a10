import { ensureTool, findTool } from "../../bin/tools.js";
import { messageOf } from "../../core/problems.ts";
import { Connection } from "../../sandbox-runner/engine/client/connection.ts";
import { containerSettings } from "../../sandbox-runner/engine/docker/settings.ts";
import { openContainers } from "../../sandbox-runner/engine/providers/index.ts";
import { Network } from "../../sandbox-runner/engine/sandbox/network.ts";
import type { Provider } from "../../sandbox-runner/engine/sandbox/provider.ts";
import { Scratch } from "../../sandbox-runner/engine/sandbox/scratch.ts";
import { EMPTY_IMAGE, type Sandboxes, Workspace } from "../../sandbox-runner/engine/sandbox/workspace.ts";
import { withSandboxes } from "../../sandbox-runner/start.ts";
import { Client } from "../client/client.ts";
import { remoteEndpoint } from "../connection/connect.ts";
import { findDaemon } from "../local/attach.ts";
import { Home } from "../local/home.ts";
import { hostTools } from "../local/self.ts";
import { type Checks, type Finding, ok } from "./checks.ts";

function findingOf({ name, engine, enforced }: Provider): Finding {
  const limits = Object.entries(enforced).map((pair) => pair.join(" "));
  const detail = `${engine ?? name} starts a sandbox, and one within it. Limits: ${limits.join(", ")}.`;
  if (enforced.memory === "cgroup") return ok(detail);
  const fix =
    engine === null ? "start it under: systemd-run --user --scope" : "the engine needs cgroups version 2, or root.";
  return {
    status: "warning",
    detail: `${detail}\nThis user may not make cgroups, so memory is only polled. For a hard cap, ${fix}`,
  };
}

const BUILDS = {
  task: "A build has the network that its task declares.",
  none: "ASSAY_BUILD_NETWORK gives no build a network.",
  public: "ASSAY_BUILD_NETWORK gives every build the public network.",
};

const NOT_REDIRECTED =
  "The kernel will not redirect a sandbox's connections, so only programs that obey http_proxy reach the network, and a task's services may not start.\nLoad its modules: sudo modprobe -a veth nf_tables nft_chain_nat nft_redir";

/** Opens a sandbox on a network that can reach nothing. */
async function isRedirected(sandboxes: Sandboxes): Promise<boolean> {
  const { signal } = new AbortController();
  using network = new Network({ signal, granted: [] });
  const limits = { memoryMb: 256, storageMb: 16, cpus: null, processes: 64 };
  await using _ = await new Workspace(sandboxes, signal).openTree(EMPTY_IMAGE, "/tmp", { limits, network });
  return network.isRedirected;
}

export const MACHINE_CHECKS: Checks = {
  node: async () => ok(`${process.version} at ${process.execPath}`),

  async home() {
    const home = new Home();
    home.touch("used");
    home.checkRoom();
    return ok(home.path);
  },

  async perl() {
    return ok(process.platform === "linux" ? await ensureTool("perl") : "the default image has it");
  },

  async isolation() {
    return withSandboxes(await hostTools(new Home()), async ({ provider }) => findingOf(provider));
  },

  async network() {
    if (!(await withSandboxes(await hostTools(new Home()), isRedirected)))
      return { status: "warning", detail: NOT_REDIRECTED };
    return ok("A sandbox's connections are redirected to the proxy, so programs need no setting.");
  },

  async images() {
    const scratch = new Scratch();
    try {
      const settings = containerSettings(process.env);
      const finding = findingOf(await openContainers(scratch, await hostTools(new Home()), { imagesOnly: true }));
      const builds = BUILDS[settings.buildNetwork ?? "task"];
      return { ...finding, detail: `${finding.detail}\n${builds}` };
    } catch (error) {
      return { status: "warning", detail: `A task that names an image will need --host-image. ${messageOf(error)}` };
    } finally {
      await scratch.close();
    }
  },

  async pytest() {
    if (process.platform !== "linux") return ok("the default image has it");
    const python = findTool("python");
    if (python) return ok(python);
    const detail =
      "Only --host-image needs it. It is installed then if there is a conda; or: sudo apt-get install python3-pytest";
    return { status: "warning", detail };
  },

  async server() {
    const remote = remoteEndpoint();
    if (remote)
      return ok(`${remote.url} knows the key, of the org ${(await new Client(new Connection(remote)).status(0)).org}`);
    const daemon = await findDaemon(new Home());
    return ok(daemon ? `running at ${daemon.url}` : "not running; commands start it when they need it");
  },
};
