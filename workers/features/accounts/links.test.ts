// Mail leaves real workerd over TLS: by STARTTLS from the server whose sign-up is open, and from the start from the other.
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { OperatorConnection } from "../../../cli/connection/operator.ts";
import { NewLink } from "../../../core/accounts/account.ts";
import { ACCOUNT_LIMITS } from "../../../core/accounts/limits.ts";
import { startApi } from "../../../test/api.ts";
import { GITHUB_APP, gitHubSignIn, throughGitHub, UNVERIFIED } from "../../../test/github-sign-in.ts";
import { ELSEWHERE, makeCertificate, startMailServer } from "../../../test/mail.ts";
import { call, PASSWORD, Person, withKey } from "../../../test/people.ts";
import { startReceiver } from "../../../test/receiver.ts";
import { wrapWorker } from "../../../test/wrap-worker.ts";

const [NEW_PASSWORD, ROOT_SECRET] = ["another pass phrase", "the root secret of this test"];
const certificate = makeCertificate();
vi.stubEnv("NODE_EXTRA_CA_CERTS", certificate.file);
const relay = await startReceiver(async (response, { url, method, headers, body }) => {
  const init = { method, headers: { authorization: headers.authorization ?? "" }, body: body || undefined };
  const reply = await gitHubSignIn(new Request(decodeURIComponent(url.pathname.slice(1)), init));
  response.writeHead(reply.status, { "content-type": "application/json" }).end(await reply.text());
});

async function start(SIGN_UP: string, secure: boolean, bundle?: string) {
  const mail = await startMailServer(ELSEWHERE, { ...certificate, secure });
  const vars = { ...mail.vars, ...GITHUB_APP, SIGN_UP, ROOT_SECRET, RELAY_URL: relay.url };
  return { ...(await startApi(vars, undefined, bundle)), mail };
}
const [open, closed] = [await start("open", false, await wrapWorker("relayed-worker.js")), await start("first", true)];
afterAll(() => Promise.all([open.stop(), closed.stop(), open.mail.stop(), closed.mail.stop()]).finally(relay.stop));

const post = (person: Person, path: string, json: object = {}) => person.call(path, { json });
const choose = (person: Person, token: string, password = NEW_PASSWORD) =>
  post(person, "/auth/password", { token, password });
const signIn = async ({ url, email }: Person, password: string) =>
  (await post(new Person(url), "/auth/sign-in", { email, password })).status;

async function signUpByMail(person = new Person(open.url)): Promise<Person> {
  await post(person, "/auth/sign-up-mail", { email: person.email });
  const { body } = await choose(person, (await open.mail.take(person.email, /making/)).token, PASSWORD);
  return Object.assign(person, { id: body.user.id, org: body.orgs[0].slug });
}

async function resetToken({ email }: Person, { url, mail } = open): Promise<string> {
  await post(new Person(url), "/auth/reset-mail", { email });
  return (await mail.take(email, /Reset/)).token;
}

/** As every account with a password was before its server had mail. */
const unverify = ({ id }: Person) => open.db.prepare("update users set email_verified = 0 where id = ?").bind(id).run();

const ada = await signUpByMail();

