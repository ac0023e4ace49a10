import { request as httpRequest } from "node:http";
import { afterAll, describe, expect, test } from "vitest";
import { addOrg } from "../../../cli/local/database.ts";
import { LocalPath } from "../../../core/accounts/account.ts";
import { Scope } from "../../../core/accounts/roles.ts";
import { operatorToken } from "../../../core/signing/operator.ts";
import { startApi } from "../../../test/api.ts";
import { GITHUB_APP, gitHubSignIn, throughGitHub, UNVERIFIED } from "../../../test/github-sign-in.ts";
import { call, PASSWORD, Person, withKey } from "../../../test/people.ts";
import type { Env } from "../../platform/env.ts";
import { isSignUpOpen } from "./settings.ts";

const ROOT_SECRET = "the root secret of this test";
const hosted = await startApi(GITHUB_APP, gitHubSignIn);
const local = await startApi({ ...GITHUB_APP, LOCAL: "true", SIGN_UP: "first", ROOT_SECRET }, gitHubSignIn);
// A first request loads better-auth, which would keep the others from overlapping it.
await call(local.url, "/auth/sign-in", { json: { email: "nobody@example.com", password: PASSWORD } });
// From here on, its sign-up is closed.
const firstSignUps = await Promise.allSettled(Array.from({ length: 4 }, () => new Person(local.url).signUp()));
afterAll(() => Promise.all([hosted.stop(), local.stop()]));

const signIn = (person: Person, password = PASSWORD, email = person.email) =>
  person.call("/auth/sign-in", { json: { email, password } });

describe.concurrent("a password", () => {
  test("gives an account, one personal org, and a session that can be ended", async () => {
    const ada = await new Person(hosted.url, "Ada.Lovelace@example.com").signUp();
    const namesake = await new Person(hosted.url, "ada.lovelace@example.org").signUp();
    expect([ada.org, namesake.org]).toEqual(["ada-lovelace", expect.stringMatching(/^ada-lovelace-\w{5}$/)]);
    expect((await ada.call("/projects")).body.items).toMatchObject([{ slug: "default" }]);

    const again = await signIn(ada, PASSWORD, " ADA.lovelace@example.com");
    expect(again.body).toMatchObject({ user: { name: "ada.lovelace" }, orgs: [{ slug: ada.org, role: "owner" }] });
    expect(again.headers.get("set-cookie")).toMatch(/HttpOnly; SameSite=Lax/);
    const cookie = again.headers.getSetCookie()[0]!.split(";")[0]!;
    expect((await ada.call("/account", { headers: { cookie } })).status).toBe(200);
    await ada.call("/auth/sign-out", { json: {} });
    expect((await ada.call("/account", { headers: { cookie } })).status).toBe(401);
    expect(JSON.stringify(await hosted.db.prepare("select * from user_accounts").all())).not.toContain(PASSWORD);
  });

  test("is refused with the cause", async () => {
    const person = await new Person(hosted.url).signUp();
    const signUp = async (json: object) => (await person.call("/auth/sign-up", { json })).body;
    expect(await signUp({ email: person.email, password: PASSWORD })).toMatchObject({ status: 409, fields: ["email"] });
    expect(await signUp({ email: "a@b", password: "short" })).toMatchObject({ fields: ["email", "password"] });
    const [wrong, unknown] = [await signIn(person, "wrong"), await signIn(person, PASSWORD, "nobody@example.com")];
    expect([wrong.status, wrong.body.detail]).toEqual([401, unknown.body.detail]);
  });

  test("can be changed, which signs other browsers out", async () => {
    const here = await new Person(hosted.url).signUp();
    const there = new Person(hosted.url, here.email);
    await signIn(there);
    const change = (current_password: string) =>
      here.call("/account/password", { json: { current_password, password: "another pass phrase" } });
    expect([(await change("wrong")).status, (await change(PASSWORD)).status]).toEqual([403, 200]);
    expect([(await here.call("/account")).status, (await there.call("/account")).status]).toEqual([200, 401]);
    expect((await signIn(there, "another pass phrase")).status).toBe(200);
  });

  test("when it is changed, ends the keys of `assay login` in every org, and says so in each audit log", async () => {
    const [person, host] = await Promise.all([new Person(hosted.url).signUp(), new Person(hosted.url).signUp()]);
    const { url } = (await host.call("/invitations", { json: { email: person.email } })).body;
    await person.call("/account/invitations", { json: { token: url.split("/").at(-1) } });
    const make = async (maker: Person, name: string, org = maker.org) =>
      (await maker.call("/keys", { json: { name }, headers: { "assay-org": org } })).body;
    // Every release has named them so, with the address as it was typed.
    const ended = [
      await make(person, `${person.email} on laptop`, host.org),
      await make(person, `${person.email.toUpperCase()} on desk`),
      await make(person, "assay login"),
    ];
    const kept = [await make(person, "ci"), await make(host, `${person.email} on laptop`)];
    await person.call("/account/password", { json: { current_password: PASSWORD, password: "another pass phrase" } });
    const replies = await Promise.all([...ended, ...kept].map(({ key }) => withKey(hosted.url, key)("/me")));
    expect(replies.map(({ status }) => status)).toEqual([401, 401, 401, 200, 200]);
    const logOf = async (admin: Person) => (await admin.call("/audit?action=changePassword")).body.items;
    const event = { actor: { id: person.id }, target: person.id, request_id: expect.any(String) };
    expect(await logOf(host)).toMatchObject([{ ...event, details: { revoked_keys: ended[0].id } }]);
    const { revoked_keys } = (await logOf(person))[0].details;
    expect(new Set(revoked_keys.split(","))).toEqual(new Set([ended[1].id, ended[2].id]));
  });

  test("makes one account, when an address signs up twice at once", async () => {
    const json = { email: new Person(hosted.url).email, password: PASSWORD };
    const replies = await Promise.all([1, 2].map(() => new Person(hosted.url).call("/auth/sign-up", { json })));
    expect(replies.map(({ status }) => status).sort((a, b) => a - b)).toEqual([201, 409]);
  });

  test("may be tried ten times from one network, which does not lock its owner out", async () => {
    const owner = await new Person(hosted.url).signUp();
    const forgetful = new Person(hosted.url, owner.email);
    const replies = await Promise.all(Array.from({ length: 12 }, () => signIn(forgetful, "wrong")));
    expect(replies.filter(({ status }) => status === 401)).toHaveLength(10);
    const refused = await signIn(forgetful);
    expect([refused.status, Number(refused.headers.get("retry-after")) > 0]).toEqual([429, true]);
    expect((await signIn(owner)).status).toBe(200);
  });
});

