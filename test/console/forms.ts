import { join } from "node:path";
import { listTask } from "../../core/tasks/files.ts";
import { readFolder } from "../../sandbox-runner/engine/task-files/folder.ts";
import { phaseOf, smallLoop } from "../loops.ts";
import { PASSWORD, Person } from "../people.ts";
import { script } from "../sessions.ts";
import { tempFolder, writeFiles, writeTask } from "../tasks.ts";
import { writeZip } from "../zip.ts";
import type { Stage } from "./stage.ts";
import type { Walk } from "./walk.ts";

/** No runner takes its jobs, so what is started there stays under way. */
const IDLE = { pool: "idle" };
const RUN = { tasks: ["greeting"], agent: { name: "nop" }, ...IDLE };
const EXPERIMENT = { tasks: ["greeting"], arms: ["nop", "oracle"].map((name) => ({ agent: { name } })), ...IDLE };
const LOOP = smallLoop({ ...IDLE, phases: ["one", "two"].map((id) => phaseOf(id, { id, command: "true" })) });

const visitor = ({ url }: Stage) => new Person(url);
const user = ({ url }: Stage) => new Person(url).signUp();
const mailVisitor = async ({ mailing }: Stage) => new Person((await mailing()).url);
const unverified = async ({ mailing }: Stage) => (await mailing()).unverified();
const mailed = (path: string, json?: object) => async (stage: Stage, by: Person) =>
  new URL((await (await stage.mailing()).linkFor(by, path, json)).link).pathname;
const reader = (stage: Stage) => stage.reader;
const project = async ({ send, newName }: Stage) => `/projects/${(await send("/projects", { slug: newName() })).slug}`;
const task = async ({ push, newName }: Stage) => `/tasks/default/${(await push(newName())).name}`;
const review = async ({ make, trial }: Stage) => make("/reviews", { trial_id: await trial() });
const sweep = ({ make, newName }: Stage) =>
  make("/sweeps", { name: newName(), suite: "few", agent: RUN.agent, cron: "0 0 1 1 *", ...IDLE });
const webhook = async ({ make, receiver, newName }: Stage) =>
  `/settings${await make("/webhooks", { url: `${receiver.url}/${newName()}`, events: ["webhook.test"] })}`;
/** Gives `at`, once `prepare` has made what the page needs. */
const after = (prepare: (stage: Stage) => Promise<unknown>, at: string) => async (stage: Stage) => {
  await prepare(stage);
  return at;
};

async function zip(): Promise<string> {
  const file = join(tempFolder(), "uploaded.zip");
  await writeZip(listTask(readFolder(writeTask())).files, file);
  return file;
}

async function fetched({ make, git, until }: Stage): Promise<string> {
  const at = await make("/benchmarks", { source: git.url, limit: 1 });
  await until(at, ({ status }) => status !== "fetching");
  return at;
}

async function disputed(stage: Stage): Promise<string> {
  const at = await review(stage);
  await stage.send(`${at}/verdicts`, { verdict: "accept", rationale: "Right." }, { as: stage.reader });
  await stage.send(
    `${at}/verdicts`,
    { verdict: "reject", rationale: "Wrong." },
    { as: await stage.owner.recruit("reviewer") },
  );
  return at;
}

/** A test event is never among all that are sent again. */
async function undelivered({ make, newName, receiver, trial, until }: Stage): Promise<string> {
  const at = await make("/webhooks", { url: `${receiver.url}/${newName()}`, events: ["evaluation.completed"] });
  await trial();
  await until(`${at}/deliveries`, ({ items }) => items.length > 0);
  return `/settings${at}`;
}

const OUTSIDE: Record<string, Walk> = {
  "/sign-up": {
    at: "/sign-up",
    by: visitor,
    fill: { Name: "New", Email: "new@example.com", Password: PASSWORD },
    wrong: ({ owner }) => ({ Email: owner.email }),
    adds: ["user_sessions", 1],
  },
  "/sign-in": {
    at: "/sign-in",
    by: visitor,
    fill: ({ reader }) => ({ Email: reader.email, Password: PASSWORD }),
    wrong: { Password: "not the password" },
    adds: ["user_sessions", 1],
  },
  "/sign-in/github": { at: "/sign-in", by: visitor, isExit: true, adds: ["verifications", 1] },
  "/sign-out": { at: "/account", by: user, adds: ["user_sessions", -1] },
  "/invite/:token": {
    at: async ({ send }) => new URL((await send("/invitations", { email: "joins@example.com" })).url).pathname,
    by: visitor,
    fill: { Name: "Joins", Password: PASSWORD },
    wrong: { Password: "long ".repeat(40) },
    adds: ["users", 1],
  },
  "/account/orgs": { at: "/account", fill: { Short: "second" }, wrong: { Short: "Not one!" }, adds: ["orgs", 1] },
  "/account/password": {
    at: "/account",
    by: user,
    fill: { Current: PASSWORD, New: "another pass phrase" },
    wrong: { Current: "not the password" },
    shows: /Your password is changed/,
    adds: ["user_sessions", 0],
  },
  "/sign-up/mail": {
    at: "/sign-up",
    by: mailVisitor,
    fill: { Email: "new@example.com" },
    wrong: { Email: "new@example" },
    adds: ["address_links", 1],
  },
  "/forgot-password": {
    at: "/forgot-password",
    by: unverified,
    fill: (_, { email }) => ({ Email: email }),
    wrong: { Email: "new@example" },
    adds: ["address_links", 1],
  },
  "/password/:token": {
    at: mailed("/auth/sign-up-mail"),
    by: mailVisitor,
    fill: { Name: "New", Password: PASSWORD },
    wrong: { Password: "long ".repeat(40) },
    adds: ["users", 1],
  },
  "/account/verification": { at: "/account", by: unverified, adds: ["address_links", 1] },
  "/verify/:token": { at: mailed("/account/verification-mail", {}), by: unverified, shows: /is verified/ },
};

