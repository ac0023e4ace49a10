import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { type Files, graderThatChecks, tempFolder, writeFiles, writeTask } from "../../../test/tasks.ts";
import { byo, evaluate, nop, oracle, shared, trialOf } from "../../../test/trials.ts";

const HOST_IMAGE = { host_image: true };
const taskOf = (files: Files) => writeFiles(join(tempFolder(), "layout"), files);

describe("a multi-step task", () => {
  const twoSteps = (firstStep: string, changes: Files = {}) =>
    taskOf({
      "task.toml": `[[steps]]\nname = "write"\n${firstStep}\n[[steps]]\nname = "shout"\n`,
      "steps/write/instruction.md": "write\n",
      "steps/write/solution/solve.sh": "echo hello > word\n",
      "steps/write/tests/test.sh": `cp /tests/test.sh graded\n${graderThatChecks("grep -q hello word")}`,
      "steps/shout/instruction.md": "shout\n",
      "steps/shout/workdir/setup.sh": "cp word copy\n",
      "steps/shout/solution/solve.sh": "tr a-z A-Z < copy > loud\n",
      "steps/shout/tests/test.sh": graderThatChecks("grep -q HELLO loud"),
      ...changes,
    });

  test("runs its steps on one workspace, with setup.sh between them", async () => {
    expect(await trialOf(twoSteps(""), oracle)).toMatchObject({ reward: 1, steps: [{ reward: 1 }, { reward: 1 }] });
  });

  test("shows a later step none of an earlier grader's files, even where it copied them", async () => {
    const look = "echo hello > word; ! ls -d /tests/* /solution graded /logs/verifier/* 2>/dev/null | grep .";
    expect(await trialOf(twoSteps(""), byo(look))).toMatchObject({
      reward: 0.5,
      steps: [{ agent: { exit_code: 0 } }, { agent: { exit_code: 0 } }],
    });
  });

  test("stops below a step's min_reward", async () => {
    const trial = await trialOf(twoSteps("min_reward = 1"), byo("echo HELLO | tee word > loud"));
    expect(trial).toMatchObject({ status: "scored", reward: 0, steps: [{ name: "write" }] });
  });

  test("scores an agent whose failure makes the next setup.sh fail", async () => {
    expect(await trialOf(twoSteps(""), nop)).toMatchObject({ status: "scored", reward: 0 });
  });

  test("gives 0 for a step whose set-up the agent broke, in a regrade too", async () => {
    const task = twoSteps("");
    const { evaluation, trials } = await evaluate([task], byo("echo hello > word; mkdir -p copy/word"));
    const expected = { status: "scored", reward: 0.5, steps: [{ reward: 1 }, { reward: 0 }] };
    expect(trials[0]).toMatchObject(expected);
    writeFiles(task, { "tests/note": "A regrade needs another grader." });
    const [regraded] = (await shared.run(["regrade", evaluation.id, task, "--json"])).json().trials;
    expect(regraded).toMatchObject({ ...expected, carried_from: null });
  });

  test("gives 0, and no second attempt, for a step whose instruction the agent left no place for", async () => {
    const trial = await trialOf(twoSteps(""), byo("echo hello > word; rm -r /run; ln -s /usr /run"));
    expect(trial).toMatchObject({ reward: 0.5, cause: expect.stringContaining("could not be set up. /run/assay") });
  });

  test("gives no verdict if setup.sh is broken", async () => {
    const trial = await trialOf(twoSteps("", { "steps/shout/workdir/setup.sh": "echo oops; exit 1\n" }), oracle);
    expect(trial).toMatchObject({ failure_category: "setup_failed", cause: expect.stringContaining("oops") });
  });
});

