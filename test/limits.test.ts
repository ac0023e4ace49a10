import { truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { IMPORT_LIMITS } from "../core/imports/import.ts";
import { GiB, LIMITS } from "../core/limits.ts";
import { operatorToken } from "../core/signing/operator.ts";
import { startApi } from "./api.ts";
import { ROOT, TestHome } from "./cli.ts";
import { TASK_PARSERS } from "./fuzz/task-parsers.ts";
import { operationsOf } from "./openapi.ts";
import { writeRepository } from "./sessions.ts";
import { tempFolder, writeTask } from "./tasks.ts";

const filling = (piece: string) => piece.repeat((LIMITS.configBytes - 100) / piece.length);

// Each once took more than a Worker's memory.
test.for([
  ["task.yaml", `tags: [${filling("a,")}]`, "YAML tokens, the limit"],
  ["task.yaml", filling("["), "YAML tokens, the limit"],
  ["task.yaml", `a: ${"[".repeat(200)}${"]".repeat(200)}`, "deep, the limit"],
  ["task.yaml", "instruction: a\nb: &b [*b]", "deep, the limit"],
  ["task.yaml", `a: ${"{ ".repeat(60)}a${" }".repeat(60)}`, "used as keys"],
  ["task.toml", `artifacts = [${filling("1,")}]`, "values, the limit"],
  ["Dockerfile", `FROM a\n${filling("A\n")}`, "instructions, the limit"],
  ["Dockerfile", `FROM a\nENV${Array.from({ length: 1001 }, (_, n) => ` A${n}=1`).join("")}`, "variables, the limit"],
  [".dockerignore", filling("a\n"), "rules, the limit"],
] as const)("%s within its size, but past another limit, is refused (%#)", async ([file, text, words]) => {
  await expect(TASK_PARSERS[file]!.read(text)).rejects.toThrow(words);
});

test("a file of 3 GiB is refused by a command that may use 1 GiB", async () => {
  const home = new TestHome();
  onTestFinished(() => home.remove());
  const huge = (folder: string, name: string) => {
    truncateSync(join(folder, name), 3 * GiB);
    return folder;
  };
  const repository = () => writeRepository({ "agent.contract.yaml": "version: 1\n", "AGENTS.md": "" });
  const file = join(huge(writeTask(), "instruction.md"), "instruction.md");
  const cases = [
    [["run", join(file, ".."), "--agent", "nop"], ROOT, "2 GiB"],
    [["assign", "--recipe", file], ROOT, "1 MiB"],
    [["verify", tempFolder(), "--key", file], ROOT, "1 MiB"],
    [["contract", "compile"], huge(repository(), "agent.contract.yaml"), "256 KiB"],
    [["contract", "compile"], huge(repository(), "AGENTS.md"), "1 MiB"],
  ] as const;
  for (const [args, cwd, limit] of cases) {
    const refused = await home.run([...args], { cwd, via: ["prlimit", `--data=${GiB}`] });
    expect(refused, args.join(" ")).toMatchObject({ code: 2, stderr: expect.stringContaining(limit) });
  }
});

test("every route that takes JSON refuses a body that is too long, too deep or has too many values", async () => {
  const ROOT_SECRET = "the root secret of this test";
  const { url, ours, stop } = await startApi({ ROOT_SECRET });
  onTestFinished(stop);
  const operations = operationsOf(await (await ours.request("/openapi.json")).json()).filter(
    ({ requestBody, security = [], path }) =>
      requestBody?.content["application/json"] &&
      !path.startsWith("/runner/") &&
      security.every(({ bearer }) => bearer),
  );
  expect(operations.length).toBeGreaterThan(20);
  const bodiesOver = (bytes: number, values: number) => [
    " ".repeat(bytes + 1),
    `${"[".repeat(5000)}${"]".repeat(5000)}`,
    `[${"0,".repeat(values)}0]`,
  ];
  const accepted: string[] = [];
  for (const { method, path } of operations) {
    const bodies =
      path === "/imports"
        ? bodiesOver(IMPORT_LIMITS.bodyBytes, IMPORT_LIMITS.bodyValues)
        : bodiesOver(LIMITS.jsonBodyBytes, 50_000);
    const asOperator = { authorization: `Bearer ${await operatorToken(ROOT_SECRET, url, Date.now())}` };
    const headers = path.startsWith("/operator/") ? asOperator : {};
    for (const body of bodies) {
      const response = await ours.request(path.replace(/\{\w+\}/g, "1"), { method, body, headers });
      const text = await response.text();
      if (response.status !== 413) accepted.push(`${method} ${path} ${body.length}: ${text.slice(0, 150)}`);
    }
  }
  expect(accepted).toEqual([]);
});
