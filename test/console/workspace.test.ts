// The forms of projects, tasks, the lab, sessions, loops and settings, sent as a browser with no script sends them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { listTask } from "../../core/tasks/files.ts";
import { readFolder } from "../../sandbox-runner/engine/task-files/folder.ts";
import { startApi } from "../api.ts";
import { TestHome } from "../cli.ts";
import { smallLoop } from "../loops.ts";
import { Person } from "../people.ts";
import { startReceiver } from "../receiver.ts";
import { script } from "../sessions.ts";
import { type Files, tempFolder, writeTask } from "../tasks.ts";
import { writeZip } from "../zip.ts";
import { EMPTY_PAGES, seed } from "./workspace.ts";

const { url, stop } = await startApi({ WEBHOOK_ALLOW_HOSTS: "127.0.0.1", SIGN_UP: "open" });
const owner = await new Person(url).signUp();
const base = `/app/${owner.org}`;
const home = new TestHome(tempFolder());
let runner: ReturnType<TestHome["start"]> | undefined;
afterAll(async () => {
  runner?.child.kill();
  await runner?.done;
  await stop();
});

const cookieOf = ({ cookies }: Person) => [...cookies].map((pair) => pair.join("=")).join("; ");
const unescaped = (html: string) => html.replaceAll("&quot;", '"').replaceAll("&#39;", "'").replaceAll("&amp;", "&");
const api = async (path: string) => (await owner.call(path)).body;

/** Follows redirects, and so ends on the page that the person would see. */
async function visit(path: string, init: RequestInit = {}, as = owner) {
  const response = await fetch(url + base + path, { ...init, headers: { cookie: cookieOf(as), origin: url } });
  const { pathname, search } = new URL(response.url);
  return { status: response.status, at: pathname.slice(base.length) + search, text: unescaped(await response.text()) };
}

function post(page: string, action: string, fields: Record<string, string | File | string[]> = {}, as = owner) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ _page: base + page, ...fields }))
    for (const each of [value].flat()) body.append(name, each);
  return visit(action, { method: "POST", body }, as);
}

async function zipOf(files: Files, name: string): Promise<File> {
  const file = join(tempFolder(), name);
  await writeZip(listTask(readFolder(writeTask(files))).files, file);
  return new File([readFileSync(file)], name);
}

test("a new org is told how to connect a runner, and with that command its catalog run is scored", async () => {
  for (const path of EMPTY_PAGES) expect((await visit(path)).status, path).toBe(200);
  expect((await visit("/lab")).text).toContain("No runner is connected");
  const pack = { task: "catalog:wave-pricing" };
  expect(await post("/environments", "/environments", pack)).toMatchObject({ status: 503 });
  const form = { tasks: "catalog:silent-wrong-total", agent: "oracle", "agent.model": "left over", once: "1" };
  const [{ at }, again] = [await post("/lab", "/lab/run", form), await post("/lab", "/lab/run", form)];
  expect(again.at).toBe(at);

  const { text } = await post("/lab", "/settings/runners/token?pool=default");
  const [, ASSAY_URL, ASSAY_API_KEY] = /ASSAY_URL=(\S+) ASSAY_API_KEY=(assay_\w+) assay runner</.exec(text)!;
  runner = home.start(["runner"], { env: { ASSAY_URL, ASSAY_API_KEY } });
  await expect.poll(async () => (await api(at)).summary, { interval: 250 }).toMatchObject({ mean_reward: 1 });
  expect((await visit("/lab")).text).not.toContain("No runner is connected");
});

test("the run form starts the scripted agents and any ACP agent, each with only its own fields", async () => {
  const typed = { "agent.command": "work", "agent.model": "gpt-5", "agent.steps": "- say: hi\r\n" };
  const form = { tasks: "catalog:silent-wrong-total", pool: "idle", ...typed };
  for (const agent of [
    { name: "canned", steps: [{ say: "hi" }] },
    { name: "script", command: "work" },
    { name: "acp", command: "work", model: "gpt-5" },
  ]) {
    const { at } = await post("/lab", "/lab/run", { ...form, agent: agent.name });
    expect((await api(at)).agent).toEqual(agent);
  }
  const wrong = await post("/lab", "/lab/run", { ...form, agent: "canned", "agent.steps": "- say: hi\n- sing: ho" });
  expect(wrong).toMatchObject({ status: 400, text: expect.stringContaining("Steps:2: ") });
});

test("several models in the run form are the arms of one experiment", async () => {
  const form = { tasks: "catalog:silent-wrong-total", pool: "idle", "agent.model": "gpt-5, claude-b gpt-5" };
  const { at } = await post("/lab", "/lab/run", { ...form, agent: "reference" });
  expect((await api(at)).arms).toMatchObject([{ agent: { model: "gpt-5" } }, { agent: { model: "claude-b" } }]);
  expect((await post("/lab", "/lab/run", { ...form, agent: "byo", "agent.command": "work" })).at).toMatch(
    /^\/evaluations\//,
  );
  expect((await post("/lab", "/rollouts", { ...form, agent: "reference" })).text).toContain("takes one model");
});

