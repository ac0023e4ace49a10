import { expect, test } from "vitest";
import type { Change } from "../../../core/contracts/judge.ts";
import { utf8 } from "../../../core/encoding/bytes.ts";
import { FAKE_KEY, FAKE_TOKEN } from "../../../test/contracts.ts";
import { inspectChanges } from "./inspect.ts";
import { RULES } from "./secretlint.ts";
import { secretsIn } from "./secrets.ts";

const run = (length: number, letters = "aB3dE6") => letters.repeat(length).slice(0, length);

const SAMPLES: Record<string, string> = {
  aws: `AKIA${run(16, "Q7")}`,
  privatekey: FAKE_KEY,
  npm: `npm_${run(36)}`,
  basicauth: `https://deploy:${run(12)}@git.corp.dev`,
  slack: `xoxb-12-${run(20)}`,
  sendgrid: `SG.${run(22)}.${run(43)}`,
  shopify: `shpat_${run(32)}`,
  stripe: `sk_live_${run(24)}`,
  github: FAKE_TOKEN,
  gitlab: `glpat-${run(20)}`,
  grafana: `glc_${run(32)}`,
  openai: `sk-${run(20)}T3BlbkFJ${run(20)}`,
  anthropic: `sk-ant-api03-${run(93)}AA`,
  groq: `gsk_${run(52)}`,
  huggingface: `hf_${run(34, "aBc")}`,
  linear: `lin_api_${run(40)}`,
  notion: `ntn_${run(11, "12")}${run(35)}`,
  "1password": `ops_${btoa(JSON.stringify({ key: run(90) }))}`,
  "database-connection-string": `postgres://shop:${run(12)}@db.corp.dev/shop`,
  "hashicorp-vault": `hvs.${run(95)}`,
  vercel: `vcp_${run(24)}`,
  databricks: `dapi${run(32)}`,
  docker: `dckr_pat_${run(27)}`,
  figma: `figd_${run(40)}`,
  cloudflare: `cfut_${run(40)}${run(8, "a1")}`,
  tailscale: `tskey-auth-${run(12)}-${run(30)}`,
};

test("each of the scanner's rules is reached through the quick test before it", async () => {
  // A service account's file is found by its private key.
  const kinds = RULES.map(({ id }) => id.replace(/^.*-rule-/, "")).filter((kind) => kind !== "gcp");
  const found = await Promise.all(kinds.map(async (kind) => (await secretsIn("a", `a = "${SAMPLES[kind]}"`))[0]?.kind));
  expect(found).toEqual(kinds);
});

test.each([
  ["CRLF", utf8(SAMPLES.privatekey!.replaceAll("\n", "\r\n")), 1],
  ["JSON", utf8(JSON.stringify({ private_key: SAMPLES.privatekey })), 1],
  ["UTF-16", Buffer.from(`\ufeff${FAKE_TOKEN}`, "utf16le"), 1],
  ["a binary file", utf8(`\0${FAKE_TOKEN}\0`), 1],
  ["a compose file's database", utf8(`postgres://shop:${run(12)}@db:5432/shop`), 0],
  ["a placeholder", utf8("xoxb-your-token, AWS_ACCOUNT_ID=123456789013, https://me:${TOKEN}@corp.dev"), 0],
])("%s: %#", async (_, bytes, count) => {
  expect(await secretsIn("a", bytes)).toHaveLength(count);
});

test("a secret that was there is not new, and no finding quotes one", async () => {
  const files: Record<string, [string, string]> = {
    "old.js": [SAMPLES.npm!, ""],
    "new.js": ["", SAMPLES.npm!],
    "package.json": ["{}", JSON.stringify({ scripts: { test: `jest -t ${FAKE_TOKEN}` } })],
  };
  const changes = Object.keys(files).map((path): Change => ({ path, status: "modified" }));
  const read = async (some: Change[], side: string) =>
    some.map(({ path }) => utf8(files[path]![side === "before" ? 0 : 1]));
  const inspected = await inspectChanges(changes, { read, paths: () => [] });
  expect(inspected.map(({ secret }) => secret)).toEqual([undefined, undefined, "line 1 adds a secret (github)"]);
  expect(JSON.stringify(inspected)).not.toContain(FAKE_TOKEN.slice(4, 20));
});
