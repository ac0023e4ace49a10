import { utf8 } from "../../../core/encoding/bytes.ts";
import { type EnvironmentSpec, onToolchain, type TaskSpec } from "../../../core/tasks/spec.ts";
import { obstacleTo } from "../../../core/tasks/version.ts";
import type { Attempt } from "../leases/attempt.ts";
import type { Share, SharedWork } from "../leases/shared-work.ts";
import type { Access } from "../network/access.ts";
import type { Egress } from "../network/egress.ts";
import type { Workspace } from "../sandbox/workspace.ts";
import { blobOf } from "../snapshots/snapshot.ts";
import type { Base } from "./base.ts";
import { type Builder, buildBase } from "./build.ts";
import { BuildLog } from "./build-log.ts";
import { withImages } from "./images.ts";
import { type UnpackedTask, unpackTask } from "./unpack.ts";

/** A task version, with the work that all its trials share. */
export interface ReadyTask extends UnpackedTask {
  org: string;
  access: Access;
  /** Of the builds that were made for these trials. An image that was cached has none. */
  builds: Egress[];
  /** `make` gets a view of the task, and a workspace, that outlast the trial which happened to ask first. */
  once<Value>(key: unknown, make: (task: ReadyTask, workspace: Workspace) => Promise<Value>): Promise<Value>;
  baseOf(environment: EnvironmentSpec): Promise<Base>;
}

export interface TaskSource {
  org: string;
  task: { name: string; digest: string; archive: string };
  access: Access;
  /** The runner's own toolchain stands in for the task's images. */
  host_image?: boolean;
  /** For a regrade of a trial that release 0.1.0 ran. */
  asRepaired?: boolean;
  /** The name of the artifact for what its builds printed. An image that was cached has no log. */
  buildLog?: string;
  /** May throw, or wait, before anything is built. */
  admit?: (spec: TaskSpec) => Promise<void>;
}

/** Each task is downloaded, unpacked and built once for all the attempts that use it. */
export function withTask<Value>(
  shared: SharedWork,
  attempt: Attempt,
  { org, task, access, host_image = false, asRepaired = false, buildLog, admit }: TaskSource,
  work: (task: ReadyTask) => Promise<Value>,
): Promise<Value> {
  const { signal } = attempt;
  const key = JSON.stringify([task.digest, host_image, asRepaired, access.network, access.hosts]);
  return shared.use(org, key, signal, async (share) => {
    const { workspace } = share;
    const builder = await share.once<Builder>("builder", signal, async () => ({
      org,
      workspace,
      access,
      egresses: [],
      log: new BuildLog(),
    }));
    let ready = await share.once("task", signal, async () => {
      const archive = workspace.newFile();
      await attempt.download(task.archive, archive);
      const found = await unpackTask(archive, workspace.newFile, { digest: task.digest, asRepaired });
      return host_image ? { ...found, spec: onToolchain(found.spec) } : found;
    });
    await admit?.(ready.spec);
    try {
      if (!host_image && ready.facts.image !== null && obstacleTo(ready.facts, false) === null) {
        const [unpacked, announce] = [ready, (line: string) => attempt.announce(line)];
        ready = await share.once("images", signal, () => withImages(builder, announce, unpacked));
        attempt.announce("");
      }
      return await work(viewOf(share, builder, ready, signal));
    } finally {
      const { text } = builder.log;
      if (buildLog && text && !signal.aborted) await attempt.attach(buildLog, blobOf(utf8(text)));
    }
  });
}

function viewOf(share: Share, builder: Builder, task: UnpackedTask, signal: AbortSignal): ReadyTask {
  const { workspace } = share;
  const once: ReadyTask["once"] = (key, make) =>
    share.once(key, signal, () => make(viewOf(share, builder, task, workspace.signal), workspace));
  return {
    ...task,
    org: builder.org,
    access: builder.access,
    builds: builder.egresses,
    once,
    baseOf: (environment) => once(environment, () => buildBase(builder, task, environment)),
  };
}