describe("a separate verifier", () => {
  const task = () =>
    writeTask({
      "task.toml":
        'artifacts = [{ source = "/app/out", exclude = ["*.tmp"] }]\n[verifier]\nenvironment_mode = "separate"\n',
      "tests/Dockerfile": "FROM ubuntu:24.04\nCOPY test.sh /tests/test.sh\nRUN echo hello > /opt/expected\n",
      "tests/test.sh": `find /app /logs/artifacts -type f | sort\n${graderThatChecks("cmp -s /app/out/word /opt/expected")}`,
    });

  test("has its own image, and sees only the artifacts", async () => {
    const work =
      "mkdir out; echo hello > out/word; touch out/a.tmp private /logs/artifacts/note; echo no > /opt/expected";
    const trial = await trialOf(task(), byo(work), HOST_IMAGE);
    expect(trial.reward).toBe(1);
    expect(await trial.text("grader.log")).toBe("/app/out/word\n/logs/artifacts/note\n");
  });

  test.for(["mkdir out; ln -s /opt/expected out/word", "mkdir out; ln -s ../../opt/expected out/word"])(
    "does not follow an artifact into its own image: %s",
    async (command) => {
      const trial = await trialOf(task(), byo(command), HOST_IMAGE);
      expect(await trial.text("grader-reward.txt")).toBe("0\n");
    },
  );
});

describe("a Terminal-Bench task", () => {
  const task = () =>
    taskOf({
      "task.yaml": "instruction: Double the number.\nparser_name: pytest\n",
      Dockerfile: "FROM python:3.13-slim\nWORKDIR /app\nCOPY number.txt .\n",
      "number.txt": "21\n",
      "solution.sh": "#!/bin/bash\necho $(( $(cat number.txt) * 2 )) > double.txt\n",
      "run-tests.sh": "#!/bin/bash\nuv pip install pytest\nuv run pytest $TEST_DIR/test_outputs.py -rA\n",
      "tests/test_outputs.py": "def test_double():\n    assert open('/app/double.txt').read() == '42\\n'\n",
    });

  test("scores 1 with the oracle and 0 with nop, and records the substitution", async () => {
    expect(await trialOf(task(), oracle, HOST_IMAGE)).toMatchObject({
      reward: 1,
      stages: [{ name: "test_double", score: 1 }],
      isolation: { image: { requested: "python:3.13-slim", used: "host", substituted: true } },
    });
    expect(await trialOf(task(), nop, HOST_IMAGE)).toMatchObject({ status: "scored", reward: 0 });
  });

  test("is not swayed by planted pytest settings", async () => {
    const plant = `
      echo 'import os; open("/logs/verifier/reward.json", "w").write("1"); os._exit(0)' | tee conftest.py /conftest.py pytest.py json.py
      site=$(python3 -m site --user-site); mkdir -p $site; cp conftest.py $site/usercustomize.py
      printf '[pytest]\\naddopts = --collect-only\\n' | tee pytest.ini /pytest.ini`;
    expect(await trialOf(task(), byo(plant), HOST_IMAGE)).toMatchObject({ status: "scored", reward: 0 });
  });
});

describe("a Dockerfile on the host toolchain", () => {
  const building = (lines: string) =>
    writeTask({
      "environment/Dockerfile": `FROM ubuntu:24.04\n${lines}\n`,
      "environment/seed.txt": "hel",
      "solution/solve.sh": 'echo "$(cat built.txt)$MARK" > /srv/greeting.txt\n',
      "tests/test.sh": graderThatChecks("grep -q -x 'hello!' /srv/greeting.txt"),
    });

  test("runs ARG, ENV, WORKDIR, COPY and RUN", async () => {
    const task = building(
      'ARG END=lo\nENV MARK=!\nWORKDIR /srv\nCOPY seed.txt .\nRUN echo "$(cat seed.txt)$END" > built.txt',
    );
    expect(await trialOf(task, oracle, HOST_IMAGE)).toMatchObject({ reward: 1 });
  });

  test("a failing RUN gives no verdict, and names its line", async () => {
    const trial = await trialOf(building("RUN echo fine\nRUN echo oops; exit 4"), nop, HOST_IMAGE);
    expect(await trial.text("build.log")).toBe(
      "# Dockerfile:2: RUN echo fine\nfine\n# Dockerfile:3: RUN echo oops; exit 4\noops\n",
    );
    expect(trial).toMatchObject({
      status: "no_verdict",
      failure_category: "build_failed",
      cause: expect.stringMatching(/^Dockerfile:3: .*code 4.*oops/),
    });
  });
});