test("a cookie works only with the org named, and only from our own origin", async () => {
  const person = await new Person(hosted.url).signUp();
  const slug = person.org;
  const create = async (headers: Record<string, string>) =>
    (await person.call("/keys", { json: { name: "k" }, headers })).status;
  expect(await create({ origin: hosted.url })).toBe(201);
  expect(await create({ origin: "null", "sec-fetch-site": "same-origin" })).toBe(201);
  expect(await create({ origin: "https://elsewhere.example" })).toBe(403);
  expect(await create({ origin: "null" })).toBe(403);
  expect(await create({ "sec-fetch-site": "same-site" })).toBe(403);
  expect(await create({ "assay-org": "ours" })).toBe(404);
  person.org = "";
  expect(await create({})).toBe(401);
  expect((await person.call(`/keys?org=${slug}`, { json: { name: "k" } })).status).toBe(401);
  expect((await person.call(`/me?org=${slug}`)).body).toMatchObject({ actor: { type: "user", id: person.id } });
  const headers = { origin: "https://elsewhere.example" };
  const json = { email: person.email, password: PASSWORD };
  expect((await call(hosted.url, "/auth/sign-in", { json, headers })).status).toBe(403);
});

describe("GitHub", () => {
  test("signs up once, and signs in after that", async () => {
    const first = await throughGitHub(hosted.url, "octo@example.com");
    expect(first).toMatchObject({ to: "/app/x", account: { user: { name: "octo" }, orgs: [{ slug: "octo" }] } });
    expect(await throughGitHub(hosted.url, "octo@example.com")).toEqual(first);
  });

  test("does not enter an account that has a password, or a browser that did not ask", async () => {
    const { email } = await new Person(hosted.url).signUp();
    const { to, account } = await throughGitHub(hosted.url, email);
    expect(account.status).toBe(401);
    expect((await call(hosted.url, new URL(to, hosted.url).href)).body.detail).toMatch(/account with a password/);
    expect((await throughGitHub(hosted.url, "else@example.com", new Person(hosted.url))).account.status).toBe(401);
  });

  test("where sign-up is closed, takes only a verified address that is invited", async () => {
    expect((await throughGitHub(local.url, "stranger@example.com")).to).toContain("sign_up_closed");
    for (const email of ["guest@example.com", "unverified@example.com"]) {
      await local.ours.request("/invitations", { json: { email } });
    }
    expect((await throughGitHub(local.url, `${UNVERIFIED}unverified@example.com`)).account.status).toBe(401);
    expect((await throughGitHub(local.url, "guest@example.com")).account.user.email).toBe("guest@example.com");
  });
});

