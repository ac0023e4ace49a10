import { expect, test } from "vitest";
import { describeProvider } from "../../../../test/conformance/sandbox.ts";
import { CONTAINER_ENV, preparePodman } from "../../../../test/podman.ts";
import { factsOf } from "../../docker/client.ts";
import { containerSettings } from "../../docker/settings.ts";
import { confinement } from "./confine.ts";
import { Containers } from "./provider.ts";

const DOCKER = {
  OSType: "linux",
  ServerVersion: "28.2.2",
  Architecture: "aarch64",
  NCPU: 4,
  MemoryLimit: true,
  PidsLimit: false,
  CpuCfsQuota: true,
};

test("Docker is asked only for the limits that it has, and never for more cores than it has", () => {
  const facts = factsOf(JSON.stringify(DOCKER))!;
  expect(facts).toMatchObject({ kind: "docker", arch: "arm64" });
  const limits = { memoryMb: 1, storageMb: 1, cpus: 16, processes: 9 };
  const options = confinement(facts, { seccomp: "profile.json", apparmor: "unconfined" }, limits);
  expect(options).toEqual(expect.arrayContaining(["--network=none", "--cap-drop=ALL", "--memory=1048576", "--cpus=4"]));
  expect(options.join(" ")).not.toMatch(/pids-limit|privileged|seccomp=unconfined|SYS_ADMIN|http-proxy/);
});

test("an engine for Windows containers is no engine", () => {
  expect(factsOf(JSON.stringify({ ...DOCKER, OSType: "windows" }))).toBeNull();
});

if (await preparePodman()) {
  describeProvider("containers", (scratch, tools) => Containers.open(scratch, tools, containerSettings(CONTAINER_ENV)));
}
