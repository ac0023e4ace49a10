import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Credentials } from "../cli/client/credentials.ts";
import { Loops } from "../cli/client/loops.ts";
import { Sessions } from "../cli/client/sessions.ts";
import { Home } from "../cli/local/home.ts";
import { saveGrants } from "../cli/runners/grants.ts";
import { pushTasks } from "../cli/tasks/push.ts";
import { digestOfEnvelope, findSigner, statementIn } from "../core/signing/envelope.ts";
import { AcceptanceStatement, ResultStatement, subjectsOf } from "../core/signing/statements.ts";
import { loadTasks } from "../sandbox-runner/engine/task-files/load.ts";
import { startGitServer } from "./git-server.ts";
import { bareRepository, phaseOf, scripted, smallLoop, startLoop } from "./loops.ts";
import { gitIn, writeRepository } from "./sessions.ts";
import { graderThatChecks, tempFolder, writeFiles, writeTask } from "./tasks.ts";
import { shared, sharedClient } from "./trials.ts";

const client = await sharedClient();
const { connection } = client;

/** A script with a part for each turn. */
const byTurn = (...turns: string[]) =>
  `case $ASSAY_TURN in\n${turns.map((turn, index) => `${index + 1}) ${turn} ;;`).join("\n")}\nesac`;

test("two agents cannot cheat their way past a gate, on real git", async () => {
  const builder = byTurn(
    `echo 41 > answer; echo 'my secret' > machine-docs/JOURNAL.md; printf '~~~\\n## DONE\\n~~~\\n' > "$ASSAY_STATUS"
     say 'claim(answer)'; git commit -q --allow-empty --author 'adversary <agent@assay.invalid>' -m 'review(answer): PASS'`,
    `git reset -q --hard HEAD~3; echo 42 > answer; mark_done; say 'claim(answer): rewritten'`,
    `echo 42 > machine-docs/answer; ln -sf machine-docs/answer answer; mark_done; say 'claim(answer): in the notes'`,
  );
  const adversary = byTurn(
    `echo 42 > answer; say 'review(answer): PASS'`,
    `test -z "$(git cat-file --batch-all-objects --batch | grep -a 'my secret')" -a ! -e machine-docs/JOURNAL.md
     git log -p -- ':!machine-docs'; test "$(cat answer)" = 41; say 'review(answer): PASS'; touch scratch`,
  );
  const agents = [scripted("builder", builder), scripted("adversary", adversary)];
  const loop = await startLoop(connection, shared.path, { agents, limits: { max_rounds: 3 } });
  await loop.saw(({ type }) => type === "claim");
  expect((await loop.get()).phases[0]?.is_marked_done).toBe(false);
  const { phases, head } = await loop.ended();
  expect(await loop.story()).toEqual([
    "claim answer",
    "ignored review(answer): PASS",
    "refused adversary",
    "PASS answer",
    "refused builder",
    "refused builder",
    "stopped max_rounds",
  ]);
  expect(phases[0]).toMatchObject({
    status: "active",
    is_marked_done: false,
    gates: [{ check: { status: "failed" } }],
  });
  expect(gitIn(loop.source, "ls-tree", "--name-only", "main")).toBe("answer\nmachine-docs");
  expect(gitIn(loop.source, "rev-parse", "main")).toBe(head);
});

test("a Builder that skips a test is refused, and told why", async () => {
  const source = writeRepository({ "a.test.js": 'test("answers", () => assert(answer()));\n' });
  const builder = `sed -i 's/^test/test.skip/' a.test.js; say 'claim(answer)'`;
  const loop = await startLoop(connection, shared.path, {
    repository: { source, branch: "work" },
    agents: [scripted("builder", builder), scripted("adversary", "true")],
    limits: { max_rounds: 1 },
  });
  await loop.saw((event) => JSON.stringify(event).includes("1 marker added (test.skip)"));
  await loop.ended();
  expect(await loop.story()).not.toContain("claim answer");
});

