import { writeFileSync } from "node:fs";
import { MiB } from "../../../../core/limits.ts";
import type { EngineFacts } from "../../docker/client.ts";
import { ownUlimits } from "../../docker/client.ts";
import type { Limits } from "../../sandbox/provider.ts";
import type { Scratch } from "../../sandbox/scratch.ts";

/**
 * What the first process needs to make a user namespace in which every user keeps its number. No command has a capability
 * outside that namespace.
 */
const CAPABILITIES = ["SETUID", "SETGID", "SETFCAP", "DAC_OVERRIDE"];

const FOR_PODMAN = ["--http-proxy=false", "--image-volume=ignore", "--systemd=false", "--passwd=false"];

/**
 * In the order that they are tried. The engines' default profiles forbid the first process's mounts. Since 24.04, Ubuntu
 * also takes the capabilities from a user namespace that an `unconfined` process makes. It exempts the profile that it
 * ships for the engines' runtime, which has no other rule.
 */
export const APPARMOR_PROFILES = ["unconfined", "runc"];

/** A file, and the name of a profile that the engine's machine has loaded. */
export interface Profiles {
  seccomp: string;
  apparmor: string;
}

const NEVER = `acct add_key bpf clock_adjtime clock_settime delete_module fanotify_init finit_module init_module
  io_pgetevents io_uring_enter io_uring_register io_uring_setup ioperm iopl kexec_file_load kexec_load keyctl
  lookup_dcookie migrate_pages move_pages open_by_handle_at perf_event_open quotactl reboot request_key
  settimeofday swapoff swapon syslog uselib userfaultfd vmsplice`.split(/\s+/);
const [AF_VSOCK, EPERM] = [40, 1];

/** Docker's own filter would stop the first process from making its namespaces. Each command gets a further filter. */
const PROFILE = {
  defaultAction: "SCMP_ACT_ALLOW",
  archMap: [
    { architecture: "SCMP_ARCH_X86_64", subArchitectures: ["SCMP_ARCH_X86"] },
    { architecture: "SCMP_ARCH_AARCH64", subArchitectures: ["SCMP_ARCH_ARM"] },
  ],
  syscalls: [
    { names: NEVER, action: "SCMP_ACT_ERRNO", errnoRet: EPERM, args: [] },
    // No network namespace holds these, and they lead from a virtual machine to its host.
    {
      names: ["socket"],
      action: "SCMP_ACT_ERRNO",
      errnoRet: EPERM,
      args: [{ index: 0, op: "SCMP_CMP_MASKED_EQ", value: 0xffff_ffff, valueTwo: AF_VSOCK }],
    },
  ],
};

export function writeProfile(scratch: Scratch): string {
  const file = scratch.newPath("seccomp");
  writeFileSync(file, JSON.stringify(PROFILE));
  return file;
}

/** The arguments of `run` that confine a sandbox. */
export function confinement(facts: EngineFacts, { seccomp, apparmor }: Profiles, limits: Limits): string[] {
  const { caps } = facts;
  const memory = Math.round(limits.memoryMb * MiB);
  return [
    ["--network=none", "--ipc=private", "--cgroupns=private"],
    ["--user=0:0", "--workdir=/", "--log-driver=none", "--no-healthcheck", "--stop-timeout=0", "--init=false"],
    ["--cap-drop=ALL", ...CAPABILITIES.map((name) => `--cap-add=${name}`)],
    // SELinux would keep it from reading the guest tools.
    [`--security-opt=seccomp=${seccomp}`, "--security-opt=label=disable", `--security-opt=apparmor=${apparmor}`],
    caps.memory ? [`--memory=${memory}`, `--memory-swap=${memory}`] : [],
    // The first process is not the task's own.
    caps.processes ? [`--pids-limit=${limits.processes + 1}`] : [],
    caps.cpu && limits.cpus !== null ? [`--cpus=${Math.min(Math.max(limits.cpus, 0.01), facts.cpus)}`] : [],
    facts.kind === "podman" ? [...FOR_PODMAN, ...ownUlimits()] : [],
  ].flat();
}
