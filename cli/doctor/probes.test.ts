import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, test } from "vitest";
import { runProgram } from "../../sandbox-runner/engine/host/files.ts";
import { allowlistProbe, closedProbe, isolationProbe, type Probe } from "./probes.ts";

async function withNoSandbox({ script }: Probe): Promise<string> {
  // The allowlist's last line aims at a name, which this test must not look up.
  const own = script.replaceAll("/.assay/bin/node", process.execPath).replace(/- \S*unlisted\.invalid\S*/, "- data:,");
  return (await runProgram("sh", ["-c", own])).stdout;
}

test("the probes find a fault where there is one", async () => {
  const server = createServer(({ url }, response) => response.writeHead(url === "/" ? 200 : 403).end());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  expect(await withNoSandbox(closedProbe(url))).toContain("FAULT: a task with no network reached");
  expect(await withNoSandbox(closedProbe(`${url}refused`))).toBe("");
  expect(await withNoSandbox(allowlistProbe(new URL(`${url}refused`)))).toContain("did not reach");
  server.close();
});

test("the probe of isolation finds a token that a process of its own namespace holds", async () => {
  const alone = ["--user", "--map-root-user", "--pid", "--fork", "--mount-proc", "sh", "-c", isolationProbe().script];
  const { stdout } = await runProgram("unshare", alone, { env: { PATH: process.env.PATH, ASSAY_API_KEY: "made up" } });
  expect(stdout).toContain("FAULT: the agent can read the runner's token.");
});
