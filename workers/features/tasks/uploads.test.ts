import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { pushTasks, uploadZip } from "../../../cli/tasks/push.ts";
import { MiB } from "../../../core/limits.ts";
import { digestBytes } from "../../../sandbox-runner/engine/host/files.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../../test/api.ts";
import { tempFolder, writeTask } from "../../../test/tasks.ts";

const api = await startApi();
afterAll(() => api.stop());

test("archives that are inspected at the same time do not wait on each other", async () => {
  const { client, request } = api.ours;
  // Past one window of the reader, so that each request waits on R2 in the middle of a file.
  const [task] = await loadTasks([writeTask({ "environment/data.bin": randomBytes(9 * MiB) })]);
  const archive = await uploadZip(client, task!.files);
  const push = (_: unknown, index: number) => request("/task-versions", { json: { name: `copy-${index}`, archive } });
  const replies = await Promise.all(Array.from({ length: 6 }, push));
  expect(replies.map(({ status }) => status)).toEqual(Array(6).fill(201));
});

test("a version with one test changed sends little, and its archive comes back whole", async () => {
  const { client, request } = api.ours;
  const folder = writeTask({ "environment/data.bin": randomBytes(11 * MiB) }, "large");
  await pushTasks(client, await loadTasks([folder]));
  writeFileSync(join(folder, "tests/more.txt"), "more");
  const tasks = await loadTasks([folder]);
  const send = vi.spyOn(client.connection, "send");
  const [version] = await pushTasks(client, tasks);
  const sent = send.mock.calls.reduce((sum, [, { bytes }]) => sum + (bytes?.length ?? 0), 0);
  send.mockRestore();
  expect(version).toMatchObject(tasks[0]!.facts);
  expect(sent).toBeLessThan(4 * MiB);
  const { latest } = (await (await request("/tasks/large")).json()) as any;
  expect(digestBytes(await (await request(`/blobs/${latest.archive}`)).bytes())).toBe(latest.archive);
});

test("a large file that is deflated has its digest, and is refused if it is damaged or a bomb", async () => {
  const folder = writeTask({ "environment/data.txt": randomBytes(3 * MiB).toString("hex") });
  const file = join(tempFolder(), "a.zip");
  execFileSync("python3", ["-m", "zipfile", "-c", file, folder]);
  const zip = readFileSync(file);
  const upload = async (body: Buffer) => {
    const headers = { "content-type": "application/zip" };
    return (await api.ours.request("/tasks?name=deflated", { method: "POST", body, headers })).json();
  };
  expect(await upload(zip)).toMatchObject({ digest: (await loadTasks([folder]))[0]!.facts.digest });
  expect(await upload(Buffer.from(zip).fill(255, MiB, MiB + 999))).toMatchObject({ code: "invalid_task" });
  const name = "greeting/environment/data.txt";
  for (const stated of [2 * MiB, 10]) {
    zip.writeUInt32LE(stated, zip.indexOf(name) - 8);
    zip.writeUInt32LE(stated, zip.lastIndexOf(name) - 22);
    expect(await upload(zip)).toMatchObject({ detail: expect.stringContaining("larger than the archive states") });
  }
});

test("a deflated file that outlasts the windows it is read through has one digest everywhere", async () => {
  const folder = writeTask({ "environment/data.bin": randomBytes(17 * MiB), "environment/empty": "" });
  const file = join(tempFolder(), "a.zip");
  execFileSync("python3", ["-m", "zipfile", "-c", file, folder]);
  const [own, zipped] = await loadTasks([folder, file]);
  const headers = { "content-type": "application/zip" };
  const reply = await api.ours.request("/tasks?name=long", { method: "POST", body: readFileSync(file), headers });
  expect([zipped!.facts, await reply.json()]).toMatchObject([own!.facts, own!.facts]);
});

test("chunks make a blob only under its own digest, and only for their own org", async () => {
  const { ours, theirs } = api;
  const [one, two, whole] = [digestBytes("one "), digestBytes("two"), digestBytes("one twoone ")];
  const codeOf = async (reply: Promise<Response>) => ((await (await reply).json()) as any).code ?? "ok";
  const put = (digest: string, body: string) => codeOf(ours.request(`/chunks/${digest}`, { method: "PUT", body }));
  const joined = (chunks: string[], org = ours) =>
    codeOf(org.request(`/blobs/${whole}/chunks`, { method: "PUT", json: { chunks } }));
  expect([await put(one, "one "), await put(two, "TWO")]).toEqual(["ok", "digest_mismatch"]);
  expect(await joined([one, two, one])).toBe("blob_missing");
  await put(two, "two");
  expect([await joined([two, one, one]), await joined([one, two, one], theirs)]).toEqual([
    "digest_mismatch",
    "blob_missing",
  ]);
  expect(await codeOf(ours.request(`/blobs/${whole}`))).toBe("not_found");
  expect([await joined([one, two, one]), await joined([one, two, one])]).toEqual(["ok", "ok"]);
  expect(await (await ours.request(`/blobs/${whole}`)).text()).toBe("one twoone ");
  expect(await codeOf(theirs.request(`/blobs/${whole}`))).toBe("not_found");
});
