import { execFileSync } from "node:child_process";
import { afterAll, describe, expect, test } from "vitest";
import { pushTasks } from "../../../cli/tasks/push.ts";
import type { Evaluation } from "../../../core/evaluations/evaluation.ts";
import { Board, rankRuns } from "../../../core/reports/board.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../../test/api.ts";
import { writeTask } from "../../../test/tasks.ts";

const { ours, theirs, db, stop } = await startApi();
afterAll(stop);

const nop = { name: "nop" } as const;
const [task] = await loadTasks([writeTask()]);
await pushTasks(ours.client, [task!]);
const store = (names: string[]) =>
  pushTasks(
    ours.client,
    names.map((name) => ({ ...task!, name })),
  );
const textOf = async (id: string, format: string) =>
  (await ours.request(`/evaluations/${id}/report?format=${format}`)).text();

/** Writes the rows that a runner's results would, and ends the evaluation. A null reward is no verdict. */
async function finish({ id, repeats }: Evaluation, results: { reward: number | null; [detail: string]: unknown }[]) {
  const owner = "(select org_id from evaluations where id = ?1), ?1";
  await db.batch([
    db
      .prepare(`insert or replace into trials (org_id, evaluation_id, idx, version, status, reward, failure_category, detail)
        select ${owner}, key, 1, iif(value ->> 'reward' is null, 'no_verdict', 'scored'), value ->> 'reward',
          case when value ->> 'reward' is null then 'model_auth' when value ->> 'reward' < 1 then 'tests_failed' end, value
        from json_each(?2)`)
      .bind(id, JSON.stringify(results)),
    db
      .prepare(`insert or replace into tallies (org_id, evaluation_id, position, scored, no_verdict, reward_sum)
        select ${owner}, idx / ${repeats}, count(reward), count(*) - count(reward), total(reward)
        from trials where evaluation_id = ?1 group by 3`)
      .bind(id),
    db.prepare("update evaluations set status = 'completed', finished_at = 1 where id = ?").bind(id),
  ]);
  return id;
}

/** Python's parsers are the judges, so that a mistake of ours cannot cancel itself out. */
function parsed(program: string, input: string) {
  const source = `import csv, io, json, sys, html.parser, xml.etree.ElementTree as xml\ntext = sys.stdin.buffer.read().decode()\n${program}\nprint(json.dumps(out))`;
  return JSON.parse(execFileSync("python3", ["-c", source], { input, encoding: "utf8" }));
}

