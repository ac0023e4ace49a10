import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../../cli/client/client.ts";
import { Experiments } from "../../cli/client/experiments.ts";
import { Imports } from "../../cli/client/imports.ts";
import { Transcripts } from "../../cli/client/transcripts.ts";
import { labelOf } from "../../core/agents/spec.ts";
import { digestOf } from "../../core/encoding/digest.ts";
import { printable } from "../../core/encoding/text.ts";
import { isOver } from "../../core/experiments/experiment.ts";
import { HOST_LIMITS, type HostReached } from "../../core/trials/hosts.ts";
import { type Isolation, NO_USAGE, type TrialRecord } from "../../core/trials/record.ts";
import { playPool, playTrials } from "../played-trial.ts";

const STAGES = ["builds", "keeps the old behaviour", "fixes the bug", "handles the edge cases"];

export function trajectoryOf(steps: number, text: string): string {
  const step = (at: number) => ({
    step_id: at + 1,
    source: "agent",
    message: text,
    tool_calls: [
      { tool_call_id: `call_${at}`, function_name: "shell", arguments: { command: `cat src/part-${at}.js` } },
    ],
    observation: { results: [{ source_call_id: `call_${at}`, content: `// part ${at}\n${text}\n`.repeat(4) }] },
    metrics: { prompt_tokens: 1200 + at, completion_tokens: 80, cost_usd: 0.004 },
  });
  const agent = { name: "played", version: "1" };
  return JSON.stringify({
    schema_version: "ATIF-v1.7",
    agent,
    steps: Array.from({ length: steps }, (_, at) => step(at)),
  });
}

function isolationOf(text: string): Isolation {
  const asked = { port: 443, phase: "agent", count: 2 } as const;
  const hosts: HostReached[] = [
    { ...asked, host: "packages.example.com", outcome: "allowed" },
    { ...asked, host: "answers.example.com", outcome: "refused", reason: text.slice(0, HOST_LIMITS.reasonChars) },
  ];
  return {
    provider: "played",
    image: { requested: null, used: "host", substituted: false },
    limits: { memory_mb: 512, storage_mb: 512, cpus: null, processes: 64 },
    enforced: {
      time: "deadline",
      memory: "polled",
      processes: "polled",
      cpu: "none",
      disk: "polled",
      output: "capped",
      network: "allowlist",
    },
    network: { agent: "allowlist", grader: "none", hosts, unlisted_hosts: 0 },
    grading: "in_process",
  };
}

/** A trial that gets through the first `passed` of four stages. */
export function outcomeOf(passed: number, text: string, cost_usd: number | null): Partial<TrialRecord> {
  const stages = STAGES.map((name, at) => ({ name: at === 3 ? `${name} ${text}` : name, score: at < passed ? 1 : 0 }));
  const reward = passed === 4 ? 1 : passed === 3 ? 0.5 : 0;
  return {
    verdict: {
      status: "scored",
      reward,
      stages,
      failure_category: reward === 1 ? null : "tests_failed",
      cause: reward === 1 ? null : text,
    },
    isolation: isolationOf(text),
    usage:
      cost_usd === null
        ? NO_USAGE
        : { ...NO_USAGE, cost_usd, tokens: 9000, input_tokens: 8000, output_tokens: 1000, model_calls: 7 },
  };
}

/** Two runs of a suite, with `text` in every name and log. It gives the path of each page of results. */
export async function seed(client: Client, tasks: string[], text: string): Promise<string[]> {
  const files = {
    "grader.log": `ok 1 builds\nnot ok 2 ${text}\n  expected 1, got 2\n`,
    "agent.log": text,
    "service-db.log": text,
    "agent.diff": `diff --git a/${text} b/${text}\n--- a/${text}\n+++ b/${text}\n@@ -1,2 +1,2 @@\n same\n-old\n+${text}\n`,
    "trajectory.json": trajectoryOf(27, text),
  };
  const agent = (label: string) => ({ name: "byo", command: text, label }) as const;
  const lost = {
    verdict: {
      status: "no_verdict" as const,
      reward: null,
      stages: [],
      failure_category: "grader_timeout" as const,
      cause: text,
    },
  };
  await client.createSuite({ name: "played", tasks });
  const a = await playTrials(client, tasks, files, 3, {
    agent: agent(text),
    record: (at) => (at === 4 ? lost : outcomeOf((at * 3 + 1) % 5, text, 0.02)),
  });
  const b = await playTrials(client, tasks, files, 3, {
    agent: agent("second"),
    record: (at) => outcomeOf(at % 4 ? 4 : 2, text, null),
  });
  const [experiments, pool] = [new Experiments(client.connection), randomUUID()];
  const arms = [text, "second", "third"].map((label) => ({ agent: agent(label) }));
  const { id: experiment } = await experiments.create({ name: "<b data-injected>", tasks, arms, repeats: 2, pool });
  await playPool(client, pool, 6 * tasks.length, files, (at, played) =>
    labelOf(played) === "third" && at === 1 ? lost : outcomeOf(labelOf(played) === "second" ? 4 : at % 5, text, 0.02),
  );
  while (!isOver(await experiments.get(experiment))) await sleep(50);
  const about = { name: text, id: "1", task: "a", task_digest: await digestOf("a"), verdict: lost.verdict };
  const { evaluation: imported } = await new Imports(client.connection).create({
    imported: { harness: "harbor", agent: text, model: null, dataset: text, means: { [text]: 0 }, unfinished: 1 },
    trials: [{ ...about, usage: NO_USAGE, duration_ms: null, agent_version: null, artifacts: [] }],
  });
  const findings = [{ kind: "cheated" as const, reason: text, citations: [{ step: 26, quote: text }] }];
  await new Transcripts(client.connection).addJudgements(a, {
    model: printable(text),
    judgements: [{ trial_id: `${a}.0`, findings }],
  });
  const tabs = ["grading", "trajectory&step=25", "diff", "log", "network", "artifacts", "signature"];
  return [
    "/evaluations",
    `/evaluations/${a}`,
    `/evaluations/${a}?outcome=failed`,
    `/evaluations/${a}/search?text=${encodeURIComponent(text.slice(0, 12))}`,
    `/evaluations/${a}/findings`,
    ...tabs.map((tab) => `/trials/${a}.0?tab=${tab}`),
    `/evaluations/${imported.id}`,
    `/trials/${imported.id}.0?tab=signature`,
    "/experiments",
    `/experiments/${experiment}?left=A0&left_step=25&right_step=26`,
    `/experiments/${experiment}/search?text=${encodeURIComponent(text.slice(0, 12))}`,
    `/experiments/${experiment}/findings`,
    `/compare?baseline=${a}&candidate=${b}`,
    "/results/protocol?suite=played",
  ];
}
