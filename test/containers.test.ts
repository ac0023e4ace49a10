import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, describe, expect, test } from "vitest";
import { byo, homeWith, inImage } from "./container-home.ts";
import { writePack } from "./packs.ts";
import { podman, preparePodman, TEST_IMAGE } from "./podman.ts";
import { childrenOf, processesNaming } from "./processes.ts";
import { graderThatChecks, writeTask } from "./tasks.ts";
import { nop, trialOf } from "./trials.ts";

test("with no engine, a task that names an image gets a named cause", async () => {
  expect(await trialOf(inImage(""), nop)).toMatchObject({
    status: "no_verdict",
    failure_category: "no_container_engine",
    cause: expect.stringMatching(/Podman or Docker.*--host-image/),
  });
});

if (await preparePodman()) {
  afterAll(() => podman("image", "prune", "--all", "--force", "--filter=label=assay.org", "--filter=until=1h"));

  describe("a task's own image", () => {
    const { trial } = homeWith({});

    test.concurrent("is built once, run as its user, graded on all that the agent changed, and regraded", async () => {
      const dockerfile = `FROM ${TEST_IMAGE} AS maker
        RUN head -c 16 /dev/urandom > /seed
        FROM ${TEST_IMAGE}
        COPY --from=maker /seed /usr/share/seed
        COPY <<TEXT /usr/local/bin/old
old
TEXT
        COPY note.txt /srv/
        RUN chown -R worker /usr/local/bin /srv
        ENV WORD=hello
        WORKDIR /srv
        USER worker`;
      const work =
        'echo "$(whoami) $WORD $(cat note.txt)" > /usr/local/bin/new; rm /usr/local/bin/old; cp /usr/share/seed .';
      const check = `[ "$(cat /usr/local/bin/new) $(stat -c %U seed)" = "worker hello noted worker" ] && [ ! -e /usr/local/bin/old ]`;
      const unique = randomUUID();
      const task = (condition: string) =>
        writeTask({
          "environment/Dockerfile": dockerfile,
          "environment/note.txt": "noted",
          "environment/unique": unique,
          "tests/test.sh": graderThatChecks(condition),
        });
      const first = await trial(["run", task(`${check} && false`), ...byo(work)]);
      expect(first).toMatchObject({ cause: null, reward: 0, failure_category: "tests_failed" });
      expect(first.isolation).toMatchObject({
        provider: "container",
        engine: expect.stringMatching(/^podman \d/),
        image: { requested: TEST_IMAGE, used: expect.stringMatching(/^sha256:/), substituted: false },
        enforced: { memory: "cgroup", processes: "cgroup" },
      });
      expect(await first.text("build.log")).toMatch(/^# \S*Dockerfile:2: RUN head .*\n# \S*Dockerfile:9: RUN chown /);
      expect(await first.text("agent.diff")).toMatch(/\+worker hello noted.*-old/s);
      const second = await trial([
        "regrade",
        first.evaluationId,
        task(`${check} && assay-exec cat /usr/local/bin/new`),
      ]);
      expect(second).toMatchObject({ reward: 1, isolation: { image: first.isolation!.image } });
    });

    test.concurrent("docker_image serves every step, and a separate verifier has its own build", async () => {
      const task = writeTask({
        "task.toml": `artifacts = ["/app/count"]
          [environment]\ndocker_image = "${TEST_IMAGE}"
          [verifier]\nenvironment_mode = "separate"
          [[steps]]\nname = "one"\n[[steps]]\nname = "two"`,
        "tests/Dockerfile": `FROM ${TEST_IMAGE}\nRUN echo judge > /role\n`,
        "steps/one/instruction.md": "Count.",
        "steps/two/instruction.md": "Count.",
        "steps/one/tests/test.sh": graderThatChecks('[ "$(cat /role /app/count)" = "judge\n1" ]'),
        "steps/two/tests/test.sh": graderThatChecks('[ "$(tail -1 /app/count)" = 2 ] && [ ! -e /usr/tally ]'),
      });
      const result = await trial([
        "run",
        task,
        ...byo("[ -e /role ] || echo >> /usr/tally; wc -l < /usr/tally > count"),
      ]);
      expect(result).toMatchObject({ cause: null, reward: 1, stages: [{ name: "one" }, { name: "two" }] });
      expect(result.isolation!.image.graded_in).toHaveLength(1);
    });

    test.concurrent.for([
      ["a build that fails", "RUN echo Could not resolve host; exit 4", /Dockerfile:3.*code 4.*Could not resolve/],
      ["an image that is not to be had", "FROM absent:1", /ASSAY_REGISTRIES/],
      ["another org's image", "COPY --from=localhost/assay/task:0 / /", /not an image that a task may name/],
    ] as const)("%s gives no verdict", async ([, line, cause]) => {
      const result = await trial(["run", inImage(line), "--agent", "nop"]);
      expect(result).toMatchObject({ failure_category: "build_failed", cause: expect.stringMatching(cause) });
    });
  });

  describe("with containers alone, as on macOS", () => {
    const { trial, home, env, daemon } = homeWith({ ASSAY_PROVIDER: "container" });

    test.concurrent("a pack runs", async () => {
      expect(await trial(["run", writePack(), "--agent", "oracle"])).toMatchObject({
        reward: 1,
        isolation: { provider: "container", image: { requested: null, used: expect.stringMatching(/^sha256:/) } },
      });
    });

    test.concurrent("an agent reaches its model through the gateway", async ({ onTestFinished }) => {
      const keys: unknown[] = [];
      const model = createServer((request, response) => {
        keys.push(request.headers.authorization);
        response.setHeader("content-type", "application/json");
        response.end('{"choices":[{"message":{"content":"hello"}}],"usage":{"prompt_tokens":3,"completion_tokens":1}}');
      }).listen(0, "127.0.0.1");
      onTestFinished(() => void model.close());
      await once(model, "listening");
      const ask = `const { OPENAI_BASE_URL: url, OPENAI_API_KEY: key } = process.env;
        const headers = { authorization: "Bearer " + key, "content-type": "application/json" };
        fetch(url + "/chat/completions", { method: "POST", headers, body: JSON.stringify({ model: "m", messages: [{ role: "user", content: "Hi" }] }) })
          .then((reply) => reply.json()).then((reply) => console.log(reply.choices?.[0].message.content ?? console.error(reply)))`;
      const upstream = {
        OPENAI_API_KEY: "real",
        OPENAI_BASE_URL: `http://127.0.0.1:${(model.address() as AddressInfo).port}/v1`,
      };
      const result = await trial(["run", writeTask(), ...byo(`node -e '${ask}' > greeting.txt`)], upstream);
      expect(await result.text("agent.log")).toBe("");
      expect([result.reward, result.tokens, keys]).toEqual([1, 4, ["Bearer real"]]);
    });

    test("a runner that is killed leaves no container and no build", async () => {
      const [inBox, inBuild] = [randomUUID(), randomUUID()];
      const forever = (mark: string) => `M=${mark}; exec sh -c 'while :; do sleep 1; done' "live-$M"`;
      const tasks = [writeTask({}, "runs"), inImage(`RUN ${forever(inBuild)}`)];
      const run = home.start(["run", ...tasks, ...byo(forever(inBox)), "--concurrency", "2"], { env });
      const alive = () => [inBox, inBuild].map((mark) => processesNaming(`live-${mark}`).length > 0);
      await expect.poll(() => (run.child.exitCode === null ? alive() : run.output)).toEqual([true, true]);
      const names = async () => (await podman("ps", "--all", "--external", "--no-trunc", "--quiet")).split("\n");
      const mine = (await podman("ps", "--no-trunc", "--format={{.ID}} {{.Pid}}"))
        .split("\n")
        .map((line) => line.split(" "))
        .filter(([, pid]) => childrenOf(Number(pid)).includes(processesNaming(`live-${inBox}`)[0]!));
      expect(mine).toHaveLength(1);

      const { pid, runner } = daemon();
      run.child.kill("SIGKILL");
      for (const each of [pid, runner.pid!]) process.kill(each, "SIGKILL");
      await expect.poll(alive).toEqual([false, false]);
      await expect.poll(names, { interval: 500 }).not.toContain(mine[0]![0]);
    });
  });
}