describe("a report", async () => {
  const NAMES = ["=1+1", "<script>", "a|b", "]]>", `"x", 'y' &amp; [z](u)`];
  const CAUSE = "-2\u0000\u001b[31m\uffff</error>\r\nnext";
  const stages = (...scores: number[]) =>
    scores.map((score, place) => ({ name: ["<img src=x>", "fix\u0007"][place], score }));
  await store(NAMES);
  const agent = { name: "byo", command: "true", label: "</title><b>\n# x" } as const;
  const id = await finish(await ours.client.createEvaluation({ tasks: NAMES, agent, repeats: 2 }), [
    { reward: 1, stages: stages(1, 1), tokens: 100, cost_usd: 0.25, duration_ms: 1500 },
    { reward: 0.5, stages: stages(0, 1), tokens: 50, cost_usd: null },
    { reward: null, cause: CAUSE, tokens: 10, cost_usd: 0.5 },
    { reward: 0 },
  ]);

  test("states its denominators, funnels, failures, and how much of the usage is known", async () => {
    const { statistics, failures, tasks } = await ours.client.report(id);
    expect(statistics).toMatchObject({
      planned: 10,
      scored: 3,
      no_verdict: 1,
      cancelled: 6,
      passed: 1,
      scored_tasks: 2,
    });
    expect(statistics).toMatchObject({ mean_reward: { value: 0.375 }, pass_rate: { value: 0.25 } });
    expect(statistics.usage).toMatchObject({ tokens: 160, cost_usd: 0.75, output_tokens: null });
    expect(statistics.usage.known_for).toMatchObject({ tokens: 3, cost_usd: 2, output_tokens: 0 });
    expect(failures).toEqual([
      { category: "tests_failed", status: "scored", trials: 2 },
      { category: "model_auth", status: "no_verdict", trials: 1 },
    ]);
    expect(tasks.map(({ name }) => name)).toEqual(NAMES);
    expect(tasks[0]?.stages).toEqual([
      { name: "<img src=x>", gate: false, reported: 2, passed: 1, passed_so_far: 1, mean_score: 0.5 },
      { name: "fix\u0007", gate: false, reported: 2, passed: 2, passed_so_far: 1, mean_score: 1 },
    ]);
  });

  test("as CSV has a row for each planned trial, and no formula", async () => {
    const rows = parsed("out = list(csv.DictReader(io.StringIO(text, newline='')))", await textOf(id, "csv"));
    expect(rows.map((row: any) => row.task)).toEqual(["'=1+1", ...NAMES.slice(1)].flatMap((name) => [name, name]));
    expect(rows[1]).toMatchObject({ id: `${id}.1`, repeat: "2", reward: "0.5", tokens: "50", cost_usd: "" });
    expect(rows[2]).toMatchObject({ status: "no_verdict", reward: "", cause: expect.stringMatching(/^'-2\\x00\\x1b/) });
    expect(rows[9].status).toBe("cancelled");
  });

  test("as JUnit XML tells a failure from no verdict and from a cancelled trial", async () => {
    const program =
      "suite = xml.fromstring(text)[0]\nout = [suite.attrib, [[c.get('name'), *[o.tag for o in c]] for c in suite.iter('testcase')], [p.attrib for p in suite.iter('property')]]";
    const [suite, cases, properties] = parsed(program, await textOf(id, "junit"));
    expect(suite).toMatchObject({ name: agent.label, tests: "10", failures: "2", errors: "1", skipped: "6" });
    expect(properties).toEqual([
      { name: "reward_bounds.low", value: "0.15" },
      { name: "reward_bounds.high", value: "0.85" },
    ]);
    expect(cases.slice(0, 3)).toEqual([["=1+1 #1"], ["=1+1 #2", "failure"], ["<script> #1", "error"]]);
    expect(cases.slice(4)).toEqual(NAMES.slice(2).flatMap((name) => [1, 2].map((k) => [`${name} #${k}`, "skipped"])));
  });

  test("as HTML has plots, and no script, link or element of a user's", async () => {
    const program = `out = [[], []]
parser = html.parser.HTMLParser()
parser.handle_starttag = lambda tag, attributes: out[0].extend([tag, *dict(attributes)])
parser.handle_data = out[1].append
parser.feed(text)`;
    const page = await textOf(id, "html");
    const [markup, texts] = parsed(program, page);
    expect(texts).toEqual(
      expect.arrayContaining([...NAMES, "<img src=x>", "fix\\x07", `Assay report: ${agent.label}`]),
    );
    expect(markup).toContain("svg");
    expect(markup.filter((name: string) => /^(script|img|link|a|b|src|href|on.*)$/.test(name))).toEqual([]);
    expect(page).not.toMatch(/url\(|@import|NaN/);
  });

  test("as Markdown keeps names inside their cells", async () => {
    const markdown = await textOf(id, "markdown");
    for (const cell of ["=1+1", "&lt;script&gt;", "a\\|b", "\\]\\]&gt;", `"x", 'y' &amp;amp; \\[z\\](u)`]) {
      expect(markdown).toContain(`\n| ${cell} | `);
    }
    expect(markdown).toContain("| Mean reward | 0.38 (bounds 0.15 to 0.85) |");
    expect(markdown).toContain("3 of 10 trials scored, 1 with no verdict, 6 cancelled");
    expect(markdown).not.toMatch(/<|^# x|[^\P{Cc}\n]/mu);
  });

  test("is refused in an unknown format, as JUnit or a comparison while it runs, and to another org", async () => {
    const running = await ours.client.createEvaluation({ tasks: ["greeting"], agent: nop });
    const statusOf = async (path: string, org = ours) => (await org.request(`/evaluations/${path}`)).status;
    expect((await ours.client.report(running.id)).statistics).toMatchObject({ cancelled: 0, mean_reward: null });
    expect(await statusOf(`${id}/report?format=pdf`)).toBe(400);
    expect(await statusOf(`${running.id}/report?format=junit`)).toBe(409);
    expect(await statusOf(`${id}/compare/${running.id}`)).toBe(409);
    expect(await statusOf(`${id}/report`, theirs)).toBe(404);
    await finish(running, [{ reward: 1 }]);
    expect((await ours.client.report(running.id)).statistics.passed).toBe(1);
  });
});

test("a reward that rounding left short of 1 passes, in every count", async () => {
  const almost = 0.9999999999999999;
  const id = await finish(await ours.client.createEvaluation({ tasks: ["greeting"], agent: nop }), [
    { reward: almost, stages: [{ name: "all", score: almost }] },
  ]);
  expect(await ours.client.report(id)).toMatchObject({
    statistics: { passed: 1 },
    tasks: [{ stages: [{ passed: 1, passed_so_far: 1 }] }],
  });
  expect(await textOf(id, "junit")).not.toContain("<failure");
  expect(await textOf(id, "markdown")).toContain("| Mean reward | 1.00 |");
});

test("100,000 trials are summed in SQL, and streamed as CSV", async () => {
  const tasks = (await store(Array.from({ length: 10 }, (_, index) => `many-${index}`))).map(({ id }) => id);
  const evaluation = await ours.client.createEvaluation({ tasks, agent: nop, repeats: 10_000 });
  await db
    .prepare(`with recursive n(i) as (select 0 union all select i + 1 from n where i < 99999)
      insert into trials (org_id, evaluation_id, idx, version, status, reward, detail)
      select org_id, id, i, 1, 'scored', i % 4 = 0, '{"tokens":3,"stages":[{"name":"s","score":1}]}' from n, evaluations where id = ?`)
    .bind(evaluation.id)
    .run();
  const report = await ours.client.report(await finish(evaluation, []));
  expect(report.statistics).toMatchObject({ scored: 100_000, pass_rate: { value: 0.25 }, usage: { tokens: 300_000 } });
  expect(report.tasks[9]?.stages).toMatchObject([{ name: "s", passed: 10_000 }]);
  const lines = (await textOf(evaluation.id, "csv")).trimEnd().split("\r\n");
  expect([lines.length, lines.at(-1)?.split(",")[0]]).toEqual([100_001, `${evaluation.id}.99999`]);
});

describe("the board", () => {
  const boardOf = async (query: string) => Board.parse(await (await ours.request(`/results/protocol${query}`)).json());

  test("says so when it is empty", async () => {
    expect(await boardOf("")).toEqual({
      suite: "horizon-v1.0.0",
      message: "no recorded runs",
      items: [],
      next_cursor: null,
    });
  });

  test("counts a run, its resumes and its regrades once, and knows no cost that was not reported", async () => {
    const { client } = ours;
    const push = async (changes = {}) =>
      pushTasks(client, await loadTasks([writeTask({ "instruction.md": "Board.", ...changes }, "own")]));
    await push();
    await client.createSuite({ name: "own", tasks: ["own"] });
    const start = () => client.createEvaluation({ suite: "own", agent: nop, repeats: 2 });
    const counted = async () => (await client.board("own")).map(({ evaluation_id }) => evaluation_id);
    const work = (...rewards: number[]) =>
      rewards.map((reward) => ({ reward, artifacts: [{ name: "workspace.json" }] }));
    const whole = work(1, 0);

    const parent = await finish(await start(), [{ reward: 1 }, { reward: null }]);
    const first = await client.resume(parent, {});
    expect(await counted()).toEqual([parent]);
    await finish(first, whole);
    expect(await counted()).toEqual([first.id]);

    await push({ "tests/test.sh": "true\n" });
    const away = await finish(await client.regrade(first.id, {}), work(1, 1));
    const partial = await finish(await start(), [{ reward: 1, cost_usd: 2 }]);
    expect(rankRuns(await client.board("own"))).toMatchObject([
      { evaluation_id: partial, other_graders: [] },
      { evaluation_id: away, line_id: parent, other_graders: [{ task: "own" }], statistics: { passed: 2 } },
    ]);
    await push();
    const back = await finish(await client.regrade(away, {}), whole);
    const runs = rankRuns(await client.board("own"));
    expect(runs.map((run) => [run.evaluation_id, run.statistics.usage.cost_usd])).toEqual([
      [back, null],
      [partial, 2],
    ]);

    const { next_cursor } = await boardOf("?suite=own&limit=1");
    await db.prepare("delete from trials where evaluation_id = ?").bind(partial).run();
    expect(await boardOf(`?suite=own&cursor=${next_cursor}`)).toMatchObject({ items: [runs[1]], next_cursor: null });
  });
});
