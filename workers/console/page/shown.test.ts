import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { startApi } from "../../../test/api.ts";
import { PASSWORD, Person } from "../../../test/people.ts";
import { wrapWorker } from "../../../test/wrap-worker.ts";

const { url, state, stop } = await startApi({}, undefined, await wrapWorker("hasty-worker.js"));
afterAll(stop);
const owner = await new Person(url).signUp();
const admin = await owner.recruit("admin");

function post(as: Person, path: string, fields: Record<string, string>) {
  const headers = { "content-type": "application/x-www-form-urlencoded", origin: url };
  return as.call(url + path, { method: "POST", body: new URLSearchParams(fields).toString(), headers });
}
async function createKey(name: string): Promise<string> {
  const { headers } = await post(owner, `/app/${owner.org}/settings/keys`, { name, scopes: "read", once: "1" });
  return url + headers.get("location");
}

test("a new key is made once, shown only to its maker, and stored nowhere in the clear", async () => {
  const [at, again] = await Promise.all([createKey("CI"), createKey("CI")]);
  expect([again, (await owner.call("/keys")).body.items.length]).toEqual([at, 1]);
  const [key] = /assay_\w{40}/.exec((await owner.call(at)).body)!;
  expect((await owner.call(at)).body).toContain(key);
  expect([(await admin.call(at)).status, (await new Person(url).call(at)).status]).toEqual([410, 303]);

  const visitor = new Person(url);
  await post(visitor, "/sign-in", { email: owner.email, password: PASSWORD, once: "1" });
  const [, cookie] = [...visitor.cookies].find(([name]) => name.endsWith("session_token"))!;
  const files = readdirSync(state, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.some(({ parentPath }) => parentPath.includes("Receipt"))).toBe(true);
  const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1")).join("");
  expect([key, PASSWORD, cookie].filter((secret) => stored.includes(secret))).toEqual([]);
});

test("a sign-in is not repeated for one who has the form's key but not the password", async () => {
  await post(new Person(url), "/sign-in", { email: admin.email, password: PASSWORD, once: "2" });
  const guess = await post(new Person(url), "/sign-in", { email: admin.email, password: "a guess", once: "2" });
  expect([guess.status, guess.headers.getSetCookie()]).toEqual([401, []]);
});

test("after ten minutes a new key is shown no more", async () => {
  await owner.call(`${url}/hurry`);
  const at = await createKey("later");
  await expect.poll(async () => (await owner.call(at)).status).toBe(410);
});
