import { test } from "vitest";
import { Home } from "../../../cli/local/home.ts";
import { saveGrants } from "../../../cli/runners/grants.ts";
import { openSession, writeRepository } from "../../../test/sessions.ts";
import { shared, sharedClient } from "../../../test/trials.ts";

async function sessionOn(contract: string) {
  const { connection } = await sharedClient();
  const source = writeRepository({ "agent.contract.yaml": contract, "yarn.lock": "1\n" });
  saveGrants(new Home(shared.path), { repositories: [source] });
  return openSession(connection, source);
}

test.concurrent("the agent and the check have the dependencies, and a turn stores its work without them", async ({
  expect,
}) => {
  const session = await sessionOn(
    "commands:\n  setup: mkdir node_modules && cp yarn.lock node_modules/has\n  test: cmp yarn.lock node_modules/has\n",
  );
  const install = "mkdir -p a/node_modules b/node_modules out; touch a/node_modules/{0..1000} b/node_modules/small";
  const first = await session.play({
    run: `cat node_modules/has; echo 2 > yarn.lock; ${install}; touch out/{0..1000} node_modules/x; echo 'out\nnode_modules' > .gitignore`,
  });
  expect(first).toMatchObject({ status: "completed", verdict: "pass", changed_files: 2 });
  const second = await session.play({ run: "cat node_modules/has; ls -d */node_modules/* node_modules/* out/1000" });
  expect((await session.outputs()).map(({ output }) => output.replace(/\[exit.*/, "").match(/\S+/g))).toMatchObject([
    ["1"],
    ["2", "b/node_modules/small", "node_modules/has", "out/1000"],
  ]);
  const told = [first, second].map(({ setup }) => setup!.preparations.map(({ of, status }) => `${of} ${status}`));
  expect(told[0]).toEqual([expect.stringMatching(/^base (prepared|cached)$/), "change prepared"]);
  expect(told[1]).toEqual(["base cached", "change cached", "change cached"]);
});

test.concurrent("a missing tool is a set-up error, and the work is kept", async ({ expect }) => {
  const session = await sessionOn("commands:\n  test: absent-tool test\n");
  expect(await session.play({ write: "a.txt", content: "a" })).toMatchObject({
    status: "failed",
    failure: { category: "tool_missing", cause: expect.stringContaining("absent-tool") },
    verdict: "no_verdict",
    work: { changes: [{ path: "a.txt" }] },
  });
});
