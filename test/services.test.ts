import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { byo, homeWith, inImage } from "./container-home.ts";
import { preparePodman, TEST_IMAGE } from "./podman.ts";
import { graderThatChecks, tempFolder, writeFiles } from "./tasks.ts";

/** The test image has no interpreter of its own. */
const NODE = "/.assay/bin/node";
const ORACLE = ["--agent", "oracle"];

/** A store of one value, in memory: a line sets it, and an empty line gets it. */
const DATABASE = `let value = "empty";
  require("net").createServer((socket) => socket.on("data", (line) => socket.end((value = String(line).trim() || value) + "\\n")))
    .listen(5432, () => ["/out/note", "/shared/ready"].forEach((path) => require("fs").writeFileSync(path, "from the database")));`;
const query = (line: string) => `(exec 3<>/dev/tcp/db/5432; echo ${line} >&3; cat <&3)`;

const download = (file: string) =>
  `${NODE} -e 'fetch(process.env.PIP_INDEX_URL + "/${file}").then((reply) => reply.text()).then(console.log, () => console.error("Could not resolve host"))'`;

if (await preparePodman()) {
  const visits: string[] = [];
  const remote = createServer((request, response) => {
    visits.push(`${request.url} ${request.headers.authorization ?? ""}`.trim());
    if (!request.url?.startsWith("/v1")) return void response.end("hello");
    response.setHeader("content-type", "application/json");
    response.end('{"choices":[{"message":{"content":"1"}}],"usage":{"prompt_tokens":3,"completion_tokens":1}}');
  }).listen(0, "127.0.0.1");
  await once(remote, "listening");
  afterAll(() => void remote.close());
  const { port } = remote.address() as AddressInfo;
  const { trial, home, env: settings } = homeWith({ PIP_INDEX_URL: `http://127.0.0.1:${port}/simple` });

  describe.concurrent("a task that assumes a machine", () => {
    test("has its entry point run first, its user obeyed, and the agent's server alive for the grader", async () => {
      const task = inImage(
        `COPY start.sh /
        RUN chown worker /app && cp /usr/bin/id /usr/bin/sudo-id && chmod u+s /usr/bin/sudo-id
        USER worker
        ENTRYPOINT ["bash", "/start.sh"]`,
        {
          "task.toml": '[environment.healthcheck]\ncommand = "test -e /app/started"\ninterval_sec = 5\n',
          "environment/start.sh": 'echo starting; sleep 0.5; whoami > /app/started; exec "$@"\n',
          "solution/solve.sh": `echo "$(cat started) $(sudo-id -u)" > page
            ${NODE} -e 'http.createServer((_, reply) => reply.end(fs.readFileSync("page"))).listen(80, () => fs.writeFileSync("up", ""))' &
            until [ -e up ]; do sleep 0.05; done\n`,
          "tests/test.sh": graderThatChecks(
            `${NODE} -e 'fetch("http://localhost").then((r) => r.text()).then(console.log)' | grep 'worker 0'`,
          ),
        },
      );
      const result = await trial(["run", task, ...ORACLE]);
      expect(result).toMatchObject({
        cause: null,
        reward: 1,
        steps: [{ left_processes: true }],
        isolation: { graders: ["shared"] },
      });
      expect(await result.text("service-main.log")).toBe("starting\n");
      expect(await result.text("agent.diff")).not.toContain("/app/started");
    });

    test("has a database beside it, whose state a separate grader collects", async () => {
      const task = inImage("", {
        "task.toml": `artifacts = [{ source = "/dump", service = "db" }, "/app/seen"]
          [verifier]\nenvironment_mode = "separate"
          [[verifier.collect]]\nservice = "db"\ncommand = "bash -c '${query("")}' > /dump"`,
        "environment/db/Dockerfile": `FROM ${TEST_IMAGE}\nCOPY db.cjs /\nCMD ["${NODE}", "/db.cjs"]\n`,
        "environment/db/db.cjs": DATABASE,
        "environment/docker-compose.yaml": `
          services:
            main:
              environment: { TABLE: orders }
              volumes: ["shared:/shared:ro"]
              depends_on: { db: { condition: service_healthy } }
            db:
              build: ./db
              volumes: ["shared:/shared", "\${HOST_ARTIFACTS_PATH}:/out"]
              healthcheck: { test: ["CMD", "cat", "/shared/ready"], interval: 5s }
          volumes: { shared: {} }`,
        "solution/solve.sh": `${query("$TABLE")}; cat /shared/ready > seen
          RES_OPTIONS=use-vc ${NODE} -e 'dns.promises.lookup("db")' && ! touch /shared/x\n`,
        "tests/test.sh": graderThatChecks(
          '[ "$(cat /dump /app/seen) $(cat /logs/artifacts/note)" = "orders\nfrom the database from the database" ]',
        ),
      });
      expect(await trial(["run", task, ...ORACLE])).toMatchObject({
        cause: null,
        reward: 1,
        steps: [{ agent: { exit_code: 0 } }],
      });
    });

    test("fills a shared volume from its image, and keeps a sidecar's own files in it from the agent", async () => {
      const task = inImage("RUN echo given > /app/clue", {
        "environment/.dockerignore": "secret.sh\n",
        "environment/secret.sh": "echo answered > /srv/answer\n",
        "environment/docker-compose.yaml": `
          services:
            main:
              volumes: ["shared:/app"]
              depends_on: { keeper: { condition: service_completed_successfully } }
            keeper:
              image: ${TEST_IMAGE}
              command: [bash, /srv/secret.sh]
              volumes: ["shared:/srv", "./secret.sh:/srv/secret.sh:ro"]
          volumes: { shared: {} }`,
        "tests/test.sh": graderThatChecks(
          '[ "$(echo $(cat /app/clue /app/secret.sh /app/answer))" = "given answered" ]',
        ),
      });
      expect(await trial(["run", task, "--agent", "nop"])).toMatchObject({
        cause: null,
        reward: 1,
        steps: [{ changed_files: 0 }],
      });
    });

    test("is not scored when its environment does not come up", async () => {
      const task = inImage('ENTRYPOINT ["bash", "-c", "echo no licence; exit 3"]');
      expect(await trial(["run", task, "--agent", "nop"])).toMatchObject({
        failure_category: "setup_failed",
        cause: expect.stringMatching(/code 3.*no licence/),
      });
    });

    test("downloads from the runner's mirror in each phase that may, and the result lists it", async () => {
      const task = inImage(`RUN ${download("build")} > built`, {
        "task.toml": 'environment.network_mode = "no-network"\nverifier.network_mode = "public"\n',
        "tests/test.sh": graderThatChecks(`[ "$(${download("grader")}) $(cat built)" = "hello hello" ]`),
      });
      const result = await trial([
        "run",
        task,
        ...byo(`PIP_INDEX_URL=http://host.assay.internal:${port}/simple ${download("agent")}`),
      ]);
      expect(result).toMatchObject({
        cause: null,
        reward: 1,
        isolation: { network: { agent: "none", grader: "public" } },
      });
      expect(result.isolation!.network!.hosts).toContainEqual(
        expect.objectContaining({ port, phase: "grader", outcome: "allowed" }),
      );
      const { stdout } = await home.run(["results", result.id], { env: settings });
      expect(stdout).toMatch(/Grading: shared.*\nNetwork: none for the agent, public for the grader\./);
      expect(stdout).toMatch(new RegExp(`:${port} +grader +1 +allowed`));
      expect(visits).toContain("/simple/grader");
      expect(visits).not.toContain("/simple/agent");
    });

    test("sends nothing out under --network none", async () => {
      const fetch = `PIP_INDEX_URL=http://host.assay.internal:${port}/simple ${download("cut-off")}`;
      const task = inImage("", { "tests/test.sh": graderThatChecks(`[ "$(${fetch})" = hello ]`) });
      expect(await trial(["run", task, ...byo(fetch), "--network", "none"])).toMatchObject({
        failure_category: "grader_needs_network",
        isolation: { network: { agent: "none", grader: "none", hosts: [] } },
      });
      expect(visits).not.toContain("/simple/cut-off");
    });

    test("has a judge that reaches its model with no key inside, and only with the user's leave", async () => {
      const ask = `fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
          method: "POST", headers: { authorization: "Bearer " + process.env.JUDGE_KEY, "content-type": "application/json" },
          body: JSON.stringify({ model: "m", messages: [{ role: "user", content: "Well done?" }] }),
        }).then((reply) => reply.json()).then((reply) => console.log(reply.choices[0].message.content))`;
      const task = inImage("", {
        "task.toml": '[verifier.env]\nJUDGE_KEY = "${OPENAI_API_KEY}"\nRUBRIC = "${RUBRIC}"\nTONE = "${TONE:-kind}"\n',
        "tests/test.sh": `env | tr a-z A-Z; echo "$RUBRIC"; ${NODE} -e '${ask}' > /logs/verifier/reward.txt\n`,
      });
      const env = {
        OPENAI_API_KEY: "sk-the-real-key",
        OPENAI_BASE_URL: `http://127.0.0.1:${port}/v1`,
        RUBRIC: "a private rubric",
      };
      const result = await trial(
        ["run", task, ...ORACLE, "--allow-env", "OPENAI_API_KEY", "--allow-env", "RUBRIC"],
        env,
      );
      expect([result.reward, visits.filter((visit) => visit.startsWith("/v1"))]).toEqual([
        1,
        ["/v1/chat/completions Bearer sk-the-real-key"],
      ]);
      const log = await result.text("grader.log");
      expect(log).toMatch(/TONE=KIND.*\*{16}/s);
      expect(log).not.toMatch(/SK-THE-REAL-KEY|a private rubric/);
      expect(await trial(["run", task, ...ORACLE], env)).toMatchObject({
        failure_category: "not_granted",
        cause: expect.stringContaining("--allow-env OPENAI_API_KEY"),
      });
    });

    test("in Terminal-Bench's layout runs its own run-tests.sh, and is read by its parser", async () => {
      const task = writeFiles(join(tempFolder(), "classic"), {
        "task.yaml": "instruction: Make run.sh work.\n",
        Dockerfile: `FROM ${TEST_IMAGE}\nWORKDIR /app\nCOPY run.sh .\n`,
        "run.sh": "#!/bin/sh\r\necho ran\r\n",
        "solution.sh": "tr -d '\\r' < run.sh > fixed; mv fixed run.sh; chmod +x run.sh\n",
        "tests/expected": "ran\n",
        "run-tests.sh": `echo '=== short test summary info ==='
          [ "$(./run.sh)" = "$(cat $TEST_DIR/expected)" ] && echo PASSED t.py::test_runs || echo FAILED t.py::test_runs\n`,
      });
      expect(await trial(["run", task, ...ORACLE])).toMatchObject({
        reward: 1,
        stages: [{ name: "test_runs", score: 1 }],
      });
      expect(await trial(["run", task, "--agent", "nop"])).toMatchObject({ reward: 0, failure_category: "no_changes" });
    });
  });
}