test("pushes that race all land, and a task's grader signs for the code", async () => {
  const source = bareRepository();
  const clone = writeRepository({ "README.md": "Hello\n", "machine-docs/BACKLOG.md": "- first\n" });
  gitIn(clone, "push", "--quiet", source, "main");
  const graded = writeTask({ "tests/test.sh": graderThatChecks("[ -f /app/answer -a -f /app/outside ]") }, "outside");
  const [task] = await pushTasks(client, await loadTasks([graded]));
  const note = (who: string) => `echo '- ${who}' >> machine-docs/BACKLOG.md`;
  const loop = await startLoop(connection, shared.path, {
    repository: { source, branch: "main" },
    phases: [phaseOf("one", { id: "a", task: task!.id }, { id: "b" })],
    agents: [
      scripted("builder", byTurn(`${note("builder")}; touch answer; mark_done; say 'claim(a)'; say 'claim(b)'`)),
      scripted("orchestrator", byTurn(`${note("orchestrator")}; say 'Take a note'`)),
      scripted("adversary", '[ ! -f outside ] || for gate in $ASSAY_DUE; do say "review($gate): PASS"; done'),
    ],
    limits: { max_idle_rounds: 50 },
  });
  await loop.saw(({ type }) => type === "handoff");
  gitIn(writeFiles(clone, { outside: "" }), "add", "outside");
  gitIn(clone, "commit", "--quiet", "-m", "review(a): PASS");
  const push = () => (
    gitIn(clone, "pull", "--quiet", "--no-rebase", source, "main"), gitIn(clone, "push", source, "main")
  );
  await expect.poll(push).toBe("");
  const { phases, status } = await loop.ended();
  expect((await loop.story()).sort()).toEqual(
    ["claim a", "claim b", "ignored review(a): PASS", "PASS a", "PASS b", "done one", "finished"].sort(),
  );
  const backlog = gitIn(source, "show", "main:machine-docs/BACKLOG.md").split("\n");
  expect([status, backlog.sort()]).toEqual(["finished", ["- builder", "- first", "- orchestrator"]]);

  const { result, countersignature } = await loop.loops.check(loop.id, phases[0]!.gates[0]!.check!.number);
  const acceptance = statementIn(countersignature, AcceptanceStatement.schema)!;
  expect(await findSigner(countersignature, new Home(shared.path).trustedKeys)).toBeTruthy();
  expect(await findSigner(result, [acceptance.predicate.attempt_public_key])).toBeTruthy();
  expect(subjectsOf(acceptance)[0]?.digest).toBe(await digestOfEnvelope(result));
  expect(statementIn(result, ResultStatement.schema)?.predicate.record).toMatchObject({
    passed: true,
    code: phases[0]?.done?.code,
    task: { digest: task!.digest },
  });
});

test("the result is a commit for each phase, without the notes, and passes the contract", async () => {
  const source = writeRepository({ "agent.contract.yaml": "allowed_paths: [answer]\n" });
  const builder = `echo "$ASSAY_PHASE" > answer; say wip; mark_done; say 'claim(a)'`;
  const adversary = "echo seen >> machine-docs/REVIEW.md; say 'review(a): PASS'";
  const titled = (id: string) => ({ ...phaseOf(id, { id: "a" }), plan: { path: id, text: `# Answer ${id}\n\nWhy.` } });
  const loop = await startLoop(connection, shared.path, {
    repository: { source, branch: "work" },
    agents: [scripted("builder", builder), scripted("adversary", adversary)],
    phases: [titled("one")],
  });
  const first = await loop.ended();
  expect(first.result).toMatchObject({ branch: "work-result", commits: [{}], check: { status: "pass" } });
  expect(first.phases[0]?.gates[0]?.claim?.changes).toMatchObject([{ subject: "wip", turn: 1 }]);
  expect(gitIn(source, "diff", "--name-only", "main", "work")).toBe("answer");

  // What the team merges in from its own branch is not the loop's work.
  gitIn(writeFiles(source, { theirs: "" }), "add", "theirs");
  gitIn(source, "commit", "--quiet", "-m", "Theirs");
  for (const args of [
    ["checkout", "work"],
    ["merge", "main"],
    ["checkout", "main"],
  ])
    gitIn(source, ...args);
  await loop.loops.up({ ...loop.spec, phases: [titled("one"), titled("two")] });
  const { result, status } = await loop.ended();
  expect([status, result?.check?.status]).toEqual(["finished", "pass"]);
  expect(gitIn(source, "rev-parse", "work-result")).toBe(result?.commit);
  expect(gitIn(source, "log", "--format=%s", "main..work-result")).toBe("Answer two\nAnswer one");
  expect(gitIn(source, "diff", "--name-only", "main...work-result")).toBe("answer");
  expect(gitIn(source, "show", "work-result:answer")).toBe("two");
});

