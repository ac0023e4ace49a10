import type { ServerResponse } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { startFleet } from "./fleet.ts";
import { registryOf } from "./internet.ts";
import { preparePodman, TEST_IMAGE_FILES } from "./podman.ts";
import { graderThatChecks, writeTask } from "./tasks.ts";

/** The test image has no interpreter of its own. */
const NODE = "/.assay/bin/node";
const BASE = "images.example/base:1";
const get = (url: string) => `${NODE} -e 'fetch("${url}").then((reply) => reply.text()).then(console.log)'`;

const TASK = {
  "task.toml": "[environment]\nbuild_timeout_sec = 600\n",
  "environment/Dockerfile": `FROM ${BASE}\nWORKDIR /app\nRUN ${get("http://files.example/build")} > built\n`,
  "environment/docker-compose.yaml": JSON.stringify({
    services: {
      main: { depends_on: { db: { condition: "service_healthy" } } },
      db: {
        image: BASE,
        command: [
          NODE,
          "-e",
          'http.createServer((_, reply) => reply.end("db")).listen(80, () => fs.writeFileSync("/up", ""))',
        ],
        healthcheck: { test: ["CMD", "cat", "/up"], interval: "1s" },
      },
    },
  }),
  "solution/solve.sh": `${get("http://db")} >> seen; ${get("https://files.example/agent")} >> seen\n`,
  // What an earlier trial's agent wrote would be there too, had it got into the image.
  "tests/test.sh": graderThatChecks(
    `[ "$(echo $(cat built seen; ${get("https://files.example/grader")}))" = "/build db /agent /grader" ]`,
  ),
};

// Each microVM has a store of its own, which takes root and our own Podman.
if (process.getuid?.() === 0 && !process.env.ASSAY_TEST_ENGINE && (await preparePodman())) {
  test("a task with a Dockerfile, a sidecar and downloads scores 1, and is built once more only for a builder that dies", {
    timeout: 600_000,
  }, async () => {
    const { vercel, client, create, finish, stop } = await startFleet({
      MICROVM_REGISTRIES: "images.example",
      LEASE_TTL_MS: "15000",
    });
    onTestFinished(stop);
    const builds: ServerResponse[] = [];
    let pulls = 0;
    vercel.internet.serve(
      "images.example",
      registryOf(TEST_IMAGE_FILES, () => pulls++),
    );
    vercel.internet.serve("files.example", ({ url }, response) => {
      if (url === "/build" && builds.push(response) === 1) return vercel.halt(vercel.vms[0]!);
      response.end(url);
    });
    await client.uploadTask(writeTask(TASK, "shop"));
    const first = await create({ tasks: ["shop"] });
    await expect.poll(() => builds.length, { timeout: 300_000 }).toBe(1);
    const second = await create({ tasks: ["shop"] });
    await client.wait(first);
    const scored = { status: "scored", cause: null, reward: 1, isolation: { network: { agent: "public" } } };
    expect([...(await finish(second)), ...(await finish(first))]).toMatchObject([scored, scored]);
    expect([vercel.vms.length, builds.length]).toEqual([3, 2]);

    const pulled = pulls;
    expect(await finish(await create({ tasks: ["shop"] }))).toMatchObject([scored]);
    expect([builds.length, pulls]).toEqual([2, pulled]);
  });
}
