import { expect, test } from "vitest";
import { loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import { type Files, GREETING_TASK, graderThatChecks, tempFolder, writeFiles, writeTask } from "../../test/tasks.ts";
import { evaluate, nop, oracle, trialOf } from "../../test/trials.ts";

const crlf = (text: string) => text.replaceAll("\n", "\r\n");
const SAVINGS: Record<string, (text: string) => string | Uint8Array> = {
  crlf,
  cr: (text) => text.replaceAll("\n", "\r"),
  bom: (text) => `\uFEFF${text}`,
  "utf-16le": (text) => Buffer.from(`\uFEFF${crlf(text)}`, "utf16le"),
  "utf-16be": (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16(),
  "no-final-newline": (text) => text.trimEnd(),
  "no-shebang": (text) => text.replace(/^#!.*\n/, ""),
};

const DOCKERFILE = 'FROM debian:12\nENV WORD=hello \\\n  OTHER="a b"\nWORKDIR /app\n';

/** No file here has an executable bit. */
const HARBOR = {
  ...(GREETING_TASK as Record<string, string>),
  "task.toml": '# café\n[solution.env]\nFILE = "greeting.txt"\n',
  "environment/Dockerfile": DOCKERFILE,
  "solution/solve.sh": '#!/bin/bash\nset -e\n[[ $OTHER == "a b" ]]\n/solution/say.sh \\\n  > "$FILE"\n',
  "solution/say.sh": '#!/bin/sh\necho "$WORD"\n',
};

const TERMINAL_BENCH = {
  "task.yaml": "# café\ninstruction: |-\n  Write hello.\nparser_name: pytest\n",
  Dockerfile: `${DOCKERFILE}COPY tests/name.txt .\n`,
  "solution.yaml": '- command: cd /app\n- command: echo "$WORD" > greeting.txt\n  block: true\n',
  "run-tests.sh": "#!/bin/bash\nuv run pytest \\\n  $TEST_DIR/test_outputs.py -rA\n",
  "tests/name.txt": "x\n",
};

const PYTEST = {
  "tests/test_outputs.py": 'def test_it():\n    assert open("/app/greeting.txt").read() == "hello\\n"\n',
  "tests/test_unused.py": "def test_never():\n    assert False\n",
};

function savedAs(way: string, files: Record<string, string>, others: Files = {}): string {
  const changed = Object.entries(files).map(([path, text]) => [path, SAVINGS[way]!(text)]);
  return writeFiles(`${tempFolder()}/${way}`, { ...Object.fromEntries(changed), ...others });
}

const rewardsOf = ({ trials }: Awaited<ReturnType<typeof evaluate>>) =>
  Object.fromEntries(trials.map(({ task, reward, cause }) => [task, cause ?? reward]));

test("a Harbor task scores 1 however its files were saved", async () => {
  const ways = Object.keys(SAVINGS);
  const run = await evaluate(
    ways.map((way) => savedAs(way, HARBOR)),
    oracle,
    { host_image: true },
  );
  expect(rewardsOf(run)).toEqual(Object.fromEntries(ways.map((way) => [way, 1])));
});

test("so does a Terminal-Bench task, and doing nothing scores 0", async () => {
  const ways = ["crlf", "bom", "utf-16le", "no-final-newline"];
  const tasks = ways.map((way) => savedAs(way, TERMINAL_BENCH, PYTEST));
  expect(rewardsOf(await evaluate(tasks, oracle, { host_image: true }))).toEqual(
    Object.fromEntries(ways.map((way) => [way, 1])),
  );
  expect(await trialOf(tasks[0]!, nop, { host_image: true })).toMatchObject({ status: "scored", reward: 0 });
});

test.each(Object.keys(SAVINGS))("saved as %s, a task has the same environment", async (way) => {
  const [clean, other] = await loadTasks([writeTask(HARBOR), savedAs(way, HARBOR)]);
  expect(other!.facts.digests.environment).toBe(clean!.facts.digests.environment);
  expect(other!.spec.steps[0]!.instruction.replace(/\n$/, "")).toBe("Write hello to greeting.txt.");
});

test("the agent's files keep their bytes and their modes", async () => {
  const task = writeTask({
    "environment/run.sh": "ls\r\n",
    "environment/.DS_Store": "",
    "tests/test.sh": graderThatChecks('[ "$(tr "\\r\\n" RN < run.sh)" = lsRN -a ! -x run.sh -a -f .DS_Store ]'),
  });
  expect(await trialOf(task, nop)).toMatchObject({ reward: 1 });
});

test("a Dockerfile's heredocs run as Docker runs them", async () => {
  const task = writeTask({
    "environment/Dockerfile": [
      DOCKERFILE,
      "COPY <<EOF a\n'$WORD'\nEOF",
      'RUN <<EOF\n#!/usr/bin/awk BEGIN{print(2)>"b"}\nEOF',
      "RUN cat <<'EOF' > c\n# $WORD\nEOF",
    ].join("\n"),
    "tests/test.sh": graderThatChecks(`[ "$(cat a b c | tr '\\n' ,)" = "'hello',2,# \\$WORD," ]`),
  });
  expect(await trialOf(task, nop, { host_image: true })).toMatchObject({ cause: null, reward: 1 });
});

test("every faulty task of a folder is reported at once", async () => {
  const folder = tempFolder();
  writeFiles(`${folder}/a`, { ...GREETING_TASK, "task.toml": null });
  writeFiles(`${folder}/b`, { ...GREETING_TASK, "instruction.md": Buffer.from("one\ncafé\n", "latin1") });
  await expect(loadTasks([folder])).rejects.toThrow(
    /a: There is no task\.toml.*\n.*b: instruction\.md:2: this is not UTF-8/,
  );
});

test("a family's files lie under the task's own", async () => {
  const root = writeFiles(tempFolder(), {
    "environments/families/shop/family.toml": "",
    "environments/families/shop/environment/a": "family",
    "environments/families/shop/environment/b": "family",
  });
  const task = writeFiles(`${root}/one`, {
    ...GREETING_TASK,
    "task.toml": 'metadata.assay.family = "shop"',
    "environment/b": "own",
  });
  const { files } = (await loadTasks([task]))[0]!;
  expect([files.get("environment/a"), files.get("environment/b")]).toMatchObject([{ size: 6 }, { size: 3 }]);
  await expect(loadTasks([writeTask({ "task.toml": 'metadata.assay.family = "shop"' })])).rejects.toThrow(
    /families\/shop\/family\.toml/,
  );
});
