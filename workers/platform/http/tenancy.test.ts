// Walks every route of the OpenAPI document. A new route is walked with no change here, unless a failure asks for a
// line in one of the tables below.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { Client } from "../../../cli/client/client.ts";
import { pushTasks } from "../../../cli/tasks/push.ts";
import { Role, SCOPES_OF, Scope } from "../../../core/accounts/roles.ts";
import { utf8 } from "../../../core/encoding/bytes.ts";
import { digestOfJson, hexOf } from "../../../core/encoding/digest.ts";
import { uploadChunk } from "../../../sandbox-runner/engine/client/blobs.ts";
import { Connection } from "../../../sandbox-runner/engine/client/connection.ts";
import { blobOf } from "../../../sandbox-runner/engine/snapshots/snapshot.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../../test/api.ts";
import { ROOT } from "../../../test/cli.ts";
import { exampleOf, type Operation, operationsOf } from "../../../test/openapi.ts";
import { writePack } from "../../../test/packs.ts";
import { call, Person, type Reply, withKey } from "../../../test/people.ts";
import { playTrials } from "../../../test/played-trial.ts";
import { startReceiver } from "../../../test/receiver.ts";
import { writeTask } from "../../../test/tasks.ts";

const receiver = await startReceiver();
afterAll(receiver.stop);

/** All that may be called with no key. */
const OPEN = [
  "listSigningKeys",
  "getSignInMethods",
  "signUp",
  "signIn",
  "startGitHubSignIn",
  "previewInvitation",
  "mailResetLink",
  "mailSignUpLink",
  "previewPasswordLink",
  "setPassword",
  "previewVerificationLink",
];
/** All but GETs that the scope read is enough for. */
const HARMLESS = ["revokeOwnKey", "prepareAssignment", "callMcp"];
/** What no role below admin reaches. */
const FOR_ADMINS = /^\w+ \/(webhooks|billing|audit|invitations)\b|^(?!GET)\w+ \/(org|members|credentials)\b/;
/** These write to the caller's own org under whatever name they are given, so another org gets no 404. */
const UPSERTS = [
  "putCredential",
  "putBlob",
  "putBlobPart",
  "joinBlobParts",
  "putChunk",
  "joinChunks",
  "putImportedArtifact",
];
/** Over the smallest body that the schema allows, where that is not enough. */
const BODIES: Record<string, object> = {
  fetchBenchmark: { source: "https://git.example.com/sample" },
  createSuite: { tasks: ["greeting"] },
  createExperiment: { tasks: ["greeting"], arms: [{ agent: { name: "nop" } }, { agent: { name: "oracle" } }] },
  createRollout: { tasks: ["greeting"], agent: { name: "nop" } },
  createWebhook: { url: receiver.url },
  createSweep: { suite: "sample", agent: { name: "nop" }, cron: "0 0 1 1 *" },
  addModel: { brain: { name: "canned" } },
  addRepository: { source: "https://git.example.com/sample" },
  createSession: { model: "canned", repository_id: "assay-example" },
  submitAssignment: JSON.parse(readFileSync(join(ROOT, "examples/assignment/recipe.json"), "utf8")),
  startLoop: {
    name: "sample",
    repository: { source: "/sample", branch: "main" },
    agents: ["builder", "adversary"].map((role) => ({ name: role, role, backend: "demo", brain: { name: "demo" } })),
    phases: [
      { id: "one", plan: { path: "one.md", text: "Do it." }, status: "machine-docs/S.md", gates: [{ id: "a" }] },
    ],
  },
  addJudgements: { judgements: [] },
  setLoopPhase: { phase: "one" },
  putCredential: { kind: "openai" },
  setRole: { role: "adjudicator" },
};
/** One thing of ours under each first part of a path, as values for its parameters. By default it is made by POST. */
const SEEDS: Record<string, () => Promise<Record<string, string>>> = {
  async evaluations() {
    const id = await playTrials(client, "greeting", { "agent.log": "ours", "trajectory.json": "{}" });
    return { id, candidate_id: id, trial_id: `${id}.0`, name: "agent.log" };
  },
  async environments() {
    // With no runner it never starts, but it is there, under an id that follows from the key.
    const json = { task: "counter", start_timeout_sec: 1 };
    await ours("/environments/start", { json, headers: { "idempotency-key": "k" } });
    return { id: `env_${hexOf(await digestOfJson([orgId, "k"])).slice(0, 24)}` };
  },
  assignments: async () => ({ id: (await made("/assignments")).plan.recipe.assignment_id }),
  async reviews() {
    // Nobody may review their own task, so it is somebody else's.
    const { key } = await (await owner.recruit("member")).makeKey("member");
    const author = new Client(new Connection({ url, apiKey: key }));
    await pushTasks(author, await loadTasks([writeTask({ "instruction.md": "Another." }, "reviewed")]));
    return (await ours("/reviews", { json: { task_version_id: (await ours("/tasks/reviewed")).body.latest.id } })).body;
  },
  imports: async () => ({ digest: blobOf(utf8("ours")).digest }),
  tasks: async () => ({ name: "greeting" }),
  blobs: async () => ({ digest: (await ours("/tasks/greeting")).body.latest.archive }),
  async chunks() {
    const blob = blobOf(utf8("ours"));
    await uploadChunk(client.connection, blob);
    return { digest: blob.digest };
  },
  members: async () => ({ id: (await owner.recruit("member")).id }),
  credentials: () => made("/credentials/{name}", "PUT"),
};

