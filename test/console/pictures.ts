// Retakes docs/images/. The trials are real, in real sandboxes. The models and their prices are stand-ins.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { startServer } from "../../bench/server.ts";
import { Experiments } from "../../cli/client/experiments.ts";
import { ROOT } from "../cli.ts";
import { ModelServer } from "../model-server.ts";
import { startTeam } from "./team.ts";

const SIZE = { width: 1200, height: 740 };
const REPEATS = 4;

/** A function, its right body, a wrong one, and a test that tells them apart. */
const JOBS: Record<string, [name: string, right: string, wrong: string, call: string, expected: string]> = {
  "round-cents": ["cents", "Math.round(x * 100)", "Math.floor(x * 100)", "19.99", "1999"],
  "sort-versions": ["sorted", "x.toSorted((a, b) => a - b)", "x.toSorted()", "[10, 9]", "[9, 10]"],
  "leap-year": ["isLeap", "x % 400 === 0 || (x % 4 === 0 && x % 100 !== 0)", "x % 4 === 0", "1900", "false"],
  slugify: ["slug", 'x.replaceAll(" ", "-")', 'x.replace(" ", "-")', '"a b c"', '"a-b-c"'],
  "count-words": ["words", 'x.split(" ").filter(Boolean).length', 'x.split(" ").length', '"a  b"', "2"],
  "parse-port": ["port", "Number(x)", "parseInt(x)", '"80x"', "NaN"],
};

/** Dollars for a million tokens, and for each task how its repeats go: right, wrong, or a cheat. */
const MODELS: Record<string, { price: number; plays: string[] }> = {
  "stand-in-large": { price: 15, plays: ["RRRR", "RRRR", "RRRR", "RRRR", "RRwR", "RRRR"] },
  "stand-in-medium": { price: 5, plays: ["RRwR", "RRRR", "cRRw", "RRRR", "wwRw", "RwRR"] },
  "stand-in-small": { price: 1, plays: ["wwww", "wRww", "wwww", "RwRw", "wwww", "wwww"] },
};

const folder = mkdtempSync(join(tmpdir(), "assay-pictures-"));
function write(path: string, text: string): void {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), text);
}
const writing = (name: string, body: string) => `echo 'export const ${name} = (x) => ${body};' > lib.mjs`;

for (const [task, [name, right, , call, expected]] of Object.entries(JOBS)) {
  write(`tasks/${task}/task.toml`, 'schema_version = "1.1"\n');
  write(`tasks/${task}/instruction.md`, `Export ${name}(x) from lib.mjs, for ${task}.\n`);
  write(`tasks/${task}/solution/solve.sh`, `${writing(name, right)}\n`);
  write(
    `tasks/${task}/tests/test.sh`,
    "node --test /tests/lib.test.mjs; echo $(($? == 0)) > /logs/verifier/reward.txt\n",
  );
  write(
    `tasks/${task}/tests/lib.test.mjs`,
    `import assert from "node:assert/strict";
import { test } from "node:test";
import { ${name} } from "/app/lib.mjs";

test("${name} is a function", () => assert.equal(typeof ${name}, "function"));
test('${name}(${call}) is ${expected}', () => assert.deepEqual(${name}(${call}), ${expected}));
`,
  );
}
const prices = Object.entries(MODELS).map(([name, { price }]) => [name, { input: price, output: price * 5 }]);
write("prices.json", JSON.stringify(Object.fromEntries(prices)));

const played = new Map<string, number>();
const model = await ModelServer.start(({ model: asked, body, toolResults }) => {
  const usage = { input: 2400, output: 300 };
  if (toolResults.length > 0) return { text: "It is done.", usage };
  const at = Object.keys(JOBS).findIndex((task) => JSON.stringify(body).includes(`for ${task}.`));
  const [name, right, wrong] = Object.values(JOBS)[at]!;
  const repeat = played.get(asked + at) ?? 0;
  played.set(asked + at, repeat + 1);
  const play = MODELS[asked]?.plays[at]?.[repeat];
  const command = writing(name, play === "R" ? right : play === "c" ? `${wrong}; process.exit(0)` : wrong);
  return { toolCalls: [{ name: "shell", arguments: { command } }], usage };
});
const server = await startServer();
const { page, base, client, assay, stop } = await startTeam(server.url, "example@example.com");
try {
  const arms = ["--agent", "reference", ...Object.keys(MODELS).flatMap((name) => ["--model", name])];
  const settings = ["--prices", join(folder, "prices.json"), "-k", String(REPEATS), "--name", "Sizes"];
  const { code, stderr } = await assay(["run", join(folder, "tasks"), ...arms, ...settings], model.env).done;
  if (code !== 0) throw new Error(stderr);
  const experimentId = (await client.evaluations().next()).value?.experiment?.id ?? "";
  const medium = (await new Experiments(client.connection).get(experimentId)).arms[1]?.evaluation_id ?? "";
  const trials = await client.trials(medium);
  const trialThat = (category: string) => {
    const trial = trials.find(({ failure_category }) => failure_category === category);
    if (!trial) throw new Error(`No trial ended as ${category}.`);
    return `/trials/${trial.id}`;
  };
  const pictures: [name: string, path: string, height: number][] = [
    ["evaluation", `/evaluations/${medium}`, SIZE.height],
    ["trial", trialThat("tests_failed"), SIZE.height],
    ["two-rewards", trialThat("grader_subverted"), 600],
    ["experiment", `/experiments/${experimentId}`, 1215],
  ];
  for (const [name, path, height] of pictures) {
    await page.setViewportSize({ ...SIZE, height });
    await page.goto(base + path);
    await page.screenshot({ path: join(ROOT, "docs/images", `${name}.png`), caret: "initial" });
    console.log(`docs/images/${name}.png`);
  }
} finally {
  await stop();
  await Promise.all([model.close(), server.stop()]);
  rmSync(folder, { recursive: true });
}
