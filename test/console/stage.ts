import { vi } from "vitest";
import { Client } from "../../cli/client/client.ts";
import { pushTasks } from "../../cli/tasks/push.ts";
import { Connection } from "../../sandbox-runner/engine/client/connection.ts";
import { loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../api.ts";
import { benchmark } from "../benchmarks.ts";
import { TestHome } from "../cli.ts";
import { startGitServer } from "../git-server.ts";
import { bareRepository, smallLoop } from "../loops.ts";
import { startMailServer } from "../mail.ts";
import { packConfig, writePack } from "../packs.ts";
import { PASSWORD, Person } from "../people.ts";
import { playTrials } from "../played-trial.ts";
import { startReceiver } from "../receiver.ts";
import { openSession, script, writeRepository } from "../sessions.ts";
import { startStripe } from "../stripe.ts";
import { type Files, tempFolder, writeTask } from "../tasks.ts";

export type Stage = Awaited<ReturnType<typeof startStage>>;

/** A server that sends mail has other forms for signing up. */
async function startMailing() {
  const mail = await startMailServer();
  const { url, db, stop } = await startApi({ ...mail.vars, SIGN_UP: "open" });
  /** Asks at this path of the API, and gives the link that comes. */
  async function linkFor(person: Person, path: string, json: object = { email: person.email }) {
    await person.call(path, { json });
    return mail.take(person.email, /./);
  }
  return {
    url,
    db,
    linkFor,
    async unverified(): Promise<Person> {
      const person = new Person(url);
      const { token } = await linkFor(person, "/auth/sign-up-mail");
      await person.call("/auth/password", { json: { token, password: PASSWORD } });
      await db.prepare("update users set email_verified = 0 where email = ?").bind(person.email).run();
      return person;
    },
    stop: () => Promise.all([stop(), mail.stop()]),
  };
}

/** A server with every form switched on, an org with a runner, and short ways to make what a form acts on. */
export async function startStage() {
  const [stripe, receiver] = await Promise.all([startStripe(), startReceiver((reply) => reply.writeHead(500).end())]);
  const git = await startGitServer(`${benchmark().root}/.git`, null);
  const server = await startApi({
    ...stripe.vars,
    SIGN_UP: "open",
    GITHUB_CLIENT_ID: "id",
    GITHUB_CLIENT_SECRET: "secret",
    WEBHOOK_ALLOW_HOSTS: "127.0.0.1",
    ORG_REQUESTS_PER_MINUTE: "100000",
  });
  const { url, db } = server;
  const owner = await new Person(url).signUp();
  const { key: apiKey } = await owner.makeKey("owner");
  const client = new Client(new Connection({ url, apiKey }));
  const bare = bareRepository();
  const repository = writeRepository({ "app.txt": "one\n" });
  const grants = [bare, repository].flatMap((path) => ["--allow-repository", path, "--allow-push", path]);
  const runner = new TestHome(tempFolder()).start(["runner", ...grants, "--allow-host", new URL(git.url).host], {
    env: { ASSAY_URL: url, ASSAY_API_KEY: apiKey, no_proxy: "*" },
  });
  const [reader, author, spare] = await Promise.all([
    owner.recruit("reviewer"),
    owner.recruit("member"),
    owner.recruit("member"),
  ]);
  // Nobody may review a task of their own.
  const authors = new Client(new Connection({ url, apiKey: (await author.makeKey("member")).key }));
  const push = async (name: string, files: Files = {}) =>
    (await pushTasks(authors, await loadTasks([writeTask(files, name)])))[0]!;
  await push("greeting");
  await pushTasks(client, await loadTasks([writePack({ "task.toml": packConfig(2) })]));

  async function send(path: string, json?: object, { method = json ? "POST" : "GET", as = owner } = {}) {
    const { status, body } = await as.call(path, { json, method });
    if (status >= 300) throw new Error(`${method} ${path}: ${body.detail}`);
    return body;
  }
  const until = (path: string, isSo: (body: any) => unknown) =>
    vi.waitUntil(async () => isSo(await send(path)), { timeout: 120_000, interval: 100 });
  /** Gives the path of what it made, which is the same in the API and in the console. Then it does each deed to it. */
  async function make(path: string, json: object, ...deeds: string[]) {
    const made = `${path}/${(await send(path, json)).id}`;
    for (const deed of deeds) await send(`${made}/${deed}`, {});
    return made;
  }
  let names = 0;
  let mailing: ReturnType<typeof startMailing> | undefined;
  const newName = () => `name-${names++}`;

  return {
    url,
    db,
    stripe,
    receiver,
    git,
    owner,
    reader,
    spare,
    send,
    until,
    make,
    push,
    newName,
    base: `/app/${owner.org}`,
    mailing: () => (mailing ??= startMailing()),
    /** Finished, with graders that have changed since. */
    async regradable() {
      const tasks = [newName(), newName()];
      for (const task of tasks) await push(task);
      const id = await playTrials(client, tasks, { "grader.log": "1 passed" });
      for (const task of tasks) await push(task, { "tests/extra": "more" });
      return `/evaluations/${id}`;
    },
    trial: async () => `${await playTrials(client, "greeting", { "grader.log": "1 passed" })}.0`,
    /** Its first turn has reached `status`. */
    async session(status: "idle" | "waiting", rule: object = { kinds: ["execute"] }, run = "echo hi > notes.txt") {
      const policy = { rules: [{ decision: "ask", ...rule }] };
      const at = await make("/sessions", { model: "canned", repository_id: "assay-example", policy });
      await send(`${at}/turns`, { text: script({ run }) });
      await until(at, (session) => session.status === status);
      return at;
    },
    async pushableSession() {
      const session = await openSession(client.connection, repository);
      await session.play({ write: "app.txt", content: "two\n" });
      return `/sessions/${session.id}`;
    },
    async finishedLoop() {
      const at = await make("/loops", smallLoop({ repository: { source: bare, branch: "main" } }));
      await until(at, ({ status, is_busy }) => status === "finished" && !is_busy);
      return at;
    },
    async world(calls = 0) {
      const { id } = await send("/environments/start", { task: "counter", keep_calls: true });
      for (let call = 0; call < calls; call++) await send(`/environments/${id}/step`, { name: "look" });
      return `/environments/${id}`;
    },
    async stop() {
      runner.child.kill();
      await runner.done;
      await Promise.all([server.stop(), mailing?.then(({ stop }) => stop())]);
      for (const each of [stripe, receiver, git]) each.stop();
    },
  };
}
