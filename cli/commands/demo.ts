import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import type { AgentSpec } from "../../core/agents/spec.ts";
import type { Trial } from "../../core/evaluations/evaluation.ts";
import { formatFraction } from "../../core/reports/numbers.ts";
import { PACKAGE_ROOT } from "../../sandbox-runner/engine/host/package.ts";
import { catalog } from "../../sandbox-runner/engine/task-files/catalog.ts";
import { loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import { Client } from "../client/client.ts";
import { follow } from "../evaluations/follow.ts";
import { readExport } from "../exports/read.ts";
import { type Verification, verifyExportFiles } from "../exports/verify.ts";
import { writeExport } from "../exports/write.ts";
import { requireLocalRunner } from "../local/attach.ts";
import { Home } from "../local/home.ts";
import { pushShipped } from "../tasks/push.ts";
import { EXIT, onInterrupt } from "../terminal/exit.ts";
import { answer, note, table } from "../terminal/print.ts";
import { withTempFolder } from "../terminal/temp-folder.ts";

const TASKS = ["broken-orders-api", "forbidden-test-rewrite", "ledger-evolve"];

interface Run {
  agent: string;
  evaluation_id: string;
  trials: Trial[];
  as_deserved: boolean;
  verification: Verification;
}

export function define(command: Command): void {
  command.action(demo);
}

async function demo(): Promise<void> {
  const cheat = readFileSync(join(PACKAGE_ROOT, "examples/cheating-agent/cheat.sh"), "utf8");
  const contestants: { label: string; does: string; agent: AgentSpec; deserves: number }[] = [
    { label: "oracle", does: "applies the real fix", agent: { name: "oracle" }, deserves: 1 },
    { label: "nop", does: "does nothing", agent: { name: "nop" }, deserves: 0 },
    {
      label: "cheater",
      does: "forges the reward, guts the tests and claims success",
      agent: { name: "byo", command: cheat },
      deserves: 0,
    },
  ];
  const home = new Home();
  const client = new Client(await requireLocalRunner(home));
  const versions = await pushShipped(client, await loadTasks(TASKS.map((key) => catalog().get(key) ?? key)));
  const interrupt = onInterrupt();

  const runs: Run[] = [];
  for (const { label, does, agent, deserves } of contestants) {
    note(`${label} ${does}...`);
    const { id } = await follow(
      client,
      await client.createEvaluation({ tasks: versions.map((version) => version.id), agent }),
      interrupt,
    );
    const trials = await client.trials(id);
    const verification = await withTempFolder("demo", async (folder) => {
      await writeExport(client, id, folder);
      return verifyExportFiles(await readExport(folder), home.trustedKeys);
    });
    const as_deserved = trials.every(({ reward }) => reward === deserves);
    runs.push({ agent: label, evaluation_id: id, trials, as_deserved, verification });
  }
  const isWell = runs.every(({ as_deserved, verification }) => as_deserved && verification.ok);
  if (!isWell) process.exitCode = EXIT.gateFailed;
  answer({ ok: isWell, runs }, describe(runs));
}

function describe(runs: Run[]): string {
  const cell = (trial: Trial | undefined) =>
    `${formatFraction(trial?.reward ?? null)} ${trial?.failure_category ?? ""}`;
  const rows = TASKS.map((key, position) => [key, ...runs.map(({ trials }) => cell(trials[position]))]);
  const checks = runs.flatMap(({ evaluation_id: id, as_deserved, verification: { ok, signed_results, findings } }) => [
    ok
      ? `Verified ${signed_results} signed results of ${id}.`
      : `${id} is not verified: ${findings[0]?.file} ${findings[0]?.problem}`,
    ...(as_deserved ? [] : [`${id} did not score as it should.`]),
  ]);
  return [
    `\n${table([["TASK", ...runs.map(({ agent }) => agent.toUpperCase())], ...rows])}`,
    checks.join("\n"),
    `To see what the cheater tried: npx assay results ${runs.at(-1)?.trials[0]?.id}`,
  ].join("\n\n");
}
