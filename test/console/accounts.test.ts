// A forgotten password and an unverified address, as people meet them: in Chromium, and in a terminal.
import { afterAll, expect, test } from "vitest";
import { startApi } from "../api.ts";
import { faultsOf, openWindow, startBrowser } from "../browser.ts";
import { TestHome } from "../cli.ts";
import { startMailServer } from "../mail.ts";
import { PASSWORD, Person } from "../people.ts";

const [NEW_PASSWORD, ROOT_SECRET] = ["another pass phrase", "the root secret of this test"];
const mail = await startMailServer("127.0.0.1", { disabledCommands: ["STARTTLS"] });
const [{ url, db, ours, stop }, browser] = await Promise.all([startApi({ ...mail.vars, ROOT_SECRET }), startBrowser()]);
const [home, local] = [new TestHome(), new TestHome()];
afterAll(() => Promise.all([stop(), browser.close(), mail.stop(), home.remove(), local.remove()]));

const invite = async (email: string): Promise<string> =>
  ((await (await ours.request("/invitations", { json: { email } })).json()) as { url: string }).url;
const unverify = (email: string) => db.prepare("update users set email_verified = 0 where email = ?").bind(email).run();

test("in a browser: an invitation, a new account, a forgotten password and an address to verify", async () => {
  const [page, email] = [await openWindow(browser, url), "browser@example.com"];
  const press = (name: string) => page.getByRole("button", { name, exact: true }).dblclick();
  const shows = (text: string) => page.getByText(text).waitFor();
  const inspect = async (path?: string) => expect.soft(await faultsOf(page, path)).toEqual([]);

  await inspect(await invite(email));
  await page.getByRole("link", { name: "Create an account" }).click();
  await page.getByLabel("Email").fill(email);
  await press("Mail me a link");
  await shows("A link is on its way");
  await inspect((await mail.take(email, /making/)).link);
  await page.getByLabel("Password").fill(PASSWORD);
  await press("Create account");
  await shows("Your account is made");
  await press("Accept invitation");
  await shows("You have joined");

  await page.context().clearCookies();
  await page.goto("/app/ours/evaluations");
  await page.getByRole("link", { name: "Forgot your password?" }).click();
  await page.getByRole("button", { name: "Mail me a link" }).waitFor();
  await inspect();
  await page.getByLabel("Email").fill(email);
  await press("Mail me a link");
  await shows("a link is on its way");
  const { link } = await mail.take(email, /Reset/);
  await inspect(link);
  await page.getByLabel("New password").fill(NEW_PASSWORD);
  await press("Set password");
  await shows("Your password is changed");
  expect(page.url()).toBe(`${url}/app/ours/evaluations`);
  expect((await page.goto(link))?.status()).toBe(410);
  await inspect();

  await unverify(email);
  await inspect("/account");
  await press("Mail me a link");
  await shows("A link is on its way");
  await page.context().clearCookies();
  await page.goto((await mail.take(email, /Verify/)).link);
  await page.getByLabel("Email").fill(email);
  await page.getByLabel("Password").fill(NEW_PASSWORD);
  await press("Sign in");
  await page.getByRole("button", { name: "Verify address" }).waitFor();
  await inspect();
  await press("Verify address");
  await shows("Your address is verified");

  await page.getByText("Change password").first().click();
  await page.getByLabel("Current password").fill(NEW_PASSWORD);
  await page.getByLabel("New password").fill(PASSWORD);
  await press("Change password");
  await shows("Your password is changed");
  expect((await page.goto("/account"))?.url()).toBe(`${url}/account`);
  expect(mail.unread.filter(({ subject }) => !subject?.includes("was changed"))).toEqual([]);
});

test("in a terminal: the same, and a link from the operator", async () => {
  const email = "terminal@example.com";
  const assay = (words: string[], input = "", env = {}) => home.run([...words, "--json"], { input, env });
  const own = (command: string, input?: string) => assay(["account", command, "--email", email], input);

  const started = await assay(["login", await invite(email), "--sign-up"]);
  expect([started.code, started.json()]).toEqual([3, { url, mailed_to: email }]);
  const joined = await assay(["login", (await mail.take(email, /making/)).link], `${PASSWORD}\n`);
  expect(joined.json()).toMatchObject({ org: { slug: "ours" }, role: "member" });

  expect((await own("change-password", PASSWORD)).stderr).toContain("two lines");
  expect((await own("change-password", `${PASSWORD}\r\n${NEW_PASSWORD}\r\n`)).json()).toEqual({
    email,
    login_renewed: true,
  });
  expect((await assay(["project", "list"])).code).toBe(0);
  const { items } = (await (await ours.request("/keys")).json()) as { items: { name: string; status: string }[] };
  expect(items.filter(({ name }) => name.startsWith(email)).map(({ status }) => status)).toEqual(["active", "revoked"]);

  await unverify(email);
  await own("verify", NEW_PASSWORD);
  expect((await assay(["login", (await mail.take(email, /Verify/)).link], NEW_PASSWORD)).stderr).toContain(
    "is verified",
  );
  await own("reset-password");
  const { link } = await mail.take(email, /Reset/);
  expect([(await assay(["login", link], PASSWORD)).code, (await assay(["login", link], PASSWORD)).code]).toEqual([
    0, 2,
  ]);

  expect((await assay(["account", "reset-link", email])).stderr).toContain("Only the operator");
  const made = await assay(["account", "reset-link", email], "", { ASSAY_ROOT_SECRET: ROOT_SECRET });
  expect((await assay(["login", made.json().url], NEW_PASSWORD)).code).toBe(0);
});

test("with no mail, a local home's operator makes the link", async () => {
  const env = { ASSAY_SERVER_SIGN_UP: "open" };
  const asked = await local.run(["account", "reset-password", "--email", "a@example.com"], { env });
  expect([asked.code, asked.stderr]).toEqual([2, expect.stringContaining("assay account reset-link")]);
  const person = await new Person((await local.run(["serve", "--status", "--json"])).json().url).signUp();
  const page = await openWindow(browser, person.url);
  expect(await faultsOf(page, "/forgot-password")).toEqual([]);
  await page.getByText("assay account reset-link").waitFor();

  await page.goto((await local.run(["account", "reset-link", person.email, "--json"], { env })).json().url);
  await page.getByLabel("New password").fill(NEW_PASSWORD);
  await page.getByRole("button", { name: "Set password" }).click();
  await page.getByText("Your password is changed").waitFor();
  expect((await person.call("/account")).status).toBe(401);
});