const SETTINGS = {
  ORG_REQUESTS_PER_MINUTE: "100000",
  WEBHOOK_ALLOW_HOSTS: "127.0.0.1",
  STRIPE_SECRET_KEY: "sk_test_walk",
  STRIPE_WEBHOOK_SECRET: "whsec_walk",
  STRIPE_PRICE_ID: "price_walk",
};
// Whatever a route sends out is answered here, and goes nowhere.
const { url, db, stop } = await startApi(SETTINGS, async () => new Response(null));
afterAll(stop);
const document = (await call(url, "/openapi.json")).body;
const operations = operationsOf(document);
const guarded = operations.filter(({ operationId }) => !OPEN.includes(operationId));
const needsOf = ({ security }: Operation) => security?.flatMap((each) => each.bearer ?? []) ?? [];
const nameOf = ({ method, path }: Operation) => `${method} ${path}`;
const collectionOf = ({ path }: Operation) => path.split("/")[1]!;

type Sender = (path: string, init?: Parameters<typeof call>[2]) => Promise<Reply>;
const browserOf = (person: Person): Sender => person.call.bind(person);

/** A request that passes validation, so that it reaches the handler. */
function send(as: Sender, operation: Operation, values: Record<string, string> = {}): Promise<Reply> {
  const { method, path, operationId, parameters = [], requestBody } = operation;
  const given = (place: string) =>
    Object.fromEntries(
      parameters
        .filter((each) => each.in === place && each.required)
        .map(({ name, schema }) => [name, String(values[name] ?? exampleOf(document, schema))]),
    );
  const filled = path.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(given("path")[name]!));
  const schema = requestBody?.content["application/json"]?.schema;
  const json = schema && { ...exampleOf(document, schema), ...BODIES[operationId] };
  const query = new URLSearchParams(given("query")).toString();
  return as(`${filled}?${query}`, { method, json, headers: given("header") });
}

async function made(path: string, method = "POST") {
  const operation = operations.find((each) => each.path === path && each.method === method);
  const reply = operation && (await send(ours, operation));
  if (reply && reply.status < 300) return reply.body;
  throw new Error(`${method} ${path} made nothing. Add a line to BODIES or SEEDS. ${JSON.stringify(reply?.body)}`);
}

/** The routes that did not answer with `status`. */
async function exceptions(status: number, as: Sender, walked: Operation[]): Promise<string[]> {
  const replies = await Promise.all(walked.map((operation) => send(as, operation)));
  return walked.flatMap((each, at) =>
    replies[at]!.status === status ? [] : `${nameOf(each)}: ${replies[at]!.status}`,
  );
}

const [owner, stranger] = await Promise.all([new Person(url).signUp(), new Person(url).signUp()]);
const { key: apiKey } = await owner.makeKey("owner");
const [ours, theirs] = [withKey(url, apiKey), withKey(url, (await stranger.makeKey("owner")).key)];
const client = new Client(new Connection({ url, apiKey }));
const orgId: string = (await ours("/org")).body.id;

test("only the listed routes are open, and each other says who may call it", () => {
  const open = operations.filter(({ security }) => !security?.length).map(({ operationId }) => operationId);
  expect(open.sort()).toEqual(OPEN.toSorted());
  expect(guarded.length).toBeGreaterThan(80);
});

test("no route asks for less than its kind needs", () => {
  const isWrite = ({ method, operationId }: Operation) => method !== "GET" && !HARMLESS.includes(operationId);
  expect(guarded.filter((each) => isWrite(each) && needsOf(each).includes("read")).map(nameOf)).toEqual([]);
  const forAdmins = guarded.filter((each) => FOR_ADMINS.test(nameOf(each)));
  expect(
    forAdmins.filter((each) => needsOf(each).some((need) => Scope.exclude(["admin"]).safeParse(need).success)),
  ).toEqual([]);
});

test("no key, a revoked key, an expired key and a signed-out browser get 401", async () => {
  const [revoked, expired] = [await owner.makeKey("owner"), await owner.makeKey("owner")];
  await ours(`/keys/${revoked.id}`, { method: "DELETE" });
  await db.prepare("update api_keys set expires_at = 1 where id = ?").bind(expired.id).run();
  const admin = await owner.recruit("admin");
  const cookies = new Map(admin.cookies);
  await admin.call("/auth/sign-out", { json: {} });
  for (const [name, value] of cookies) admin.cookies.set(name, value);
  const nobody: Sender = (path, init) => call(url, path, init);
  for (const as of [nobody, withKey(url, revoked.key), withKey(url, expired.key), browserOf(admin)]) {
    expect(await exceptions(401, as, guarded)).toEqual([]);
  }
});

