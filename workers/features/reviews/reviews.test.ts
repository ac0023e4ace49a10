import { afterAll, expect, test, vi } from "vitest";
import { Client } from "../../../cli/client/client.ts";
import { pushTasks } from "../../../cli/tasks/push.ts";
import { Connection } from "../../../sandbox-runner/engine/client/connection.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../../test/api.ts";
import { TestHome } from "../../../test/cli.ts";
import { operationsOf } from "../../../test/openapi.ts";
import { call, Person, withKey } from "../../../test/people.ts";
import { playTrials } from "../../../test/played-trial.ts";
import { startReceiver } from "../../../test/receiver.ts";
import { tempFolder, writeTask } from "../../../test/tasks.ts";

const receiver = await startReceiver();
const api = await startApi({ WEBHOOK_ALLOW_HOSTS: "127.0.0.1" });
const { url } = api;
afterAll(async () => {
  receiver.stop();
  await api.stop();
});

async function equip(person: Person) {
  const { key } = await person.makeKey("admin");
  const client = new Client(new Connection({ url, apiKey: key }));
  return { id: person.id, key, client, browser: person.call.bind(person), keyed: withKey(url, key) };
}

// All are admins, the role that reaches most.
const owner = await new Person(url).signUp();
const recruit = async () => equip(await owner.recruit("admin"));
const [author, a, b, c] = await Promise.all([equip(owner), recruit(), recruit(), recruit()]);
const push = async (client: Client, name: string, instruction: string) =>
  (await pushTasks(client, await loadTasks([writeTask({ "instruction.md": instruction }, name)])))[0]!;
await push(author.client, "greeting", "Greet.");
await author.keyed("/webhooks", { json: { url: receiver.url, events: ["review.*"] } });
const evaluation = await playTrials(author.client, "greeting", { "agent.log": "done", "trajectory.json": "{}" }, 8);

type Sender = typeof a.keyed;
let trials = 0;
const send = async (json: object = { trial_id: `${evaluation}.${trials++}` }) =>
  (await author.keyed("/reviews", { json })).body;
const say = (as: Sender, { id }: { id: string }, verdict: string, rationale = "Because.", part = "verdicts") =>
  as(`/reviews/${id}/${part}`, { json: { verdict, rationale } });
const queueOf = async (as: Sender) =>
  (await as("/reviews?waiting_for=me")).body.items.map(({ id }: { id: string }) => id);
const eventsOf = ({ id }: { id: string }) => receiver.events().filter(({ data }) => data.review_id === id);
const heard = (review: { id: string }, ...types: string[]) =>
  vi.waitFor(
    () =>
      expect(
        eventsOf(review)
          .map(({ type }) => String(type))
          .sort(),
      ).toEqual(types),
    { timeout: 60_000 },
  );

