import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readAll } from "../../core/encoding/bytes.ts";
import { KiB, MiB } from "../../core/limits.ts";
import { TaskDigester } from "../../core/tasks/digests.ts";
import { fileOfBytes, type TaskEntry, type TaskFile } from "../../core/tasks/files.ts";
import { zipBytes } from "../../core/tasks/zip.ts";
import { digestBytes, digestStream } from "../../sandbox-runner/engine/host/files.ts";
import { readFolder } from "../../sandbox-runner/engine/task-files/folder.ts";
import { readArchiveFile } from "../../sandbox-runner/engine/tasks/unpack.ts";
import { tempFolder, writeFiles } from "../../test/tasks.ts";
import { writeZip } from "../../test/zip.ts";
import { CHUNK_BYTES, chunksOf } from "./chunks.ts";

const noise = (seed: string, outputLength: number) => createHash("shake128", { outputLength }).update(seed).digest();
const listed = (entries: TaskEntry[]) => new Map(entries.map((entry) => [entry.path, entry]));

const LIST = `
import hashlib, json, sys, zipfile
archive = zipfile.ZipFile(sys.argv[1])
print(json.dumps([
  [each.filename, oct(each.external_attr >> 16), each.compress_type, "sha256:" + hashlib.sha256(archive.read(each)).hexdigest()]
  for each in archive.infolist()
]))`;

test("another program reads the names, modes and contents, and only what shrinks is deflated", async () => {
  const [text, random, large] = [Buffer.alloc(40 * KiB, "words "), noise("a", 40 * KiB), Buffer.alloc(9 * MiB, 1)];
  const file = join(tempFolder(), "a.zip");
  const entries: TaskEntry[] = [
    { ...fileOfBytes("café.txt", text), mode: 0o640 },
    fileOfBytes("random", random),
    fileOfBytes("large", large),
    { type: "dir", path: "empty", mode: 0o700 },
    { type: "link", path: "link", target: "random" },
  ];
  await writeZip(listed(entries), file);
  expect(JSON.parse(execFileSync("python3", ["-c", LIST, file], { encoding: "utf8" }))).toEqual([
    ["café.txt", "0o100640", 8, digestBytes(text)],
    ["random", "0o0", 0, digestBytes(random)],
    ["large", "0o0", 0, digestBytes(large)],
    ["empty/", "0o40700", 0, digestBytes("")],
    ["link", "0o120777", 0, digestBytes("random")],
  ]);
});

test("a folder's files are read whole at every size, and one that has changed since it was listed is refused", async () => {
  const sizes = [0, 1, 128 * KiB, 128 * KiB + 1, 8 * MiB, 8 * MiB + 1];
  const contents = Object.fromEntries(
    sizes.map((size) => [`${size}.bin`, Buffer.alloc(size, noise(`${size}`, 40_001))]),
  );
  const folder = tempFolder();
  writeFiles(folder, contents);
  const [files, file] = [listed(readFolder(folder)), join(tempFolder(), "a.zip")];
  await writeZip(files, file);
  const digester = new TaskDigester(digestStream);
  for (const entry of [...files.values(), ...(await readArchiveFile(file))] as TaskFile[])
    expect((await digester.read(entry)).digest).toBe(digestBytes(contents[entry.path]!));
  const again = await readAll(zipBytes(listed(await readArchiveFile(file))));
  expect(digestBytes(again)).toBe(digestBytes(readFileSync(file)));
  for (const name of [`${8 * MiB}.bin`, `${8 * MiB + 1}.bin`]) {
    appendFileSync(join(folder, name), "more");
    await expect(writeZip(listed([files.get(name)!]), file)).rejects.toThrow(`${name}: it changed while`);
  }
});

test("chunks add up to the ZIP, and a file that grows changes only those near it and the last", async () => {
  const block = noise("block", 20 * KiB);
  const many = Array.from({ length: 2000 }, (_, index) => fileOfBytes(`data/${index}`, block));
  const filesWith = (first: string) =>
    listed([fileOfBytes("Dockerfile", Buffer.from(first)), ...many, fileOfBytes("large", Buffer.alloc(9 * MiB))]);
  const cut = async (first: string) =>
    (await Array.fromAsync(chunksOf(filesWith(first), () => Buffer.alloc(CHUNK_BYTES.most)))).map(({ bytes }) => bytes);
  const [before, after] = [await cut("FROM a"), await cut("FROM another")];
  expect(Buffer.concat(before).equals(Buffer.concat(await Array.fromAsync(zipBytes(filesWith("FROM a")))))).toBe(true);
  const fresh = after.filter((chunk) => !before.some((old) => old.equals(chunk)));
  expect(after.length).toBeGreaterThan(7);
  expect(fresh.length).toBeLessThanOrEqual(3);
});
