import { vi } from "vitest";
import { Client } from "../../cli/client/client.ts";
import { pushTasks } from "../../cli/tasks/push.ts";
import { shellQuote } from "../../core/encoding/shell.ts";
import { Connection } from "../../sandbox-runner/engine/client/connection.ts";
import { loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import { MARKUP } from "../browser.ts";
import { TestHome } from "../cli.ts";
import { ADVERSARY, bareRepository, phaseOf, scripted, smallLoop } from "../loops.ts";
import { writePack } from "../packs.ts";
import type { Person } from "../people.ts";
import { startReceiver } from "../receiver.ts";
import { script } from "../sessions.ts";
import { tempFolder, writeTask } from "../tasks.ts";

/** For names, which may have no control character. */
const NAME = MARKUP.replace("\u001b", "");

/** Within an org. Each opens in one that has nothing. */
export const EMPTY_PAGES = [
  "/projects",
  "/tasks",
  "/lab",
  "/benchmarks",
  "/environments",
  "/suites",
  "/rollouts",
  "/sweeps",
  "/sessions",
  "/loops",
  ...["/credentials", "/keys", "/runners", "/webhooks"].map((tab) => `/settings${tab}`),
];

/**
 * Fills the owner's org, and gives the path of each page of projects, tasks, the lab, sessions, loops and settings.
 * The org needs a runner in its default pool, and the server `WEBHOOK_ALLOW_HOSTS=127.0.0.1`.
 */
export async function seed({ owner }: { owner: Person }): Promise<string[]> {
  const send = async (path: string, json?: object, method = json ? "POST" : "GET") => {
    const { status, body } = await owner.call(path, { json, method });
    if (status >= 300) throw new Error(`${method} ${path}: ${body.detail}`);
    return body;
  };
  const until = (path: string, isSo: (body: any) => unknown) =>
    vi.waitUntil(async () => isSo(await send(path)), { timeout: 120_000, interval: 250 });
  const { key: apiKey } = await send("/keys", { name: NAME });
  const client = new Client(new Connection({ url: owner.url, apiKey }));
  const push = async (folder: string) => (await pushTasks(client, await loadTasks([folder]), "marked"))[0]!;
  await send("/projects", { slug: "marked", name: NAME, description: MARKUP });
  const project = { project: "marked" };

  async function tasks() {
    const config = `schema_version = "1.1"\n[task]\nname = "acme/marked"\ndescription = ${JSON.stringify(MARKUP)}\n`;
    const files = { "task.toml": config, "instruction.md": MARKUP, [`tests/${NAME}`]: MARKUP };
    const first = await push(writeTask(files, NAME));
    const { id, digest } = await push(writeTask({ ...files, [`tests/${NAME}`]: `${MARKUP}\nmore\n` }, NAME));
    const name = encodeURIComponent(NAME);
    const probe = { label: MARKUP, detail: MARKUP, reward: 1, trial_id: null };
    const probes = [
      { ...probe, check: "oracle", outcome: "passed" },
      { ...probe, check: "read-tests", outcome: "error" },
      { ...probe, check: "isolation", outcome: "warning" },
    ];
    await send(`/tasks/${name}/check?project=marked`, { digest, probes }, "PUT");
    await send(`/tasks/${name}?project=marked`, { notes: MARKUP }, "PATCH");
    await send("/suites", { ...project, name: "marked", description: MARKUP, tasks: [id] });
    const agent = { name: "byo", label: MARKUP, command: "echo hello > greeting.txt" };
    const rollout = await send("/rollouts", { ...project, suite: "marked", agent });
    const sweep = await send("/sweeps", { ...project, name: "marked", suite: "marked", agent, cron: "0 0 1 1 *" });
    for (let run = 0; run < 2; run++) {
      await send(`/sweeps/${sweep.id}/runs`, {});
      await until(`/sweeps/${sweep.id}`, ({ last_run }) => last_run.status === "completed");
    }
    await until(`/rollouts/${rollout.id}`, ({ status }) => status === "completed");
    const tabs = ["", "/files", "/versions", "/changes", "/check", `/check?version=${first.id}`];
    return [
      "/projects",
      "/projects/marked",
      "/suites/marked/marked",
      "/rollouts",
      "/sweeps",
      `/sweeps/${sweep.id}`,
      ...["/tasks", "/lab", "/suites", "/suites/new", "/sweeps/new"].map((path) => `${path}?project=marked`),
      "/lab?project=marked&kind=rollout&suite=&agent=reference",
      ...tabs.map((tab) => `/tasks/marked/${name}${tab}`),
    ];
  }

  async function worlds() {
    const { id: task } = await push(writePack({ "instruction.md": MARKUP }));
    const start = () => send("/environments/start", { ...project, task, keep_calls: true, idle_timeout_sec: 3600 });
    const [open, done] = await Promise.all([start(), start()]);
    await send(`/environments/${open.id}/step`, { name: "look" });
    await send(`/environments/${open.id}/step`, { name: MARKUP, arguments: { [MARKUP]: 1 } });
    await send(`/environments/${done.id}/finish`, {});
    return ["/environments?project=marked", `/environments/${open.id}?tool=add`, `/environments/${done.id}`];
  }

  async function sessions() {
    const policy = { rules: [{ decision: "ask", kinds: ["execute"] }] };
    const { id } = await send("/sessions", { model: "canned", repository_id: "assay-example", policy });
    const edit = script({ say: MARKUP }, { write: "greet.sh", content: `${MARKUP}\n` });
    await send(`/sessions/${id}/turns`, { text: `${MARKUP}\n${edit}` });
    await send(`/sessions/${id}/turns`, { text: script({ run: `echo ${MARKUP}` }) });
    await until(`/sessions/${id}`, ({ status }) => status === "waiting");
    const tabs = ["", "/diff", "/turns", "/commands?turn=1", "/approvals", "/setup"];
    return ["/sessions", "/sessions/new", ...tabs.map((tab) => `/sessions/${id}${tab}`)];
  }

  /** A loop needs grants, so it brings a runner of its own. */
  async function loops() {
    const [source, pool] = [bareRepository(), "loop"];
    const { key } = await send("/keys", { name: pool, pool });
    const runner = new TestHome(tempFolder()).start(["runner", "--allow-repository", source, "--allow-push", source], {
      env: { ASSAY_URL: owner.url, ASSAY_API_KEY: key },
    });
    try {
      const builder = scripted("builder", `echo 42 > answer; mark_done; say ${shellQuote(`claim(answer): ${NAME}`)}`);
      const [repository, agents] = [{ source, branch: "main" }, [builder, scripted("adversary", ADVERSARY)]];
      const phases = [phaseOf("one", { id: "answer", command: `echo ${shellQuote(MARKUP)}` })];
      const { id } = await send("/loops", smallLoop({ name: NAME, pool, repository, agents, phases }));
      await until(`/loops/${id}`, ({ is_busy }) => !is_busy);
      const { check } = (await send(`/loops/${id}`)).phases[0].gates[0];
      return ["/loops", `/loops/${id}?all=true`, `/loops/${id}/checks/${check.number}`];
    } finally {
      runner.child.kill();
      await runner.done;
    }
  }

  async function settings() {
    const receiver = await startReceiver((response) => response.writeHead(500).end(MARKUP));
    const { id } = await send("/webhooks", { url: receiver.url, description: MARKUP, events: ["webhook.test"] });
    const delivery = `/webhooks/${id}/deliveries/${(await send(`/webhooks/${id}/test`, {})).id}`;
    await until(delivery, ({ status }) => status !== "pending");
    receiver.stop();
    await send("/invitations", { email: "invited@example.com" });
    await send("/credentials/marked", { kind: "git", value: "token", url: "https://git.example.com/<b>" }, "PUT");
    const tabs = ["", "/members", "/keys", "/credentials", "/runners", "/webhooks", "/billing", "/audit"];
    return [...tabs, `/webhooks/${id}`, delivery].map((tab) => `/settings${tab}`);
  }

  async function benchmarks() {
    // Nothing serves the pool, so nothing is fetched.
    const { id } = await send("/benchmarks", { source: "https://git.example.com/<b>", include: [NAME], pool: "idle" });
    await send(`/benchmarks/${id}/cancel`, {});
    return ["/benchmarks", `/benchmarks/${id}`];
  }

  const paths = await Promise.all([benchmarks(), tasks(), worlds(), sessions(), loops(), settings()]);
  return paths.flat();
}
