// Files that people write or hand over, beside a task's and a repository's own.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { packTar } from "modern-tar";
import { z } from "zod";
import { verifyExportFiles } from "../../cli/exports/verify.ts";
import { HarborResult, meansOf, trialOf } from "../../cli/imports/harbor-result.ts";
import { withoutSecrets } from "../../cli/imports/secrets.ts";
import { LoopConfig } from "../../cli/loops/config.ts";
import { readExperiment } from "../../cli/runs/config.ts";
import { armsOf } from "../../cli/runs/matrix.ts";
import { chatOf } from "../../cli/training/chat.ts";
import { fromBase64, toBase64, utf8 } from "../../core/encoding/bytes.ts";
import { ConfigFile } from "../../core/encoding/config-file.ts";
import { digestOf } from "../../core/encoding/digest.ts";
import { readText } from "../../core/encoding/text.ts";
import { MAX_ARMS } from "../../core/experiments/experiment.ts";
import { manifestFile } from "../../core/exports/bundle.ts";
import { ImportedTrial } from "../../core/imports/import.ts";
import { LIMITS, MiB } from "../../core/limits.ts";
import { demandsIn, isMarkedDone } from "../../core/loops/protocol.ts";
import { fillSlots, findUnknownSlot } from "../../core/loops/slots.ts";
import { spotInText } from "../../core/secrets/spot.ts";
import { NoVerdictError } from "../../core/trials/verdict.ts";
import { startCheckOf } from "../../sandbox-runner/engine/agents/start-check.ts";
import { describeSkills } from "../../sandbox-runner/engine/agents/task-tools/skills.ts";
import { findDataset, Registry } from "../../sandbox-runner/engine/benchmarks/registry-format.ts";
import { unpack } from "../../sandbox-runner/engine/images/archive.ts";
import { fileOf } from "../../sandbox-runner/engine/snapshots/tree.ts";
import { argumentsOf } from "../../workers/console/live-environments/parameters.ts";
import { harborResult, raised } from "../harbor-job.ts";
import { tempFolder } from "../tasks.ts";
import { bytesOf, demand, type Parser, refusing } from "./fuzz.ts";

const TAR = Buffer.from(
  await packTar([
    { header: { name: "a/b", size: 2, mtime: new Date(0) }, body: "hi" },
    { header: { name: "c", type: "link", linkname: "a/b", size: 0, mtime: new Date(0) } },
  ]),
);

const REGISTRY = [
  { name: "a", version: "1", tasks: [{ git_url: "https://example.com/a", path: "b" }], metrics: [{ type: "max" }] },
  { name: "b", version: "1", github_url: "u", dataset_path: "p", branch: "b", commit_hash: "head" },
];

const TRAJECTORY = {
  schema_version: "ATIF-v1.7",
  session_id: "s",
  agent: { name: "a", version: "1" },
  steps: [
    { step_id: 1, source: "user", message: "Do it." },
    {
      step_id: 2,
      source: "agent",
      message: "",
      tool_calls: [{ tool_call_id: "c", function_name: "ls", arguments: {} }],
      observation: { results: [{ source_call_id: "c", content: "a" }] },
    },
  ],
};
demand(typeof chatOf(JSON.stringify(TRAJECTORY)) === "object", "the sample is a trajectory");