test("sign-up is closed after the first of several at once, on a local server, and by a misspelt setting", async () => {
  const admitted = firstSignUps.flatMap((each) => (each.status === "fulfilled" ? each.value : []));
  expect(admitted).toHaveLength(1);
  expect((await admitted[0]!.call("/org")).status).toBe(200);
  for (const each of firstSignUps) if (each.status === "rejected") expect(each.reason.message).toMatch(/is closed/);
  await expect(new Person(local.url).signUp()).rejects.toThrow(/Sign-up is closed/);
  for (const env of [{ LOCAL: "true" }, { SIGN_UP: "opn" }]) expect(await isSignUpOpen(env as Env)).toBe(false);
});

test("a local server takes no operator's token that was made for another address, whatever a header says", async () => {
  const statusAs = async (origin: string) => {
    const authorization = `Bearer ${await operatorToken(ROOT_SECRET, origin, Date.now())}`;
    const headers = { authorization, "mf-original-url": `${origin}/api/v1/operator` };
    return (await fetch(`${local.url}/api/v1/operator`, { headers })).status;
  };
  expect([await statusAs(local.url), await statusAs("https://other.example")]).toEqual([200, 403]);
});

test("where sign-up is closed, an invitation opens it for its own address", async () => {
  const [guest, other] = [new Person(local.url), new Person(local.url)];
  const { url } = (await withKey(local.url, local.ours.apiKey)("/invitations", { json: { email: guest.email } })).body;
  await expect(guest.signUp()).rejects.toThrow(/Sign-up is closed/);
  await expect(other.signUp(url.split("/").at(-1))).rejects.toThrow(/This invitation is for/);
  expect((await guest.signUp(url.split("/").at(-1))).org).toBe("ours");
  expect((await call(local.url, `${local.url}/api/auth/sign-up/email`, { json: {} })).status).toBe(404);
});

describe("a local server", () => {
  const statusWith = (url: string, headers: Record<string, string>) =>
    new Promise((resolve, reject) => {
      const sent = httpRequest(`${url}/api/v1/signing-keys`, { headers }, (reply) =>
        resolve(reply.resume().statusCode),
      );
      sent.on("error", reject).end();
    });

  test("checks Host and Origin", async () => {
    const { port } = new URL(local.url);
    expect(await statusWith(local.url, { host: `localhost:${port}`, origin: `http://localhost:${port}` })).toBe(200);
    expect(await statusWith(local.url, { host: `elsewhere.example:${port}` })).toBe(403);
    expect(await statusWith(local.url, { host: "127.0.0.1.elsewhere.example" })).toBe(403);
    expect(await statusWith(local.url, { origin: "http://127.0.0.1:1" })).toBe(403);
    expect(await statusWith(hosted.url, { host: "assay.example" })).toBe(200);
  });

  test("signs one browser in through a link, which a hosted one does not", async () => {
    const link = ({ url, ours }: typeof local) =>
      withKey(url, ours.apiKey)("/auth/links", { json: { next: "/app/ours" } });
    expect((await link(hosted)).status).toBe(403);
    const [browser, { body }] = [new Person(local.url), await link(local)];
    expect((await browser.call(body.url)).headers.get("location")).toBe("/app/ours");
    expect((await browser.call("/account")).body.orgs).toMatchObject([{ slug: "ours", role: "owner" }]);
    expect((await call(local.url, body.url)).status).toBe(410);
    const stale = await link(local);
    await local.db.prepare("update sign_in_links set expires_at = 1").run();
    expect((await call(local.url, stale.body.url)).status).toBe(410);
  });

  test("gives every scope to a home's key that was made with fewer, and never revokes it", async () => {
    await local.db.prepare(`update api_keys set scopes = '["read"]' where name = 'theirs'`).run();
    await addOrg(local.db, "theirs", local.theirs.apiKey);
    const as = withKey(local.url, local.theirs.apiKey);
    expect((await as("/me")).body.scopes).toEqual(Scope.options);
    expect((await as("/me/key", { method: "DELETE" })).status).toBe(409);
    expect((await as("/org")).body.quotas).toBeNull();
  });
});

test.each(["//elsewhere.example", "/\\elsewhere.example", "/\t/elsewhere.example", "https://elsewhere.example", ""])(
  "%j is no path to go to after signing in",
  (next) => expect(LocalPath.safeParse(next).success).toBe(false),
);
