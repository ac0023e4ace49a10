import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32, deflateRawSync } from "node:zlib";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readUpTo } from "../../core/encoding/bytes.ts";
import { LIMITS, MiB } from "../../core/limits.ts";
import { Problem } from "../../core/problems.ts";
import { readArchive } from "../../core/tasks/archive.ts";
import { listTask } from "../../core/tasks/files.ts";
import { loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import { seeded } from "../../test/fuzz/fuzz.ts";
import { GREETING_TASK, graderThatChecks, tempFolder, writeFiles, writeTask } from "../../test/tasks.ts";
import { oracle, trialOf } from "../../test/trials.ts";
import { writeZip } from "../../test/zip.ts";

type Member = [name: string, content: string | Buffer, odd?: { size?: number; isLink?: boolean; flags?: number }];

/** A ZIP as old Windows tools write it: no Unix modes, no folder entries, no UTF-8 flag, and no checks. */
function zipOf(members: Member[]): Buffer {
  const words = (...values: number[]) => Buffer.from(Uint16Array.from(values).buffer);
  const longs = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
  const [bodies, directory]: [Buffer[], Buffer[]] = [[], []];
  let offset = 0;
  for (const [path, content, { size, isLink, flags = 0 } = {}] of members) {
    const [name, plain] = [Buffer.from(path), Buffer.from(content)];
    const data = plain.length > 0 ? deflateRawSync(plain) : plain;
    const sizes = longs(crc32(plain), data.length, size ?? plain.length);
    const header = [words(20, flags, plain.length > 0 ? 8 : 0, 0, 33), sizes, words(name.length, 0)];
    const body = Buffer.concat([longs(0x04034b50), ...header, name, data]);
    const place = longs(isLink ? 0o120777 * 65536 : 0, offset);
    directory.push(
      Buffer.concat([longs(0x02014b50), words(isLink ? 0x314 : 20), ...header, words(0, 0, 0), place, name]),
    );
    bodies.push(body);
    offset += body.length;
  }
  const index = Buffer.concat(directory);
  const end = [longs(0x06054b50), words(0, 0, members.length, members.length), longs(index.length, offset), words(0)];
  return Buffer.concat([...bodies, index, ...end]);
}

function saved(zip: Buffer, name = "greeting.zip"): string {
  const file = join(tempFolder(), name);
  writeFileSync(file, zip);
  return file;
}

const load = async (path: string) => (await loadTasks([path]))[0]!;
const entriesOf = (zip: Buffer) =>
  readArchive({
    size: zip.length,
    read: async (offset, length) => new Uint8Array(zip.subarray(offset, offset + length)),
  });

const FILES = {
  ...(GREETING_TASK as Record<string, string>),
  "environment/menu du café.txt": "hello\n",
  "environment/bin/greet": "#!/bin/sh\ncat 'menu du café.txt'\n",
  "solution/solve.sh": "bin/greet > greeting.txt",
};
const CLEAN: Member[] = Object.entries(FILES);
const renamed = (change: (name: string) => string) => CLEAN.map(([name, text]): Member => [change(name), text]);
const LITTER: Member[] = [
  ["__MACOSX/greeting/._task.toml", "x"],
  ["greeting/.DS_Store", "x"],
  ["greeting/tests/._test.sh", "x"],
  ["greeting/.git/HEAD", "x"],
];
const EVERYTHING = [...LITTER, ...renamed((name) => `greeting/${name}`.replaceAll("/", "\\").normalize("NFD"))];

test.each<[string, Member[]]>([
  ["no Unix modes", CLEAN],
  ["another order", CLEAN.toReversed()],
  ["a wrapping folder", renamed((name) => `greeting/${name}`)],
  ["a leading ./", renamed((name) => `./${name}`)],
  ["folder entries", [["tests/", ""], ["environment\\", ""], ...CLEAN]],
  ["backslashes", renamed((name) => name.replaceAll("/", "\\"))],
  ["decomposed accents", renamed((name) => name.normalize("NFD"))],
  ["litter, and all of these", EVERYTHING],
])("a ZIP with %s has its folder's name and digests", async (_, members) => {
  const written = writeTask(FILES);
  chmodSync(join(written, "environment/bin/greet"), 0o755);
  const [folder, zip] = [await load(written), await load(saved(zipOf(members), "greeting.ZIP"))];
  expect({ name: zip.name, ...zip.facts }).toEqual({ name: "greeting", ...folder.facts });
});

test("such a ZIP scores 1 in real boxes", async () => {
  expect(await trialOf(saved(zipOf(EVERYTHING)), oracle)).toMatchObject({ status: "scored", reward: 1 });
});

test("links, empty folders and binary files survive the upload", async () => {
  const task = writeTask({
    "shared/words.txt": "hello\n",
    "environment/caf\u0065\u0301.bin": new Uint8Array([0, 255, 13, 10]),
    "environment/accent": { link: "caf\u0065\u0301.bin" },
    "environment/outward": { link: "../shared/words.txt" },
    "environment/roundabout": { link: "../environment/outward" },
    "environment/back": { link: "../environment/accent" },
    "environment/empty/": "",
    "tests/test.sh": graderThatChecks(
      '[ -d empty -a -L accent -a "$(cat roundabout)" = hello ] && printf "\\0\\377\\r\\n" | cmp - accent && cmp accent back',
    ),
  });
  expect(await trialOf(task, oracle)).toMatchObject({ status: "scored", reward: 1 });
});

test.each<[string, Member[], RegExp]>([
  ["..", [["tests/../../x", "x"]], /"\.\." leaves the task/],
  [".. with backslashes", [["..\\x", "x"]], /"\.\." leaves the task/],
  ["an absolute path", [["/x", "x"]], /absolute path/],
  ["a drive letter", [["C:\\x", "x"]], /absolute path/],
  ["a control character", [["a\nb", "x"]], /control character/],
  ["a link upward", [["environment/x", "../../x", { isLink: true }]], /environment\/x: the link leaves the task/],
  ["an absolute link", [["x", "/x", { isLink: true }]], /x: the link leaves the task/],
  [
    "a link that leaves through another",
    [
      ["a/up", "..", { isLink: true }],
      ["b", "a/up/..", { isLink: true }],
    ],
    /b: the link leaves/,
  ],
  ["a link to itself", [["x", "x", { isLink: true }]], /leads back to itself/],
  ["a link to the tests", [["environment/x", "../tests", { isLink: true }]], /would show the hidden tests/],
  [
    "a file under a link",
    [
      ["x", "tests", { isLink: true }],
      ["x/y", "y"],
    ],
    /both a link and a folder/,
  ],
  ["a name twice", [["task.toml", ""]], /task\.toml: the name appears twice/],
  ["a name twice, by its accents", [["environment/menu du café.txt".normalize("NFD"), "x"]], /appears twice/],
  ["a password", [["x", "x", { flags: 1 }]], /encrypted/],
  ["a stated size past the limit", [["x", "x", { size: LIMITS.taskBytes }]], /more than 2 GiB/],
  ["a size that lies", [["x", Buffer.alloc(16 * MiB), { size: 10 }]], /x: cannot be unpacked/],
  ["a large size that lies", [["x", Buffer.alloc(16 * MiB), { size: 2 * MiB }]], /x: .*larger than the archive states/],
  ["a file that is cut short", [["x", "x", { size: 2 }]], /x: cannot be unpacked \(it is cut short/],
  ["too deep a path", [[`${"a/".repeat(LIMITS.taskPathDepth)}x`, "x"]], /more than 64 folders deep/],
  [
    "too many files",
    Array.from({ length: LIMITS.taskEntries }, (_, n): Member => [`${n}`, ""]),
    /more than 25000 files/,
  ],
])("a ZIP with %s is refused", async (_, extra, message) => {
  await expect(load(saved(zipOf([...CLEAN, ...extra])))).rejects.toThrow(message);
});

test("a ZIP whose files share bytes, or whose headers disagree with its directory, is refused", async () => {
  const zip = zipOf([["a", "same"], ["b", "same"], ...CLEAN]);
  const second = zip.indexOf("PK\x01\x02", zip.indexOf("PK\x01\x02") + 1);
  const changed = (at: number, word: number) =>
    saved(Buffer.from(zip).fill(Buffer.from(Uint32Array.of(word).buffer), at, at + 4));
  await expect(load(changed(second + 42, 0))).rejects.toThrow(/cannot be unpacked \(it overlaps/);
  // The first header's method, checksum and sizes.
  for (const at of [8, 14, 18, 22]) await expect(load(changed(at, 99))).rejects.toThrow(/a: .*directory disagree/);
});

test.each([
  ["a pipe", ""],
  ["a pipe, as Zip64", "force_zip64=True"],
])("a ZIP that was written to %s has its sizes after each file, and they must be right", async (_, option) => {
  const script = `import sys, zipfile\nwith zipfile.ZipFile(sys.stdout.buffer, "w") as z, z.open("a", "w", ${option}) as a: a.write(b"text")`;
  const zip = execFileSync("python3", ["-c", script]);
  expect((await contentsOf(zip)).rows).toEqual([{ path: "a", content: "text" }]);
  zip[zip.indexOf("PK\x07\x08") + 8]!++;
  await expect(contentsOf(zip)).rejects.toThrow(/directory disagree/);
});

test("links to folders of links cannot multiply without end", async () => {
  const links = ["environment", "d1", "d2", "d3", "d4", "d5", "d6", "d7"].flatMap((folder, level) =>
    Array.from({ length: 20 }, (_, n): Member => [`${folder}/${n}`, `../d${level + 1}`, { isLink: true }]),
  );
  await expect(load(saved(zipOf([...CLEAN, ...links])))).rejects.toThrow(/more than 1000 links to folders/);
});

test("a ZIP cut short, and one with two tasks, are named as such", async () => {
  await expect(load(saved(zipOf(CLEAN).subarray(0, 300)))).rejects.toThrow(/not a readable ZIP/);
  const two = [...renamed((name) => `a/${name}`), ...renamed((name) => `b/${name}`)];
  await expect(load(saved(zipOf(two)))).rejects.toThrow(/There is a\/task\.toml: give one task/);
});

test("reading a task executes nothing", async () => {
  const mark = join(tempFolder(), "ran");
  const script = `#!/bin/sh\ntouch ${mark}\n`;
  const { facts } = await load(
    writeTask({
      "task.toml": `[environment.env]\nA = "$(touch ${mark})"\n`,
      "environment/Dockerfile": `FROM x\nARG A=$(touch ${mark})\nRUN touch ${mark}\n`,
      "tests/test.sh": script,
      "solution/solve.sh": script,
      ".git/hooks/post-checkout": script,
    }),
  );
  expect([facts.files, existsSync(mark)]).toEqual([5, false]);
});

test("SWE-bench rows are refused, as a file, in a folder and in a ZIP", async () => {
  const rows = `${JSON.stringify({ instance_id: "a__b-1", base_commit: "c", FAIL_TO_PASS: [], PASS_TO_PASS: [] })}\n`;
  const folder = writeFiles(tempFolder(), { "rows.jsonl": rows });
  for (const path of [folder, join(folder, "rows.jsonl"), saved(zipOf([["rows.json", rows]]))]) {
    await expect(load(path)).rejects.toMatchObject({
      code: "unsupported_task",
      message: expect.stringContaining("holds SWE-bench rows"),
    });
  }
});

const name = fc.constantFrom("a", "b", "é", "e\u0301", "a b", "..", ".", "", "C:", ".DS_Store", "task.toml");
const path = fc
  .tuple(fc.array(name, { minLength: 1, maxLength: 3 }), fc.constantFrom("/", "\\"))
  .map(([parts, slash]) => parts.join(slash));
const members = fc.array(fc.tuple(path, path, fc.record({ isLink: fc.nat(4).map((n) => n === 0) })), { maxLength: 4 });

async function contentsOf(zip: Buffer) {
  const { files } = listTask(await entriesOf(zip));
  const rows = [];
  for (const [path, entry] of files) {
    const content = entry.type === "file" ? Buffer.from((await readUpTo(entry.read(), MiB))!).toString() : entry;
    rows.push({ path, content });
  }
  return { files, rows };
}

function refusal(error: unknown): null {
  expect(error).toBeInstanceOf(Problem);
  return null;
}

test("any names give a refusal, or clean paths that no order or repacking changes", async () => {
  const file = join(tempFolder(), "again.zip");
  let accepted = 0;
  const property = fc.asyncProperty(members, async (some) => {
    const all: Member[] = [["task.toml", "x"], ...some];
    const read = await contentsOf(zipOf(all)).catch(refusal);
    expect((await contentsOf(zipOf(all.toReversed())).catch(refusal))?.rows).toEqual(read?.rows);
    if (!read) return;
    accepted++;
    for (const { path } of read.rows) expect(path).not.toMatch(/(^|\/)(\.\.?|\.DS_Store|)(\/|$)|\\|\u0301/);
    await writeZip(read.files, file);
    expect((await contentsOf(readFileSync(file))).rows).toEqual(read.rows);
  });
  await fc.assert(property, seeded(150));
  expect(accepted).toBeGreaterThan(20);
});

test("a damaged byte gives a refusal, or never other contents", async () => {
  const zip = zipOf(CLEAN);
  const property = fc.asyncProperty(fc.nat(zip.length - 1), fc.integer({ min: 1, max: 255 }), async (at, flip) => {
    const damaged = Buffer.from(zip);
    damaged[at]! ^= flip;
    const read = await contentsOf(damaged).catch(refusal);
    // Names carry no checksum.
    for (const { content } of read?.rows ?? [])
      if (typeof content === "string") expect(Object.values(FILES)).toContain(content);
  });
  await fc.assert(property, seeded(200));
});

test("a ZIP that is cut, spliced or given extreme fields gives a refusal, or never other contents", async () => {
  const zip = zipOf(CLEAN);
  const at = fc.nat(zip.length);
  const piece = fc.oneof(
    fc.constantFrom("", "ffff", "ffffffff", "00000000", "ffffff7f").map((hex) => Buffer.from(hex, "hex")),
    fc.tuple(at, at).map(([from, to]) => zip.subarray(from, to)),
  );
  const property = fc.asyncProperty(at, piece, fc.constantFrom(0, 1, Infinity), async (start, put, share) => {
    const damaged = Buffer.concat([zip.subarray(0, start), put, zip.subarray(start + share * (put.length || 1))]);
    const read = await contentsOf(damaged).catch(refusal);
    const contents = (read?.rows ?? []).flatMap(({ content }) => (typeof content === "string" ? content : []));
    expect(contents.filter((content) => !["", ...Object.values(FILES)].includes(content))).toEqual([]);
  });
  await fc.assert(property, seeded(150));
});