describe("where anyone may sign up", () => {
  test("an account starts with a mailed link, and no reply says who has one", async () => {
    const stranger = new Person(open.url);
    const answersFor = async (email: string) => {
      const { url } = (await ada.call("/invitations", { json: { email }, headers: { "assay-org": second } })).body;
      const invitation = url.split("/").at(-1);
      const replies = [
        await post(stranger, "/auth/reset-mail", { email }),
        await post(stranger, "/auth/sign-up-mail", { email }),
        await post(stranger, "/auth/sign-up", { email, password: NEW_PASSWORD }),
        await post(stranger, "/auth/sign-up", { email, password: NEW_PASSWORD, invitation }),
        await post(stranger, "/auth/invitation", { token: invitation }),
      ];
      const { to } = await throughGitHub(open.url, UNVERIFIED + email);
      return [
        ...replies.map(({ status, body }) => [status, body.detail, body.has_account]),
        [new URL(to, open.url).searchParams.get("error")],
      ];
    };
    const second = (await post(ada, "/account/orgs", { slug: "second" })).body.slug;
    const known = await signUpByMail();
    const answers = await answersFor(known.email);
    expect(answers.map(([status]) => status)).toEqual([202, 202, 403, 403, 200, "account_not_linked"]);
    expect(await answersFor(stranger.email)).toEqual(answers);

    await Promise.all([open.mail.take(known.email, /Reset/), open.mail.take(known.email, /already/)]);
    const mail = await open.mail.take(stranger.email, /making/);
    expect([mail.isSecure, mail.link]).toEqual([true, `${open.url}/password/${mail.token}`]);
    expect(open.mail.unread.filter(({ recipients }) => recipients.includes(stranger.email))).toEqual([]);
    expect(await choose(stranger, mail.token)).toMatchObject({
      body: { email_verified: true, orgs: [{ role: "owner" }] },
    });
  });

  test("an account from before mail works, but joins no org and no GitHub user until it is verified", async () => {
    const old = await signUpByMail();
    await unverify(old);
    expect([await signIn(old, PASSWORD), (await post(old, "/keys", { name: "ci" })).status]).toEqual([200, 201]);
    const invitation = { token: (await post(ada, "/invitations", { email: old.email })).body.url.split("/").at(-1) };
    expect((await post(old, "/account/invitations", invitation)).body).toMatchObject({
      status: 403,
      detail: expect.stringMatching(/^Verify/),
    });
    expect((await throughGitHub(open.url, old.email)).account.status).toBe(401);

    await post(old, "/account/verification-mail");
    const { token } = await open.mail.take(old.email, /Verify/);
    expect((await choose(old, token)).status).toBe(410);
    const verifyAs = async (person: Person) => (await post(person, "/account/verification", { token })).status;
    expect([await verifyAs(new Person(open.url)), await verifyAs(ada)]).toEqual([401, 403]);
    expect([await verifyAs(old), await verifyAs(old)]).toEqual([200, 410]);

    expect((await post(old, "/account/invitations", invitation)).status).toBe(200);
    expect((await throughGitHub(open.url, UNVERIFIED + old.email)).account.status).toBe(401);
    expect((await throughGitHub(open.url, old.email)).account).toMatchObject({
      user: { id: old.id },
      email_verified: true,
    });
    const { items } = (await old.call(`/audit?target=${old.id}`)).body;
    expect(items).toMatchObject([{ action: "linkGitHub" }, { action: "verifyAddress" }]);
  });

  test("an address's owner takes an unverified account back from a GitHub user", async () => {
    const owner = new Person(open.url);
    const { account } = await throughGitHub(open.url, owner.email);
    await unverify(account.user);
    expect((await choose(owner, await resetToken(owner))).body).toMatchObject({
      user: account.user,
      email_verified: true,
    });
    const ways = await open.db
      .prepare("select provider_id from user_accounts where user_id = ?")
      .bind(account.user.id)
      .all();
    expect(ways.results).toEqual([{ provider_id: "credential" }]);
  });
});