const IN_ORG: Record<string, Walk> = {
  "/projects": { at: "/projects", fill: { Slug: "pay", Description: "One\ntwo" }, wrong: { Slug: "Not one!" } },
  "/projects/:slug": { at: project, fill: { Name: "Renamed" }, shows: /Saved/ },
  "/projects/:slug/archive": { at: project, asks: /takes no new tasks/ },
  "/projects/:project/tasks": {
    at: "/tasks",
    fill: async () => ({ ZIP: await zip(), Name: "named" }),
    wrong: () => ({ ZIP: join(writeFiles(tempFolder(), { "a.zip": "no archive" }), "a.zip") }),
  },
  "/tasks/:project/:name/notes": { at: task, fill: { Notes: "Hard." } },
  "/tasks/:project/:name/archive": { at: task, asks: /No run can name it/ },
  "/tasks/:project/:name/latest/:version": {
    at: after(({ push }) => push("named", { "instruction.md": "Changed." }), "/tasks/default/named/versions"),
  },
  "/suites": { at: "/suites/new", fill: { greeting: true, Name: "few" }, wrong: { Name: "Not one!" } },
  "/lab/run": { at: "/lab?pool=idle", fill: { greeting: true, Agent: "nop" }, wrong: { Agent: "reference" } },
  "/rollouts": { at: "/lab?kind=rollout&suite=few&pool=idle", fill: { Agent: "nop", Repeats: "2" } },
  "/benchmarks": {
    at: "/benchmarks?pool=idle",
    fill: ({ git }) => ({ Address: git.url }),
    wrong: { Address: "no address" },
  },
  "/benchmarks/:id/cancel": { at: ({ make, git }) => make("/benchmarks", { source: git.url, ...IDLE }) },
  "/benchmarks/:id/run": { at: fetched, fill: { Agent: "nop" }, wrong: { Agent: "reference" } },
  "/evaluations/:id/cancel": { at: ({ make }) => make("/evaluations", RUN), asks: /have not finished/ },
  "/evaluations/:id/resume": { at: ({ make }) => make("/evaluations", RUN, "cancel"), adds: ["evaluations", 1] },
  "/evaluations/:id/regrade": { at: (stage) => stage.regradable(), asks: /Grade the stored work again/ },
  "/evaluations/:id/regrade-some": { at: (stage) => stage.regradable(), fill: { "name-": true } },
  "/experiments/:id/cancel": { at: ({ make }) => make("/experiments", EXPERIMENT), asks: /have not finished/ },
  "/experiments/:id/resume": { at: ({ make }) => make("/experiments", EXPERIMENT, "cancel") },
  "/sweeps": {
    at: "/sweeps/new?pool=idle",
    fill: { Name: "nightly", Schedule: "0 0 1 1 *" },
    wrong: { Schedule: "soon" },
  },
  "/sweeps/:id": { at: sweep, fill: { Time: "Europe/Berlin" }, wrong: { Time: "Moon" } },
  "/sweeps/:id/pause": { at: sweep },
  "/sweeps/:id/runs": { at: sweep },
  "/sweeps/:id/remove": { at: sweep, asks: /Remove/ },
  "/environments": { at: "/environments", fill: { counter: true, Seed: "7" } },
  "/environments/:id/calls/:tool": {
    at: async (stage) => `${await stage.world()}?tool=add`,
    fill: { amount: "5" },
    shows: /^1 of 2$/,
    adds: ["audit_events", 0],
  },
  "/environments/:id/reset": { at: (stage) => stage.world(1), fill: { Start: "8" }, asks: /its 1 call are lost/ },
  "/environments/:id/finish": { at: (stage) => stage.world(), asks: /takes no more calls/, shows: /Reward 0.00/ },
  "/sessions": { at: "/sessions/new", fill: { Model: "canned", First: script({ say: "Hello" }) } },
  "/sessions/:id/turns": { at: (stage) => stage.session("waiting"), fill: { Prompt: "Next" } },
  "/sessions/:id/requests": { at: (stage) => stage.session("idle", { paths: ["notes.txt"] }) },
  "/sessions/:id/requests/:request": { at: (stage) => stage.session("waiting"), fill: { Note: "Go on." } },
  "/sessions/:id/turns/:turn/cancel": { at: (stage) => stage.session("waiting"), asks: /The agent stops/ },
  "/sessions/:id/push": {
    at: (stage) => stage.pushableSession(),
    fill: { Branch: "ours" },
    wrong: { Branch: "not..one" },
  },
  "/sessions/:id/close": { at: (stage) => stage.session("waiting"), asks: /takes no more prompts/ },
  "/loops/:id/stop": { at: ({ make }) => make("/loops", LOOP), asks: /are cancelled/ },
  "/loops/:id/resume": { at: ({ make }) => make("/loops", LOOP, "down") },
  "/loops/:id/phase/:phase": { at: ({ make }) => make("/loops", LOOP), asks: /left unfinished/ },
  "/loops/:id/push": { at: (stage) => stage.finishedLoop(), fill: { Branch: "ours" }, wrong: { Branch: "not..one" } },
  "/reviews": { at: async ({ trial }) => `/trials/${await trial()}`, by: reader, fill: { Note: "Look." } },
  "/reviews/:id/verdicts": { at: review, by: reader, fill: { Accept: true, Rationale: "It is right." } },
  "/reviews/:id/adjudication": {
    at: disputed,
    by: ({ owner }) => owner.recruit("adjudicator"),
    fill: { Reject: true, Rationale: "It is wrong." },
  },
  "/reviews/:id/cancel": {
    at: async ({ send, trial, reader: as }) =>
      `/reviews/${(await send("/reviews", { trial_id: await trial() }, { as })).id}`,
    by: reader,
    asks: /stays sealed/,
  },
  "/settings": { at: "/settings", fill: { Name: "Acme", Days: "30" }, asks: /Delete every artifact/ },
  "/settings/leave": {
    at: "/settings",
    by: ({ owner }) => owner.recruit("reviewer"),
    asks: /Your keys/,
    shows: /You have left/,
  },
  "/settings/members/:id/role": {
    at: "/settings/members",
    of: ({ spare }) => spare.id,
    fill: { Role: "admin" },
    asks: /lose/,
  },
  "/settings/members/:id/remove": { at: "/settings/members", of: ({ spare }) => spare.id, asks: /keys are revoked/ },
  "/settings/invitations": {
    at: "/settings/members",
    fill: { Email: "invited@example.com" },
    wrong: ({ reader }) => ({ Email: reader.email }),
    shows: /\/invite\//,
  },
  "/settings/invitations/:id/revoke": { at: "/settings/members", asks: /link stops working/ },
  "/settings/keys": {
    at: "/settings/keys",
    by: reader,
    fill: { Name: "CI" },
    wrong: { Name: " " },
    shows: /^assay_\w{40}/,
  },
  "/settings/keys/:id/revoke": { at: "/settings/keys", by: reader, asks: /stops at once/ },
  "/settings/runners/token": {
    at: "/settings/runners",
    fill: { Pool: "gpu" },
    wrong: { Pool: "Not one!" },
    shows: /ASSAY_API_KEY=assay_/,
  },
  "/settings/credentials": {
    at: "/settings/credentials",
    fill: { Kind: "openai", Name: "ours", Key: "sk-never-shown" },
    wrong: { Kind: "git" },
  },
  "/settings/credentials/:name/remove": { at: "/settings/credentials", asks: /cannot be brought back/ },
  "/settings/webhooks": {
    at: "/settings/webhooks",
    fill: ({ receiver }) => ({ URL: receiver.url, Every: true }),
    wrong: { URL: "ftp://127.0.0.1" },
    shows: /^whsec_/,
  },
  "/settings/webhooks/:id": { at: webhook, fill: { Description: "Ours" } },
  "/settings/webhooks/:id/enable": { at: webhook, asks: /never gets the events/ },
  "/settings/webhooks/:id/rotate": { at: webhook, asks: /old one stops/, shows: /^whsec_/ },
  "/settings/webhooks/:id/test": { at: webhook },
  "/settings/webhooks/:id/redeliver": { at: undelivered },
  "/settings/webhooks/:id/deliveries/:event_id/redeliver": { at: undelivered },
  "/settings/webhooks/:id/remove": { at: webhook, asks: /undelivered events/ },
  "/settings/billing/checkout": { at: "/settings/billing", shows: /Continue to Stripe/ },
  "/settings/billing/portal": {
    at: after(async ({ url, stripe }) => {
      await fetch(`${url}/api/v1/billing/webhook`, stripe.event("customer.subscription.created", stripe.pay()));
    }, "/settings/billing"),
    shows: /Continue to Stripe/,
  },
};

/** Every POST route of the console, in the order in which it is walked. `Walk` says what a line may hold. */
export const FORMS: Record<string, Walk> = {
  ...Object.fromEntries(Object.entries(IN_ORG).map(([route, how]) => [`/app/:org${route}`, how])),
  ...OUTSIDE,
};