test("a refused form says why, keeps what was typed, and stores nothing", async () => {
  const form = { tasks: "catalog:ledger-evolve", agent: "reference", "agent.model": "", "agent.label": "my label" };
  const { status, text } = await post("/lab", "/lab/run", form);
  expect(status).toBe(400);
  expect(text).toMatch(/value="catalog:ledger-evolve" checked[^]*Expected a model's name[^]*"my label"/);
  expect((await owner.call("/tasks/ledger-evolve")).status).toBe(404);
  const credential = await post("/settings/credentials", "/settings/credentials", { kind: "git", value: "s3cret" });
  expect(credential.text).toMatch(/a git credential needs/i);
  expect(credential.text).not.toContain("s3cret");
});

test("a project is made and edited, and a task in it is uploaded, changed, rolled back and archived", async () => {
  const { at: list } = await post("/projects", "/projects", { slug: "pay", description: "Payments" });
  await post("/projects/pay", "/projects/pay", { name: "Pay", description: "" });
  expect(await api("/projects/pay")).toMatchObject({ name: "Pay", description: "" });
  const upload = (zip: File) => post(list, "/projects/pay/tasks", { zip });
  expect((await upload(new File(["text"], "task.tar"))).text).toContain("task.tar is not a ZIP");
  expect((await upload(await zipOf({ "task.toml": "a = 1\nb =" }, "bad.zip"))).text).toMatch(/task\.toml:2/);

  const { at } = await upload(await zipOf({}, "hello.zip"));
  const stored = () => api("/tasks/hello?project=pay");
  const { latest } = await stored();
  await upload(await zipOf({ "instruction.md": "Write hi.\n" }, "hello.zip"));
  expect((await visit(`${at}/changes`)).text).toMatch(/Changed: instruction[^]*\+Write hi\./);
  await post(at, `${at}/latest/${latest.id}`);
  await post(at, `${at}/archive`, { archived: "true" });
  expect(await stored()).toMatchObject({ latest, archived_at: expect.any(String) });
  await post("/projects/pay", "/projects/pay/archive", { archived: "true" });
  expect((await post(at, `${at}/archive`, { archived: "false" })).status).toBe(409);
});

test("a sweep of the built-in suite stores it first, and can be paused and removed", async () => {
  const form = { name: "nightly", suite: "horizon-v1.0.0", cron: "0 0 1 1 *", agent: "nop" };
  const { at } = await post("/sweeps/new", "/sweeps", form);
  expect((await api("/suites/horizon")).task_count).toBe(23);
  await post(at, `${at}/pause`, { paused: "true" });
  await post(at, at, { cron: "@weekly", time_zone: "Europe/Berlin", baseline: "previous" });
  expect(await api(at)).toMatchObject({ paused: true, cron: "@weekly", baseline: "previous" });
  await post(at, `${at}/remove`);
  expect((await owner.call(at)).status).toBe(404);
});

test("a key, an invitation and a webhook's secret are shown once, and each deed is audited", async () => {
  const made = await post("/settings/keys", "/settings/keys", { name: "CI", scopes: ["read"] });
  const [key] = /assay_\w{40}/.exec(made.text)!;
  const identity = () => fetch(`${url}/api/v1/me`, { headers: { authorization: `Bearer ${key}` } });
  const { actor, scopes }: any = await (await identity()).json();
  expect(scopes).toEqual(["read"]);
  await post("/settings/keys", `/settings/keys/${actor.id}/revoke`);
  expect((await identity()).status).toBe(401);

  const person = new Person(url);
  const invited = await post("/settings/members", "/settings/invitations", { email: person.email, role: "reviewer" });
  await person.signUp(/\/invite\/(\w+)/.exec(invited.text)![1]);
  await post("/settings/members", `/settings/members/${person.id}/role`, { role: "admin" });
  expect((await post("/settings/members", `/settings/members/${owner.id}/remove`, {}, person)).status).toBe(403);

  const receiver = await startReceiver();
  const hook = await post("/settings/webhooks", "/settings/webhooks", { url: receiver.url, events: "webhook.test" });
  const [page] = /\/settings\/webhooks\/wh_\w+/.exec(hook.text)!;
  await post(page, `${page}/test`);
  await expect.poll(async () => (await visit(page)).text).toContain("HTTP 200");
  const [{ id }] = receiver.events();
  const after = await post(page, `${page}/deliveries/${id}/redeliver`);
  await expect.poll(receiver.events).toMatchObject([{ id }, { id }]);
  receiver.stop();
  expect([hook.text.includes("whsec_"), after.text.includes("whsec_")]).toEqual([true, false]);

  const deeds = (await api("/audit")).items.map(({ action }: any) => action);
  expect(deeds).toEqual(expect.arrayContaining(["revokeKey", "setRole", "createWebhook", "redeliverWebhookEvent"]));
});

let seeded: string[] = [];

test("no page turns text into markup, and no form on one works for a weak role or for a stranger", async () => {
  seeded = await seed({ owner });
  const [reviewer, member] = [await owner.recruit("reviewer"), await owner.recruit("member")];
  const stranger = await new Person(url).signUp();
  const actions = new Set<string>();
  for (const path of seeded) {
    const { status, text } = await visit(path);
    expect.soft([status, text.includes("<img src=x"), text.includes("\u001b")], path).toEqual([200, false, false]);
    for (const [, action] of text.matchAll(/method="post" action="(\/app\/[^"]+)"/g))
      actions.add(action!.slice(base.length));
    const isForAdmins = /^\/settings\/(webhooks|billing|audit)/.test(path);
    expect.soft((await visit(path, {}, reviewer)).status, path).toBe(isForAdmins || /\/new\b/.test(path) ? 403 : 200);
  }
  expect(actions.size).toBeGreaterThan(30);
  for (const action of actions) {
    expect.soft((await post("/", action, {}, stranger)).status, action).toBe(404);
    if (/^\/settings\/(keys|leave)|\/reviews/.test(action)) continue;
    const weak = action.startsWith("/settings") ? member : reviewer;
    expect.soft((await post("/", action, {}, weak)).status, action).toBe(403);
  }
});

test("a pack is played by hand, where a form sent twice is one call, and a reset forgets", async () => {
  const { at } = await post("/environments", "/environments", { project: "marked", task: "counter", seed: "7" });
  const add = (amount: string, once: string) => post(at, `${at}/calls/add`, { "arguments.amount": amount, once });
  await add("5", "1");
  await add("5", "1");
  expect((await api(at)).calls).toEqual([{ step: 1, name: "add", arguments: '{"amount":5}', ok: true, reply: "5" }]);
  expect((await post(at, `${at}/reset`, { seed: "8" })).text).toContain("No calls yet");
  const [, target] = /"target": (\d+)/.exec((await post(at, `${at}/calls/look`)).text)!;
  await add(target!, "2");
  expect((await post(at, `${at}/finish`)).text).toContain("Reward 1.00");
});

test("a suite, a rollout, a session and a credential are made, a loop is stopped, and a member leaves", async () => {
  await post("/suites/new", "/suites", { name: "few", tasks: ["silent-wrong-total", "catalog:cli-flag-drift"] });
  const rollout = await post("/lab", "/rollouts", { suite: "few", agent: "nop", repeats: "3", pool: "idle" });
  expect(await api(rollout.at)).toMatchObject({ kind: "rollout", pool: "idle", summary: { planned: 6 } });
  const opening = { model: "canned", repository_id: "assay-example", text: script({ say: "Hello" }) };
  expect((await api((await post("/sessions/new", "/sessions", opening)).at)).turns).toBe(1);
  await post("/settings/credentials", "/settings/credentials", { kind: "openai", value: "sk-1" });
  expect((await api("/credentials")).items).toContainEqual(expect.objectContaining({ name: "openai" }));
  await post("/settings", "/settings", { name: "Acme", retention_days: "30" });
  expect(await api("/org")).toMatchObject({ name: "Acme", retention_days: 30 });

  const loop = `/loops/${(await owner.call("/loops", { json: smallLoop({ pool: "idle" }) })).body.id}`;
  expect((await visit(loop)).text).toContain("assay runner --pool idle");
  expect((await post(loop, `${loop}/stop`, {}, await owner.recruit("adjudicator"))).status).toBe(403);
  await post(loop, `${loop}/stop`);
  expect((await visit(loop)).text).toContain("Stopped: requested");

  const member = await owner.recruit("reviewer");
  expect((await post("/settings", "/settings/leave", {}, member)).status).toBe(200);
  expect((await visit("/settings", {}, member)).status).toBe(404);
});

test("a session's request is denied with a note, its next turn is cancelled, and it is closed", async () => {
  const at = seeded.find((path) => /^\/sessions\/ses_\w+$/.test(path))!;
  const request = `${at}/requests/${(await api(at)).pending_requests[0].id}`;
  await post(at, request, { answer: "denied", note: "Not that." });
  expect((await post(at, request, { answer: "approved" })).text).toMatch(/was already denied[^<]*Not that\./);
  await post(at, `${at}/turns`, { text: script({ run: "true" }) });
  await expect.poll(async () => (await visit(at)).text, { interval: 250 }).toContain("The agent asks to execute");
  await post(at, new RegExp(`${at}/turns/[^"]+/cancel`).exec((await visit(at)).text)![0]);
  expect((await api(`${at}/turns/3?wait_ms=25000`)).status).toBe("cancelled");
  expect((await post(at, `${at}/close`)).text).toContain("Closed by");
  expect((await api("/audit?action=denyRequest")).items).toHaveLength(1);
});
