// What worked keeps working, and what was stored still opens. record.ts writes what these compare with.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { Sessions } from "../../cli/client/sessions.ts";
import { verifyExport } from "../../cli/sdk/index.ts";
import { DAY_MS } from "../../core/accounts/limits.ts";
import { ReportOutcomes } from "../../core/jobs/protocol.ts";
import { leaseByHand, reportOf } from "../by-hand.ts";
import { TestHome } from "../cli.ts";
import { tempFolder, writeTask } from "../tasks.ts";
import { broken, factsOfApi, factsOfCommand } from "./facts.ts";
import { currentInterfaces, recordedInterfaces } from "./interfaces.ts";
import { API_KEY, FIRST_RUN, IDEMPOTENCY_KEY, STATES, startSampleServer } from "./sample-server.ts";

const states = [];
for (const name of readdirSync(STATES)) {
  const folder = tempFolder();
  execFileSync("tar", ["--no-same-owner", "-xzf", join(STATES, name), "-C", folder]);
  const server = await startSampleServer(folder);
  afterAll(server.stop);
  const read = (file: string) => readFileSync(join(folder, file), "utf8");
  const answers = new Map<string, any>(
    read("answers.jsonl")
      .split("\n")
      .map((line) => JSON.parse(line)),
  );
  const keys: string[] = JSON.parse(read("signing-keys.json")).keys.map(({ public_key }) => public_key);
  states.push({ name, folder, answers, keys, ...server });
}
const document = await states[0]!.ask("/openapi.json");
const [recorded, current] = [recordedInterfaces(), await currentInterfaces(document)];

test.each(["api", "commands", "exports"] as const)("nothing recorded of the %s is gone or newly required", (name) => {
  expect(recorded[name].offered.size).toBeGreaterThan(30);
  expect(broken(recorded[name], current[name])).toEqual([]);
});

test("a removal from the API or a new demand is caught, and an addition is not", () => {
  const after = (change: (copy: any) => unknown) => {
    const copy = structuredClone(document);
    change(copy);
    return broken(current.api, factsOfApi(copy)).join("\n");
  };
  const listing = (copy: any) => copy.paths["/evaluations"].get;
  const status = (copy: any) => listing(copy).parameters.find(({ name }) => name === "status");
  const body = (copy: any) => {
    const { schema } = copy.paths["/suites"].post.requestBody.content["application/json"];
    return schema.$ref ? copy.components.schemas[schema.$ref.split("/").at(-1)] : schema;
  };
  expect(after((copy) => delete copy.paths["/status"])).toContain("gone: GET /status");
  expect(after((copy) => (listing(copy).parameters = []))).toContain("gone: GET /evaluations query limit");
  expect(after((copy) => status(copy).schema.enum.shift())).toContain('status may be "queued"');
  expect(after((copy) => delete copy.components.schemas.Summary.properties.scored)).toContain("summary.scored");
  expect(after((copy) => (status(copy).required = true))).toBe("now required: GET /evaluations query status");
  expect(after((copy) => body(copy).required.push("colour"))).toMatch(/^now required: POST \/suites body .*colour$/);
  const additions = (copy: any) => {
    copy.paths["/more"] = copy.paths["/suites"];
    status(copy).schema.enum.push("paused");
    body(copy).properties.extra = { type: "object", properties: { a: { type: "string" } }, required: ["a"] };
  };
  expect(after(additions)).toBe("");
});

test("so is a removal from a command", () => {
  const run = () => new Command("run").option("-k <n>");
  const after = (command: Command) => broken(factsOfCommand(run()), factsOfCommand(command));
  expect(after(new Command("run").option("-k"))).toEqual(["gone: run -k VALUE"]);
  expect(after(run().requiredOption("--new <x>").argument("<a>"))).toHaveLength(2);
  expect(after(run().option("--new <x>").argument("[a]"))).toEqual([]);
});

describe.each(states)("the state in $name", ({ folder, answers, keys, ask, client, url, db, fireCron }) => {
  const evaluations: { id: string; status: string; pool: string }[] = answers.get("/evaluations").items;

  test("gives every answer that it gave", async () => {
    for (const [path, answer] of answers) expect(await ask(path), path).toMatchObject(answer);
  });

  test("gives the same of its evaluations once they are archived", async () => {
    await fireCron(Date.now() + 2 * DAY_MS);
    const [left, pages] = await db.batch(
      ["trials", "archived_pages"].map((table) => ({ sql: `select 1 from ${table}` })),
    );
    expect([left!.results.length, pages!.results.length > 0]).toEqual([0, true]);
    for (const { id } of evaluations)
      for (const [path, answer] of answers) if (path.includes(id)) expect(await ask(path), path).toMatchObject(answer);
  });

  test("has an export that verifies, and makes another", async () => {
    const old = await verifyExport(join(folder, "export"), keys);
    expect(old).toMatchObject({ ok: true, signed_results: 1 });
    await client.export(old.evaluation_id!, join(folder, "again"));
    expect(await verifyExport(join(folder, "again"), keys)).toMatchObject({ ok: true, signed_results: 1 });
  });

  test("has work that a runner of today regrades, and a session that it carries on", async () => {
    const home = new TestHome();
    const runner = home.start(["runner"], { env: { ASSAY_URL: url, ASSAY_API_KEY: API_KEY } });
    onTestFinished(async () => {
      runner.child.kill("SIGTERM");
      await runner.done;
      await home.remove();
    });
    const grader = "[ $(cat greeting.txt) = hello ] && echo 0.5 > /logs/verifier/reward.txt\n";
    const { id: corrected } = await client.uploadTask(writeTask({ "tests/test.sh": grader }));
    const { id } = await client.wait((await client.regrade(evaluations.at(-1)!.id, { tasks: [corrected] })).id);
    expect(await client.trials(id)).toMatchObject([{ reward: 0.5, regrade_failure: null }]);
    await client.export(id, join(folder, "regraded"));
    expect(await verifyExport(join(folder, "regraded"), keys)).toMatchObject({ ok: true });

    const sessions = new Sessions(client.connection);
    const session = [...answers.keys()].flatMap((path) => /^\/sessions\/([^/]+)\/patch$/.exec(path)?.[1] ?? [])[0]!;
    const turn = await sessions.finished(session, (await sessions.prompt(session, "Take another note.")).id);
    expect(turn).toMatchObject({ status: "completed", failure: null });
  });

  test("remembers an idempotency key, and finishes the work that was waiting", async () => {
    expect((await client.createEvaluation(FIRST_RUN, IDEMPOTENCY_KEY)).id).toBe(evaluations.at(-1)!.id);
    const waiting = evaluations.find(({ status }) => status === "queued")!;
    const [lease] = await leaseByHand(client.connection, waiting.pool);
    const call = { json: { reports: [await reportOf(lease!, 1)] }, token: lease!.token };
    await client.connection.json(ReportOutcomes, "/runner/results", call);
    expect(await client.wait(waiting.id)).toMatchObject({ status: "completed", summary: { scored: 1 } });
  });
});
