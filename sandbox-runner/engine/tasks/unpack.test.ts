import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fromUtf8 } from "../../../core/encoding/bytes.ts";
import type { Folder } from "../../../core/tasks/spec.ts";
import { differingParts } from "../../../core/tasks/version.ts";
import { type Files, tempFolder, writeTask } from "../../../test/tasks.ts";
import { writeZip } from "../../../test/zip.ts";
import { readContent } from "../snapshots/tree.ts";
import { loadTasks } from "../task-files/load.ts";
import { type UnpackedTask, type Unpacking, unpackTask } from "./unpack.ts";

const FILES = {
  "environment/run.sh": "ls\r\n",
  "environment/.DS_Store": "x",
  "environment/keys/id": "k",
  "environment/tool": "t",
  "tests/helper.sh": "ls\r\n",
};
const MODES = { "environment/keys": 0o700, "environment/keys/id": 0o400, "environment/tool": 0o775 };

function write(files: Files, modes: Record<string, number> = {}): string {
  const folder = writeTask(files);
  for (const [path, mode] of Object.entries(modes)) chmodSync(join(folder, path), mode);
  return folder;
}

const load = async (path: string) => (await loadTasks([path]))[0]!;

function unpack(zip: string, options?: Unpacking) {
  const scratch = tempFolder();
  let count = 0;
  return unpackTask(zip, () => join(scratch, String(count++)), options);
}

async function upload(folder: string, options?: Unpacking) {
  const [zip, { files, facts }] = [join(tempFolder(), "a.zip"), await load(folder)];
  await writeZip(files, zip);
  return unpack(zip, { digest: facts.digest, ...options });
}

/** As another program packs it, with every mode and all litter. */
function packed(folder: string): string {
  const zip = join(tempFolder(), "greeting.zip");
  execFileSync("python3", ["-m", "zipfile", "-c", zip, folder]);
  return zip;
}

async function seen(task: UnpackedTask, folder: Folder = task.spec.environment.context) {
  const rows: Record<string, string> = {};
  for (const [path, node] of await task.place(folder, "/"))
    if (node.type !== "link")
      rows[path] = `${node.mode.toString(8)} ${node.type === "file" ? fromUtf8(await readContent(node)) : ""}`;
  return rows;
}

const REPAIRED = { "/keys/id": "644 k", "/run.sh": "755 ls\n", "/tool": "644 t" };

test("the agent gets environment/ as it was saved, from a folder or its ZIP", async () => {
  const folder = write(FILES, MODES);
  const expected = {
    "/.DS_Store": "644 x",
    "/keys": "700 ",
    "/keys/id": "400 k",
    "/run.sh": "644 ls\r\n",
    "/tool": "755 t",
  };
  expect(await seen(await upload(folder))).toEqual(expected);
  const zipped = await unpack(packed(folder));
  expect([await seen(zipped), zipped.facts]).toEqual([expected, (await load(folder)).facts]);
  expect(await seen(await upload(folder, { asRepaired: true }))).toEqual(REPAIRED);
});

test("a grader's helpers are repaired only if the grader itself had to be", async () => {
  const testsOf = async (files: Files) => {
    const task = await upload(write({ ...FILES, ...files }));
    return seen(task, task.spec.steps[0]!.grader.files);
  };
  expect(await testsOf({ "tests/test.sh": "a\n" })).toEqual({ "/test.sh": "755 a\n", "/helper.sh": "755 ls\r\n" });
  expect(await testsOf({ "tests/test.sh": "a\r\n" })).toEqual({ "/test.sh": "755 a\n", "/helper.sh": "755 ls\n" });
});

test("a mode makes another version, on which earlier work cannot be regraded", async () => {
  const [a, b] = [await load(write(FILES)), await load(write(FILES, { "environment/run.sh": 0o755 }))];
  expect(a.facts.digest).not.toBe(b.facts.digest);
  expect(differingParts(a.facts, b.facts)).toEqual(["environment"]);
});

test("an archive that release 0.1.0 stored opens under the digests that it gave", async () => {
  const zip = packed(write(FILES, MODES));
  const digest = "sha256:72435cdb8634a2e0051ec0b4bbf41a4042e990c293c959ac5aad07e1c8fc26fe";
  const task = await unpack(zip, { digest, asRepaired: true });
  expect(await seen(task)).toEqual(REPAIRED);
  expect((await load(zip)).facts.digests.environment).toBe(
    "sha256:a7445ac69c890a2b3c121630973d59b56de607af195fc74e0607c88677fe99e0",
  );
  await expect(unpack(zip, { digest: digest.replace(/.$/, "x") })).rejects.toThrow("does not hold the task");
});