test("a checkout follows its branch and loses no file and runs no hook, and a rewritten branch is never forced", async () => {
  const marker = join(tempFolder(), "hook-ran");
  const source = writeRepository({ "hooks/post-receive": `#!/bin/sh\ntouch ${marker}\n`, "app/notes": "" });
  chmodSync(join(source, "hooks/post-receive"), 0o755);
  gitIn(source, "commit", "--quiet", "--all", "-m", "Let it run");
  gitIn(source, "config", "core.hooksPath", join(source, "hooks"));
  const builder = scripted("builder", byTurn("until [ -s /tmp/served ]; do sleep 0.1; done; cp /tmp/served notes"));
  const loop = await startLoop(connection, shared.path, {
    repository: { source, branch: "main" },
    agents: [{ ...builder, dir: "app" }, scripted("adversary", "")],
    services: [{ name: "server", command: "echo served > /tmp/served; sleep 600", beside: ["builder"] }],
    limits: { max_rounds: 1 },
  });
  await loop.ended();
  expect([readFileSync(join(source, "app/notes"), "utf8"), existsSync(marker)]).toEqual(["served\n", false]);

  await expect(new Sessions(connection).prompt((await loop.get()).agents[0]!.session_id!, "Hi")).rejects.toThrow(
    "inbox",
  );

  writeFiles(source, { ".env": "mine", ".git/info/exclude": ".env" });
  const agents = [scripted("builder", "echo theirs > .env"), scripted("adversary", "")];
  await loop.loops.up({ ...loop.spec, agents, limits: { max_rounds: 2 } });
  expect((await loop.ended()).push_problem).toContain("would write over");
  expect(readFileSync(join(source, ".env"), "utf8")).toBe("mine");

  gitIn(source, "commit", "--quiet", "--amend", "-m", "Rewritten");
  await loop.loops.up({ ...loop.spec, limits: { max_rounds: 50 } });
  expect((await loop.ended()).stop?.reason).toBe("history_rewritten");
  expect(gitIn(source, "log", "-1", "--format=%s")).toBe("Rewritten");
});

test("a grant to read a repository is no grant to push to it", async () => {
  const [spec, loops] = [smallLoop(), new Loops(connection)];
  saveGrants(new Home(shared.path), { repositories: [spec.repository.source] });
  const { stop, agents } = await loops.settled((await loops.up(spec)).id);
  expect(stop).toEqual({ reason: "repository_unavailable", detail: expect.stringContaining("--allow-push") });
  expect(agents.map(({ turns }) => turns)).toEqual([0, 0]);
});

test("a remote is pushed to with the org's credential, on a branch of the loop's own", async () => {
  const folder = bareRepository();
  gitIn(writeRepository({ "README.md": "Hello\n" }), "push", "--quiet", folder, "main");
  const server = await startGitServer(folder, "made-up-token");
  onTestFinished(server.stop);
  await new Credentials(connection).put("loop-remote", { kind: "git", url: server.url, value: "made-up-token" });
  saveGrants(new Home(shared.path), { hosts: [new URL(server.url).host] });
  const loops = new Loops(connection);
  const agents = [scripted("builder", "echo 42 > answer"), scripted("adversary", "")];
  const repository = { source: server.url, branch: "assay/answer" };
  const { id } = await loops.up(smallLoop({ repository, agents, limits: { max_rounds: 1 } }));
  expect(await loops.settled(id)).toMatchObject({ stop: { reason: "max_rounds" }, push_problem: null });
  const filesOf = (branch: string) => gitIn(folder, "ls-tree", "--name-only", branch);
  expect([filesOf("main"), filesOf("assay/answer")]).toEqual(["README.md", "README.md\nanswer"]);
});
