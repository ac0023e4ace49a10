import { randomBytes } from "node:crypto";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { Client } from "../../../cli/sdk/index.ts";
import { uploadZip } from "../../../cli/tasks/push.ts";
import { type Bytes, readAll, utf8 } from "../../../core/encoding/bytes.ts";
import { LIMITS, MiB } from "../../../core/limits.ts";
import { fileOfBytes, listTask, type TaskEntry } from "../../../core/tasks/files.ts";
import { zipBytes } from "../../../core/tasks/zip.ts";
import { digestBytes } from "../../../sandbox-runner/engine/host/files.ts";
import { catalog } from "../../../sandbox-runner/engine/task-files/catalog.ts";
import { readFolder } from "../../../sandbox-runner/engine/task-files/folder.ts";
import { loadTask } from "../../../sandbox-runner/engine/task-files/load.ts";
import { unpackTask } from "../../../sandbox-runner/engine/tasks/unpack.ts";
import { startApi } from "../../../test/api.ts";
import { Person, withKey } from "../../../test/people.ts";
import { tempFolder, writeFiles, writeTask } from "../../../test/tasks.ts";

const { url, miniflare, stop } = await startApi();
afterAll(stop);
const owner = await new Person(url).signUp();
const { key: apiKey } = await owner.makeKey("owner");
const [as, client] = [withKey(url, apiKey), new Client({ url, apiKey })];

const filesOf = (entries: TaskEntry[]) => new Map(entries.map((entry) => [entry.path, entry]));
const zipOf = (entries: TaskEntry[]) => readAll(zipBytes(filesOf(entries)));
const wrapped = (name: string, folder: string) =>
  readFolder(folder).map((entry) => ({ ...entry, path: `${name}/${entry.path}` }));
const upload = async (query: string, body: Bytes | ReadableStream) =>
  (await as(`/tasks?${query}`, { method: "POST", body, duplex: "half" })).body;

const root = tempFolder();
const shop = writeFiles(join(root, "environments/families/shop"), {
  "family.toml": "",
  "environment/a": "family",
  "environment/b": "family",
  "environment/large": randomBytes(5 * MiB),
  "tests/test.sh": "true",
});
const member = writeFiles(join(root, "member"), {
  "task.toml": 'metadata.assay.family = "shop"',
  "instruction.md": "Sell.",
  "environment/b": "own",
});
const [memberZip, shopZip] = [await zipOf(wrapped("member", member)), await zipOf(wrapped("shop", shop))];

test("a task's ZIP with its family's is the version that the terminal makes, and stands alone", async () => {
  const [{ facts }, family] = [await loadTask(member), await uploadZip(client, filesOf(wrapped("shop", shop)))];
  const version = await upload(`family=${family}`, memberZip);
  expect(version).toMatchObject({ ...facts, name: "member" });
  const archive = await uploadZip(client, listTask(readFolder(member)).files);
  expect((await as("/task-versions", { json: { name: "again", archive, family } })).body).toMatchObject(facts);

  const stored = await fetch(`${url}/api/v1/blobs/${version.archive}`, {
    headers: { authorization: `Bearer ${apiKey}` },
  });
  const folder = writeFiles(tempFolder(), { "a.zip": Buffer.from(await stored.bytes()) });
  expect((await unpackTask(join(folder, "a.zip"), () => join(folder, "pack"))).facts).toEqual(facts);

  expect([
    await upload("name=x", memberZip),
    await upload(`name=x&family=${archive}`, memberZip),
    await upload(`name=x&family=${family}`, await zipOf(readFolder(writeTask()))),
  ]).toMatchObject([
    { code: "invalid_task", detail: expect.stringContaining("environments/families/shop") },
    { code: "invalid_task", detail: expect.stringContaining("no family.toml") },
    { code: "invalid_request", detail: expect.stringContaining("names no family") },
  ]);
});

test("a family that ships with Assay needs no ZIP", async () => {
  const folder = tempFolder();
  cpSync(catalog().get("skill-constraint")!, folder, { recursive: true });
  const { facts, files } = await loadTask(folder);
  expect(files.has("family.toml")).toBe(true);
  expect(await upload("name=pack", await zipOf(readFolder(folder)))).toMatchObject(facts);
});

test("the console's form takes both ZIPs, and shows a refusal on the form", async () => {
  const path = `/app/${owner.org}/projects/default/tasks`;
  const send = async (name: string, zip: Bytes, family: File) => {
    const form = new FormData();
    form.set("zip", new File([zip], "tâche.zip"));
    form.set("family", family);
    for (const [field, value] of Object.entries({ name, _page: `/app/${owner.org}/tasks` })) form.set(field, value);
    const body = new Response(form);
    const headers = { origin: url, "content-type": body.headers.get("content-type")! };
    return owner.call(url + path, { method: "POST", body: await body.bytes(), headers });
  };
  const none = new File([], "");
  expect((await send("formed", memberZip, new File([shopZip], "shop.zip"))).status).toBe(303);
  expect((await as("/tasks/formed")).body.latest).toMatchObject((await loadTask(member)).facts);
  expect((await send("", await zipOf(readFolder(writeTask())), none)).headers.get("location")).toContain("t%C3%A2che");
  const { body } = await send("typed-name", utf8("x".repeat(3 * MiB)), none);
  expect([body.includes("tâche.zip is not a ZIP"), body.includes("typed-name")]).toEqual([true, true]);
});

test("a ZIP of unstated length is stored whole, and one that is refused leaves nothing", async () => {
  const noise = fileOfBytes("environment/noise", randomBytes(9 * MiB));
  const [good, bad] = [await zipOf([...readFolder(writeTask()), noise]), await zipOf([noise])];
  const { archive } = await upload("name=streamed", ReadableStream.from([good]));
  expect([archive, (await upload("name=x", bad)).code]).toEqual([digestBytes(good), "invalid_task"]);
  const statuses = [(await as(`/blobs/${archive}`)).status, (await as(`/blobs/${digestBytes(bad)}`)).status];
  const { objects } = await ((await miniflare.getR2Bucket("BLOBS")) as any).list({ prefix: "uploads/" });
  expect([statuses, objects.length]).toEqual([[200, 404], 0]);
  const endless = ReadableStream.from([utf8("PK"), new Uint8Array(LIMITS.partBytes)]);
  expect((await upload("name=x", endless)).code).toBe("too_large");
});

test("a task that would not fit in a Worker is refused before its files are read", async () => {
  const many = (count: number, make: (index: number) => TaskEntry) =>
    Array.from({ length: count }, (_, at) => make(at));
  const steps = Array.from({ length: LIMITS.steps }, (_, index) => `s${index}`);
  const stepped = writeTask({
    "task.toml": steps.map((name) => `[[steps]]\nname = "${name}"\n`).join(""),
    ...Object.fromEntries(steps.map((name) => [`steps/${name}/instruction.md`, "Go."])),
  });
  const tests = many(4200, (index) => fileOfBytes(`tests/${index}`, utf8("unread")));
  const links = many(4000, (index) => ({ type: "link", path: `tests/${index}`, target: "x/".repeat(500) }));
  const damaged = Buffer.from(await zipOf([...readFolder(stepped), ...tests]));
  damaged.write("UNREAD", damaged.indexOf("unread"));
  expect([await upload("name=x", damaged), await upload("name=x", await zipOf(links))]).toMatchObject([
    { code: "too_large", detail: expect.stringContaining("steps and services") },
    { code: "too_large", detail: expect.stringContaining("link targets") },
  ]);
});
