// What needs no browser. test/console/ has the rest.
import { afterAll, expect, test } from "vitest";
import { Client } from "../../cli/client/client.ts";
import { pushTasks } from "../../cli/tasks/push.ts";
import { Connection } from "../../sandbox-runner/engine/client/connection.ts";
import { loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../test/api.ts";
import { outcomeOf, trajectoryOf } from "../../test/console/results.ts";
import { Person } from "../../test/people.ts";
import { playTrials } from "../../test/played-trial.ts";
import { graderThatChecks, writeTask } from "../../test/tasks.ts";

const { url, db, stop } = await startApi({ GITHUB_CLIENT_ID: "id", GITHUB_CLIENT_SECRET: "secret" });
afterAll(stop);
const [owner, stranger] = await Promise.all([new Person(url).signUp(), new Person(url).signUp()]);
const client = new Client(new Connection({ url, apiKey: (await owner.makeKey("owner")).key }));
const base = `${url}/app/${owner.org}`;
await pushTasks(client, await loadTasks([writeTask()]));
const files = { "trajectory.json": trajectoryOf(5000, "Look."), "page.html": "<script>alert(1)</script>" };
const id = await playTrials(client, "greeting", files, 3, { record: (at) => outcomeOf(at * 2, "why", null) });

function post(as: Person, to: string, fields: Record<string, string> = {}, from: object = { origin: url }) {
  const headers = { "content-type": "application/x-www-form-urlencoded", ...from };
  return as.call(to, { method: "POST", body: new URLSearchParams(fields).toString(), headers });
}
const queue = async (repeats = 1) =>
  (await client.createEvaluation({ tasks: ["greeting"], agent: { name: "nop" }, repeats })).id;
const squaresIn = (html: string) => html.match(/<a class="cell /g)?.length;

test("a page is for members, under a policy that allows no inline script or style", async () => {
  const { status, headers } = await owner.call(`${base}/evaluations/${id}`);
  expect([status, headers.get("cache-control")]).toEqual([200, "no-store"]);
  expect(headers.get("content-security-policy")).toMatch(
    /^default-src 'none'; script-src 'self'; style-src 'self';.*frame-ancestors 'none'/,
  );
  for (const path of [`/evaluations/${id}`, `/trials/${id}.0`, `/compare?baseline=${id}&candidate=${id}`]) {
    expect((await stranger.call(base + path)).status).toBe(404);
    expect((await stranger.call(`${url}/app/${stranger.org}${path}`)).status).toBe(404);
  }
  expect((await new Person(url).call(`${base}/start`)).headers.get("location")).toMatch(/^\/sign-in\?next=%2Fapp/);
});

test("a form needs our origin, the role and a small body, and is then audited", async () => {
  const running = await queue();
  const cancel = `${base}/evaluations/${running}/cancel`;
  const reviewer = await owner.recruit("reviewer");
  const refused = await Promise.all([
    post(owner, cancel, {}, { origin: "https://other.example.com" }),
    post(owner, cancel, {}, { origin: "null", "sec-fetch-site": "cross-site" }),
    post(owner, cancel, {}, {}),
    post(reviewer, cancel),
    post(stranger, cancel),
    post(owner, cancel, { filler: "x".repeat(2 ** 20) }),
  ]);
  expect(refused.map(({ status }) => status)).toEqual([403, 403, 403, 403, 404, 413]);
  expect((await client.evaluation(running)).status).toBe("queued");

  const done = await post(owner, cancel, { _page: "//other.example.com" });
  expect([done.status, done.headers.get("location")]).toEqual([303, `/app/${owner.org}`]);
  expect((await client.evaluation(running)).status).toBe("cancelled");
  const { body } = await owner.call("/audit?action=cancelEvaluation");
  expect(body.items).toMatchObject([{ target: running, actor: { id: owner.id } }]);

  const resumed = (await post(owner, `${base}/evaluations/${running}/resume`)).headers.get("location")!;
  expect(await client.evaluation(resumed.split("/").at(-1)!)).toMatchObject({ kind: "resume", parent_id: running });
  await pushTasks(client, await loadTasks([writeTask({ "tests/test.sh": graderThatChecks("true") })]));
  const regraded = (await post(owner, `${base}/evaluations/${id}/regrade`)).headers.get("location")!;
  expect(await client.evaluation(regraded.split("/").at(-1)!)).toMatchObject({ kind: "regrade", parent_id: id });

  const [list, before] = [await owner.call(`${base}/evaluations`), await owner.call(`${base}/evaluations/${running}`)];
  expect([list.body.includes(resumed), list.body.includes(running)]).toEqual([true, false]);
  expect(before.body).toMatch(new RegExp(`href="${resumed}"[^>]*>Current results`));
  await post(owner, `${resumed}/cancel`.replace(/^\//, `${url}/`));
  const some = (fields: Record<string, string>) => post(owner, `${base}/evaluations/${running}/regrade-some`, fields);
  expect([(await some({})).status, (await some({ only: "greeting" })).status]).toEqual([400, 303]);
});

test("a refused form comes back with its reason and its input, but never a password", async () => {
  const fields = { _page: "/sign-up", name: '"><b>', email: owner.email, password: "a password to keep out" };
  const { status, body } = await post(new Person(url), `${url}/sign-up`, fields);
  expect(status).toBe(409);
  expect(body).toMatch(/value="&quot;&gt;&lt;b&gt;".*name="email"[^>]* aria-invalid="true".*has an account already/);
  expect(body).not.toContain(fields.password);
});

test("signing in leads only to this server, or to GitHub", async () => {
  expect((await owner.call(`${url}/sign-in?next=//other.example.com`)).headers.get("location")).toBe("/app");
  const visitor = new Person(url);
  expect((await visitor.call(`${url}/sign-in`)).headers.get("content-security-policy")).toContain(
    "form-action 'self' https://github.com",
  );
  expect((await post(visitor, `${url}/sign-in/github`)).headers.get("location")).toMatch(
    /^https:\/\/github\.com\/login\/oauth/,
  );
});

test("filters live in the address, and a bad one is named", async () => {
  const trialsOf = async (query: string) =>
    (await owner.call(`${base}/evaluations/${id}?${query}`)).body.match(/greeting #\d/g);
  expect(await trialsOf("outcome=failed")).toEqual(["greeting #1", "greeting #2"]);
  expect(await trialsOf("outcome=passed&task=greet&category=")).toEqual(["greeting #3"]);
  expect(await trialsOf("category=tests_failed&task=other")).toBeNull();
  expect(await owner.call(`${base}/evaluations/${id}?row=0`)).toMatchObject({
    status: 400,
    body: expect.stringContaining("row:"),
  });
});

test("a large evaluation and a long trajectory are shown a window at a time, to their ends", async () => {
  const large = `${base}/evaluations/${await queue(1200)}`;
  expect(squaresIn((await owner.call(large)).body)).toBe(500);
  expect(squaresIn((await owner.call(`${large}?repeat=1001`)).body)).toBe(200);
  const { body } = await owner.call(`${base}/trials/${id}.0?tab=trajectory&step=4999`);
  expect(body.match(/<li id="step-\d+/g)).toEqual(['<li id="step-4999', '<li id="step-5000']);
});

test("an artifact downloads, and never renders", async () => {
  const [href] = /\/api\/v1[^"]*page\.html[^"]*/.exec((await owner.call(`${base}/trials/${id}.0?tab=artifacts`)).body)!;
  const { headers } = await owner.call(url + href);
  expect([headers.get("content-type"), headers.get("content-disposition")]).toEqual([
    "application/octet-stream",
    'attachment; filename="page.html"',
  ]);
});

test("a score that was changed in the database shows a broken signature", async () => {
  expect((await owner.call(`${base}/trials/${id}.1`)).body).toContain("signature verified");
  await db.prepare("update trials set reward = 1 where evaluation_id = ? and idx = 1").bind(id).run();
  expect((await owner.call(`${base}/trials/${id}.1`)).body).toContain("signature broken");
});