test("a verdict is sealed by every route until the second is in, and a third person settles a dispute", async () => {
  const review = await send();
  const trial = `/evaluations/${evaluation}/results/${review.subject.id}`;
  const [signed, figures] = [(await b.keyed(trial)).body, (await b.keyed("/reviews/agreement")).body];
  const own = (await say(a.browser, review, "unsure", "sealed words")).body;
  expect(own).toMatchObject({ submitted: 1, verdicts: [{ verdict: "unsure", by: { id: a.id } }], you: { can: null } });

  const paths = operationsOf((await call(url, "/openapi.json")).body)
    .filter(({ method, path }) => method === "GET" && path !== "/reviews/agreement")
    .map(({ path }) =>
      path
        .replace("/reviews/{id}", `/reviews/${review.id}`)
        .replace(/^\/evaluations\/\{id\}/, `/evaluations/${evaluation}`)
        .replace("{trial_id}", review.subject.id)
        .replace("/tasks/{name}", "/tasks/greeting"),
    )
    .filter((path) => !path.includes("{"));
  const tool = async (name: string, args: object) => {
    const json = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } };
    const headers = {
      authorization: `Bearer ${b.key}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    };
    return (await fetch(`${url}/api/v1/mcp`, { method: "POST", headers, body: JSON.stringify(json) })).text();
  };
  const tools = await Promise.all([tool("get_review", { id: review.id }), tool("list_reviews", {})]);
  for (const text of tools) expect(text).toContain(review.id);
  const replies = await Promise.all([
    ...paths.map((path) => b.keyed(path)),
    b.browser(`/reviews/${review.id}`),
    b.keyed("/reviews", { json: { trial_id: review.subject.id } }),
    say(b.keyed, review, "accept", "Early.", "adjudication"),
  ]);
  await heard(review, "review.requested");
  const all = JSON.stringify([replies.map(({ body }) => body), tools, receiver.events()]);
  expect(all).toContain("submitVerdict");
  expect(all).not.toMatch(/unsure|sealed words/);
  expect((await b.keyed("/reviews/agreement")).body).toEqual(figures);
  expect(await Promise.all([author, a, b].map(({ keyed }) => queueOf(keyed)))).toEqual([[], [], [review.id]]);

  const both = (await say(b.keyed, review, "reject")).body;
  expect(both).toMatchObject({ status: "disputed", verdicts: [{ rationale: "sealed words" }, { verdict: "reject" }] });
  expect(await Promise.all([a, b, c].map(({ keyed }) => queueOf(keyed)))).toEqual([[], [], [review.id]]);
  for (const as of [a.keyed, b.browser, author.browser]) {
    expect((await say(as, review, "accept", "Mine.", "adjudication")).status).toBe(403);
  }
  const settled = (await say(c.keyed, review, "reject", "It cheated.", "adjudication")).body;
  expect(settled).toMatchObject({ status: "adjudicated", outcome: "reject", subject: { reward: 1 } });
  expect((await b.keyed(trial)).body).toEqual(signed);
  await heard(review, "review.disputed", "review.requested", "review.resolved");
  expect(JSON.stringify(receiver.events())).not.toContain("sealed words");
  const after = (await b.keyed(`/reviews/agreement?evaluation_id=${evaluation}`)).body;
  expect(after).toMatchObject({ reviews: 1, agreed: 0, kappa: 0, statuses: { adjudicated: 1, open: 0 } });
  expect(after.pairs[0].reviewers.map(({ id }: { id: string }) => id)).toEqual([a.id, b.id].sort());
  expect((await b.keyed("/reviews/agreement?kind=task_version")).body.reviews).toBe(0);
});

test("the console's pages keep a verdict sealed, and its forms keep the rules", async () => {
  const review = await send();
  const [base, page] = [`${url}/app/${owner.org}`, `/reviews/${review.id}`];
  const post = (as: Sender, part: string, fields: Record<string, string>) => {
    const headers = { origin: url, "content-type": "application/x-www-form-urlencoded" };
    return as(`${base}${page}/${part}`, { method: "POST", headers, body: new URLSearchParams(fields) });
  };
  const read = (as: Sender) =>
    Promise.all(
      [page, "/reviews", "/reviews/all", "/reviews/agreement"].map(async (path) => (await as(base + path)).body),
    );
  const given = { verdict: "reject", rationale: "<b>hidden words" };
  expect((await post(author.browser, "verdicts", given)).status).toBe(403);
  expect((await post(a.browser, "verdicts", given)).status).toBe(303);
  expect((await read(a.browser))[0]).toContain("&lt;b&gt;hidden words");
  const seen = await read(b.browser);
  expect(seen[0]).toMatch(/Greet\.[^]*One verdict is sealed[^]*Submit verdict/);
  expect(seen[0]).not.toMatch(/hidden words|badge bad/);
  expect(seen.join()).not.toContain("hidden words");
  expect(JSON.stringify((await b.keyed(`/audit?target=${review.id}`)).body)).not.toMatch(/reject|hidden words/);
  await post(b.browser, "verdicts", { verdict: "accept", rationale: "Fine." });
  expect((await post(b.browser, "adjudication", given)).status).toBe(403);
  await post(c.browser, "adjudication", given);
  expect((await read(b.browser))[0]).toContain("rejected, by an adjudicator");
});

test("of three who submit at once two count, and the first of them learns nothing", async () => {
  const review = await send();
  const replies = await Promise.all([a, b, c].map(({ keyed, id }) => say(keyed, review, "accept", id)));
  const counts = replies.map(({ status, body }) => (status === 200 ? body.verdicts.length : status));
  expect(counts.sort((x, y) => x - y)).toEqual([1, 2, 409]);
  await heard(review, "review.requested", "review.resolved");
});

test("a person is one through their cookie and their keys, even at once", async () => {
  const review = await send();
  const replies = await Promise.all([say(a.browser, review, "accept"), say(a.keyed, review, "reject")]);
  expect(replies.map(({ status }) => status).sort((x, y) => x - y)).toEqual([200, 409]);
  const { verdict } = (await a.keyed(`/reviews/${review.id}`)).body.verdicts[0];
  const madeByKey = withKey(url, (await a.keyed("/keys", { json: { name: "k", scopes: ["review"] } })).body.key);
  const again = await say(madeByKey, review, verdict);
  expect([again.headers.get("idempotent-replayed"), again.body.submitted]).toEqual(["true", 1]);
});

test("keys that no user made are all one person", async () => {
  const operator = withKey(url, api.ours.apiKey);
  const version = await push(api.ours.client, "greeting", "Greet.");
  const review = (await operator("/reviews", { json: { task_version_id: version.id } })).body;
  const another = withKey(url, (await operator("/keys", { json: { name: "k", scopes: ["review"] } })).body.key);
  expect((await say(another, review, "accept")).body.detail).toContain("own task");
});

test("an author of any version, or of the same files under another name, is no reviewer", async () => {
  await push(a.client, "first", "One.");
  await push(b.client, "first", "Two.");
  const review = await send({ task_version_id: (await push(author.client, "copy", "Two.")).id });
  for (const as of [a.browser, b.keyed, author.browser]) expect((await say(as, review, "accept")).status).toBe(403);
  expect(await queueOf(a.keyed)).not.toContain(review.id);
  expect((await say(c.keyed, review, "accept")).status).toBe(200);
});

test("a subject has one review, and a cancelled one keeps its verdict sealed", async () => {
  const json = { trial_id: `${evaluation}.${trials++}`, note: "Look." };
  const [review, twin] = await Promise.all([send(json), send({ ...json, trial_id: json.trial_id.replace(".", ".0") })]);
  expect(twin.id).toBe(review.id);
  expect(await send({ ...json, note: "Other." })).toMatchObject({ status: 409, fields: ["note"] });
  await say(a.keyed, review, "reject");
  const withdrawn = await b.keyed(`/reviews/${review.id}/cancel`, { method: "POST" });
  expect(withdrawn.body).toMatchObject({ status: "cancelled", verdicts: [], outcome: null });
  await heard(review, "review.cancelled", "review.requested");
  expect(JSON.stringify(eventsOf(review))).not.toContain("reject");
  expect((await send(json)).id).not.toBe(review.id);
});

test("only what has a result, and is ours, can be sent", async () => {
  const waiting = await author.client.createEvaluation({ tasks: ["greeting"], agent: { name: "nop" }, pool: "idle" });
  const wrong = [`${waiting.id}.0`, `${evaluation}.99`, "nonsense"].map((trial_id) => send({ trial_id }));
  expect((await Promise.all([...wrong, send({})])).map(({ status }) => status)).toEqual([409, 404, 400, 400]);
  const { task_version_id } = (await send()).subject;
  for (const json of [{ trial_id: `${evaluation}.0` }, { task_version_id }]) {
    expect((await api.theirs.request("/reviews", { json })).status).toBe(404);
  }
});

test("the cron announces what a crash left in a review's outbox", async () => {
  const review = await send();
  const outbox = JSON.stringify([{ id: review.id, type: "review.disputed", data: { review_id: review.id } }]);
  await api.db.prepare("update reviews set outbox = ? where id = ?").bind(outbox, review.id).run();
  await api.tick();
  await heard(review, "review.disputed", "review.requested");
});

test("the command line sends a task by name and gives a verdict, whose escapes stay text", async () => {
  const home = new TestHome(tempFolder());
  const run = (...args: string[]) => home.run(["review", ...args], { env: { ASSAY_URL: url, ASSAY_API_KEY: c.key } });
  const { id } = (await run("request", "greeting", "--json")).json();
  const { stdout } = await run("submit", id, "--verdict", "reject", "--rationale", "\u001b[2Jvague");
  expect(stdout).toMatch(/open, 1 of 2 verdicts[^]*: reject\n.*vague/);
  expect(stdout).not.toContain("\u001b");
});