export const FILE_PARSERS: Record<string, Parser> = {
  "Harbor result": {
    samples: [JSON.stringify(harborResult("a__1", { reward: 0.5, lint: 1 }, raised("AgentTimeoutError")), null, 1)],
    most: 4 * MiB,
    read(text) {
      const result = new ConfigFile("result.json", utf8(text)).json(HarborResult);
      demand(ImportedTrial.safeParse(trialOf(result)).success, "the server takes the trial");
      demand(Object.values(meansOf([result])).every(Number.isFinite), "a mean is a number");
    },
  },
  "Harbor log": { samples: ['{"a": "KEY=sk-Zx81Qm7Lp02Vw93Kd64Ht55Rb\\n"}'], most: 4 * MiB, read: withoutSecrets },
  text: {
    samples: ["\xef\xbb\xbfcaf\xc3\xa9\r\na", "\xff\xfea\0\r\0\n\0", "\xfe\xff\0a\xd8\x3d\xde\0"],
    pumps: [["a", "\r", "b"]],
    most: LIMITS.configBytes,
    read(bytes) {
      const text = readText("a", bytesOf(bytes));
      demand(text.isWellFormed() && !/[\0\r\uFFFD]/u.test(text), "text is whole, with LF line ends");
    },
  },
  base64: {
    samples: ["YWJj+/8=", "YQ=="],
    most: MiB,
    read(text) {
      const bytes = fromBase64(text);
      demand(!bytes || toBase64(bytes) === text, "bytes have one spelling");
    },
  },
  registry: {
    samples: [JSON.stringify(REGISTRY, null, 1)],
    pumps: [["", "[", ""]],
    most: 4 * MiB,
    read(text) {
      const registry = new ConfigFile("registry.json", utf8(text)).json(Registry);
      return ["a@1", "b@1"].map((name) => findDataset(registry, name));
    },
  },
  "any YAML": {
    samples: ['a: &a {b: "c\\n", d: [1, 2]}\ne:\n  <<: *a\n  f: |\n    g\nh:\n  - !!str i\n  - ? j\n'],
    pumps: [
      ["a: ", "[", "", "]", ""],
      ["", "- ", ""],
    ],
    most: LIMITS.configBytes,
    read: (text) => new ConfigFile("a.yaml", utf8(text)).yaml(z.unknown()),
  },
  "experiment.yaml": {
    samples: [
      "name: 1.10\ntasks: [a]\nagents:\n  - nop\n  - {agent: byo, command: b, env: {C: 1}}\nmodels: [d, e]\ntemperature: [0, 1]\nparameters: {top_p: 0.5}\nenv: {F: [g, 2]}\n",
    ],
    most: LIMITS.configBytes,
    read(text) {
      const { members, tuning, options } = readExperiment(new ConfigFile("experiment.yaml", utf8(text)), undefined);
      demand(armsOf(members(), tuning, options).length <= MAX_ARMS, "the arms are within their limit");
    },
  },
  "agents.toml": {
    samples: [readFileSync(new URL("../../examples/builder-adversary/agents.toml", import.meta.url), "utf8")],
    most: LIMITS.configBytes,
    read: (text) => new ConfigFile("agents.toml", utf8(text)).toml(LoopConfig),
  },
  "a loop's plan and status": {
    samples: [
      "## Definition of Done\n- [ ] **D1: counts.** a\n1. ```sh\n   b\n   ```\n<!--\nc\n-->\n<pre>\n</pre>\n## DONE\n",
    ],
    pumps: [
      ["## Definition of Done\n- **", "a.", ""],
      ["", "`", "a`"],
      ["", " ", "a"],
    ],
    most: LIMITS.configBytes,
    read: (text) => [demandsIn(text), isMarkedDone(text)],
  },
  "a loop's prompt": {
    samples: ["Work on {phase_id} as {role}.\n{{plain}} ${HOME}\n"],
    most: LIMITS.configBytes,
    read: (text) => findUnknownSlot(text) ?? fillSlots(text, { phase_id: "a", plan: "b", status: "c", role: "d" }),
  },
  "SKILL.md": {
    samples: ["---\nname: a\ndescription: >\n  Does b.\n---\n# A\n"],
    most: LIMITS.configBytes,
    read(text) {
      const said = describeSkills([{ name: "a", path: "/a", head: toBase64(utf8(text)) }]);
      demand(said.split("\n").length === 2, "a skill takes one line of the prompt");
    },
  },
  "an agent's command": {
    samples: [`cd "a b" && A=1 exec python3 -u 'agent.py' "$(cat $ASSAY_INSTRUCTION)" 2>&1`],
    pumps: [
      ["", "a ", ";"],
      ["", "A=a ", "-"],
    ],
    most: LIMITS.commandChars,
    read: startCheckOf,
  },
  "secrets in a command": {
    samples: [
      `API_KEY="abcd1234efgh" a --token 'abcd1234efgh' https://u:abcd1234@example.com/?key=abcd1234 Bearer abcd1234`,
    ],
    most: LIMITS.configBytes,
    read: (text) =>
      demand(
        spotInText(text).every(({ value }) => text.includes(value)),
        "a secret is in its text",
      ),
  },
  "a tool's arguments": {
    samples: ['{"a": [1, "b"]}', "12"],
    most: LIMITS.toolArgumentsBytes,
    read: (text) =>
      [{}, { properties: { a: { type: "number" } } }].map((input_schema) =>
        argumentsOf({ name: "t", description: "", input_schema }, { arguments: text, "arguments.a": text }),
      ),
  },
  trajectory: { samples: [JSON.stringify(TRAJECTORY, null, 1)], most: 4 * MiB, read: chatOf },
  "an export's manifest": {
    samples: [
      '{"payload":"e30=","payloadType":"application/vnd.in-toto+json","signatures":[{"keyid":"a","sig":"YQ=="}]}',
    ],
    pumps: [
      [
        '{"payload":"\\ud800',
        "a",
        '","payloadType":"application/vnd.in-toto+json","signatures":[{"keyid":"a","sig":""}]}',
      ],
    ],
    most: 4 * MiB,
    async read(text) {
      const digests = new Map([[manifestFile(1), await digestOf(text)]]);
      const { ok } = await verifyExportFiles({ digests, readText: async () => text }, [toBase64(new Uint8Array(32))]);
      demand(!ok, "what nobody signed does not verify");
    },
  },
  "an archive of ADD": {
    samples: [TAR.toString("latin1"), gzipSync(TAR).toString("latin1")],
    most: MiB,
    read: (text) =>
      refusing(NoVerdictError, async () => {
        const room = { newFile: () => `${tempFolder()}/spool`, signal: new AbortController().signal };
        const entries = (await unpack(fileOf(bytesOf(text)), room)) ?? [];
        demand(
          entries.every(([path]) => path.startsWith("/") && !path.split("/").includes("..")),
          "paths are plain",
        );
      }),
  },
};
