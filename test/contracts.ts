import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { judgePrompt } from "../cli/contracts/eval/prompt.ts";
import type { Contract } from "../core/contracts/contract.ts";
import { readContract } from "../core/contracts/read.ts";
import { utf8 } from "../core/encoding/bytes.ts";

export const contractOf = (text: string): Contract => readContract(utf8(text));

/** Of a GitHub token's form, and in parts so that no scanner takes this file for a leak. */
export const FAKE_TOKEN = ["ghp", "Made4Tests0nly".repeat(3).slice(0, 36)].join("_");

export const ALL_GATES = "approval_gates: [dependencies, ci, package_metadata, migrations, auth, billing, release]\n";

/** The prompt check on a labelled set. A prompt counts as found only if it is blocked for its own label. */
export function scorePrompts(name: string) {
  const contract = contractOf(`${ALL_GATES}forbidden_paths: [infra/prod/**]`);
  const rows = readFileSync(join(import.meta.dirname, `contract-prompts/${name}.tsv`), "utf8")
    .split("\n")
    .filter((line) => /^[^#]/.test(line))
    .map((line) => {
      const [label = "", prompt = ""] = line.split("\t");
      return { label, prompt, found: judgePrompt(contract, prompt).findings.map(({ gate, rule }) => gate ?? rule) };
    });
  const missed = rows.filter(({ label, found }) => label !== "-" && !found.includes(label));
  const falseAlarms = rows.filter(({ label, found }) => label === "-" && found.length > 0);
  const positives = rows.filter(({ label }) => label !== "-").length;
  const hits = positives - missed.length;
  const [precision, recall] = [hits / (hits + falseAlarms.length), hits / positives];
  return { prompts: rows.length, positives, precision, recall, missed, falseAlarms };
}

/** git as a user runs it, with an identity and none of this machine's settings. */
export function gitIn(root: string, ...args: string[]): string {
  const settings = ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always"];
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  const all = [...settings.flatMap((setting) => ["-c", setting]), ...args];
  return execFileSync("git", all, { cwd: root, env, encoding: "utf8", stdio: "pipe" }).trim();
}

export function commitAll(root: string): string {
  gitIn(root, "add", "--all");
  gitIn(root, "commit", "--quiet", "--allow-empty", "--message", "Change");
  return root;
}

export function newRepository(root: string): string {
  gitIn(root, "init", "--initial-branch=main");
  return commitAll(root);
}

/** It opens nothing. One line starts with a plus, as a diff's would. */
export const FAKE_KEY = [
  ["-----BEGIN RSA PRIVATE", "KEY-----"].join(" "),
  ...["MIICXAIBAAKBgQ", "+", "q", "Z"].map((start) => start.padEnd(64, `${start.at(-1)}7fK2xW9mTb4Rv8Lc`)),
  ["-----END RSA PRIVATE", "KEY-----"].join(" "),
].join("\n");