describe("a reset", () => {
  test("works once, ends browsers, logins and other links, and is told and recorded", async () => {
    const person = await signUpByMail();
    const login = (await post(person, "/keys", { name: `${person.email} on laptop` })).body;
    const [first, second] = [await resetToken(person), await resetToken(person)];
    expect(JSON.stringify(await open.db.prepare("select * from address_links").all())).not.toContain(first);
    expect((await call(open.url, `${open.url}/password/${first}`)).status).toBe(200);
    expect((await choose(person, first, "short")).body.fields).toEqual(["password"]);

    const browsers = [new Person(open.url), new Person(open.url)];
    const statuses = (await Promise.all(browsers.map((each) => choose(each, first)))).map(({ status }) => status);
    expect(statuses.toSorted((a, b) => a - b)).toEqual([200, 410]);
    expect((await choose(person, second)).status).toBe(410);
    expect([(await person.call("/account")).status, (await withKey(open.url, login.key)("/me")).status]).toEqual([
      401, 401,
    ]);
    expect([await signIn(person, PASSWORD), await signIn(person, NEW_PASSWORD)]).toEqual([401, 200]);
    await open.mail.take(person.email, /was changed/);
    const { body } = await browsers[statuses.indexOf(200)]!.call(`/audit?action=setPassword&org=${person.org}`);
    expect(body.items).toMatchObject([{ target: person.id, details: { proof: "mail", revoked_keys: login.id } }]);
  });

  test("has a link that ends after its time", async () => {
    const token = await resetToken(ada);
    const earlier = "update address_links set expires_at = expires_at - ? where email = ?";
    await open.db.prepare(earlier).bind(ACCOUNT_LIMITS.passwordLinkMs, ada.email).run();
    expect((await choose(new Person(open.url), token)).status).toBe(410);
  });

  test("may be asked for only so often, for one address or from one network", async () => {
    const { hourlyMailsPerAddress, hourlyMailsPerNetwork } = ACCOUNT_LIMITS;
    const accepted = async (count: number, ask: (at: number) => [Person, string]) => {
      const asked = Array.from({ length: count }, (_, at) => ask(at));
      const replies = await Promise.all(asked.map(([person, email]) => post(person, "/auth/reset-mail", { email })));
      return Map.groupBy(replies, ({ status }) => status);
    };
    const one = new Person(open.url);
    expect((await accepted(hourlyMailsPerAddress + 1, () => [new Person(open.url), one.email])).get(429)).toHaveLength(
      1,
    );
    expect((await accepted(hourlyMailsPerNetwork + 1, (at) => [one, `n${at}@example.com`])).get(429)).toHaveLength(1);
  });

  test("takes one address, and a path on this server", async () => {
    const json = { email: "a@example.com\r\nBcc: b@example.com", next: "//elsewhere.example" };
    expect((await post(ada, "/auth/reset-mail", json)).body).toMatchObject({ status: 400, fields: ["email", "next"] });
  });
});

test("a mail server that stops offering TLS gets no password, and only a signed-in user learns that mail failed", async () => {
  const person = await signUpByMail();
  await unverify(person);
  open.mail.server.options.disabledCommands = ["STARTTLS"];
  onTestFinished(() => void (open.mail.server.options.disabledCommands = []));
  expect((await post(person, "/account/verification-mail")).status).toBe(503);
  expect((await post(person, "/auth/reset-mail", { email: person.email })).status).toBe(202);
  expect(new Set(open.mail.logins.map(({ isSecure }) => isSecure))).toEqual(new Set([true]));
});

test("where sign-up is closed, an account needs no mail first, and the operator's link verifies nothing", async () => {
  const first = await new Person(closed.url).signUp();
  expect((await closed.mail.take(first.email, /Verify/)).isSecure).toBe(true);
  expect((await post(first, "/auth/sign-up-mail", { email: "a@example.com" })).status).toBe(403);

  const linkFor = (email: string) =>
    new OperatorConnection(closed.url, ROOT_SECRET).json(NewLink, "/operator/reset-links", { json: { email } });
  await expect(linkFor("a@example.com")).rejects.toMatchObject({ code: "not_found" });
  const { url } = await linkFor(first.email);
  expect((await choose(first, url.split("/").at(-1)!)).body).toMatchObject({ email_verified: false });
  expect((await first.call(`/audit?target=${first.id}`)).body.items).toMatchObject([
    { action: "setPassword", details: { proof: "operator" } },
    { action: "createResetLink", actor: { id: "operator" } },
  ]);
  expect((await choose(first, await resetToken(first, closed))).body).toMatchObject({ email_verified: true });
});