/** A route for another kind of token, or for a browser alone, does not know a key at all. */
const takesKeys = (operation: Operation) =>
  needsOf(operation).some((need) => need === "attempt" || Scope.safeParse(need).success);
/** Those whose handlers check the caller take no cookie. */
const isOwnGuard = (operation: Operation) => !takesKeys(operation) || operation.operationId === "callEnvironmentMcp";

test("a role that is too weak gets 403, in a browser and with a key that it made while it was stronger", async () => {
  const person = await owner.recruit("admin");
  const strong = withKey(url, (await person.makeKey("admin")).key);
  const emptied = withKey(url, (await person.call("/keys", { json: { name: "k", scopes: ["admin"] } })).body.key);
  for (const role of Role.exclude(["owner", "admin"]).options) {
    await ours(`/members/${person.id}`, { method: "PATCH", json: { role } });
    const beyond = guarded.filter(
      (each) => takesKeys(each) && !SCOPES_OF[role].some((has) => needsOf(each).includes(has)),
    );
    expect(await exceptions(403, strong, beyond), role).toEqual([]);
    const inBrowser = beyond.filter((each) => !needsOf(each).includes("user") && !isOwnGuard(each));
    expect(await exceptions(403, browserOf(person), inBrowser), role).toEqual([]);
  }
  // No right is left to this key, so every route has a caller that is too weak for it.
  expect(await exceptions(403, emptied, guarded.filter(takesKeys))).toEqual([]);
  const forOthers = guarded.filter((each) => !takesKeys(each));
  expect(await exceptions(401, ours, forOthers)).toEqual([]);
});

test("a runner token reaches only the runner's routes", async () => {
  const token = withKey(url, (await ours("/keys", { json: { name: "k", pool: "gpu" } })).body.key);
  const rest = guarded.filter((each) => takesKeys(each) && !/^\/runner\/|^\/me(\/key)?$/.test(each.path));
  expect(await exceptions(403, token, rest)).toEqual([]);
});

test("a browser that names an org in which it is no member gets 404", async () => {
  const visiting: Sender = (path, init) => stranger.call(path, { ...init, headers: { "assay-org": owner.org } });
  expect(
    await exceptions(
      404,
      visiting,
      guarded.filter((each) => !isOwnGuard(each)),
    ),
  ).toEqual([]);
});

test("another org's key finds nothing of ours, by id or in a list", async () => {
  await pushTasks(client, await loadTasks([writeTask({}, "greeting"), writePack()]));
  const named = guarded.filter((each) => each.path.includes("{") && takesKeys(each));
  const seeds: Record<string, Record<string, string>> = { suites: await made("/suites") };
  for (const collection of named.map(collectionOf)) {
    seeds[collection] ??= await (SEEDS[collection]?.() ?? made(`/${collection}`));
  }

  const marks = [orgId, owner.email, ...Object.values(seeds).flatMap(({ id }) => id ?? []), "greeting"];
  for (const operation of guarded.filter(({ method, path }) => method === "GET" && !path.includes("{"))) {
    const text = JSON.stringify((await send(theirs, operation)).body);
    expect
      .soft(
        marks.filter((mark) => text.includes(mark)),
        nameOf(operation),
      )
      .toEqual([]);
  }

  const answers = new Map<Operation, Reply>();
  for (const operation of named.filter(({ operationId }) => !UPSERTS.includes(operationId))) {
    const reply = await send(theirs, operation, seeds[collectionOf(operation)]);
    expect.soft(reply.status, `${nameOf(operation)}: ${reply.body?.detail}`).toBe(404);
    answers.set(operation, reply);
  }
  const credentials = (await ours("/credentials")).body;
  for (const operation of named.filter(({ operationId }) => UPSERTS.includes(operationId))) {
    await send(theirs, operation, seeds[collectionOf(operation)]);
  }
  expect((await ours("/credentials")).body).toEqual(credentials);

  // The same requests find something when we make them, so those 404s were about the org. Removals go last.
  for (const [operation, refusal] of [...answers].sort(
    ([a], [b]) => +(a.method === "DELETE") - +(b.method === "DELETE"),
  )) {
    const { status, body } = await send(ours, operation, seeds[collectionOf(operation)]);
    const hint = `${nameOf(operation)} found nothing of ours either: see SEEDS. ${body?.detail}`;
    expect
      .soft(![400, 401, 403, 500].includes(status) && (status !== 404 || body.detail !== refusal.body.detail), hint)
      .toBe(true);
  }
});
