import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ensureTool } from "../../../../bin/tools.js";
import { CONTAINER_ENV, PODMAN, preparePodman } from "../../../../test/podman.ts";
import { tempFolder } from "../../../../test/tasks.ts";
import { containerSettings } from "../../docker/settings.ts";
import { Scratch } from "../../sandbox/scratch.ts";
import { Containers } from "./provider.ts";

const NO_NAMESPACES = {
  defaultAction: "SCMP_ACT_ALLOW",
  syscalls: [{ names: ["unshare"], action: "SCMP_ACT_ERRNO", errnoRet: 1, args: [] }],
};

/**
 * An engine as on Ubuntu 24.04, on any kernel: a container gets a user namespace only under the one profile that allows
 * it. A system-call filter stands in for AppArmor.
 */
function openOnUbuntu(allowing: string): Promise<Containers> {
  const folder = tempFolder();
  const [engine, filter] = [join(folder, "engine"), join(folder, "filter.json")];
  writeFileSync(filter, JSON.stringify(NO_NAMESPACES));
  const script = `#!/bin/sh
    for each; do
      shift
      case $each in
        --security-opt=seccomp=*) own=$each; continue ;;
        --security-opt=apparmor=${allowing}) set -- "$@" "$own"; each=--security-opt=apparmor=unconfined ;;
        --security-opt=apparmor=unconfined) set -- "$@" --security-opt=seccomp=${filter} ;;
        --security-opt=apparmor=*) echo "unable to apply apparmor profile" >&2; exit 125 ;;
      esac
      set -- "$@" "$each"
    done
    exec ${PODMAN} "$@"\n`;
  writeFileSync(engine, script, { mode: 0o755 });
  const scratch = new Scratch();
  onTestFinished(() => scratch.close());
  const tools = {
    bwrap: () => ensureTool("bubblewrap"),
    perl: () => ensureTool("perl"),
    python: () => ensureTool("python"),
    hidden: [],
  };
  return Containers.open(scratch, tools, containerSettings({ ...CONTAINER_ENV, ASSAY_ENGINE: engine }));
}

if (await preparePodman()) {
  test("where unconfined processes get no user namespace, containers pass their probe under the runtime's profile", async () => {
    expect((await openOnUbuntu("runc")).capabilities).toContain("images");
  });

  test("where that profile is missing too, the error names the setting", async () => {
    await expect(openOnUbuntu("another")).rejects.toThrow(/unshare.*apparmor_restrict_unprivileged_userns=0/s);
  });
}
