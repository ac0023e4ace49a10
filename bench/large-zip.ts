// The Worker's memory at its peak, on every way to a task that is at all of its limits at once.
import { createCipheriv } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HEAP_FLAGS } from "../cli/local/heap.ts";
import { Client } from "../cli/sdk/index.ts";
import { uploadZip } from "../cli/tasks/push.ts";
import { type Bytes, readAll, utf8 } from "../core/encoding/bytes.ts";
import { KiB, LIMITS, MiB } from "../core/limits.ts";
import { fileOfBytes, type TaskEntry, type TaskFiles } from "../core/tasks/files.ts";
import { zipBytes } from "../core/tasks/zip.ts";
import { Person } from "../test/people.ts";
import { type Figure, type Row, ratio, timed } from "./frame.ts";
import { startWatchedWorker } from "./heap.ts";

const TARGET_MB = 100;
/** Three times the tests is as much as `taskReadingBytes` allows. */
const STEPS = ["a", "b", "c"];
const LINKS = 200;
const LARGE_FILE = 8 * MiB;

function filled(path: string, size: number, isNoise: boolean): TaskEntry {
  async function* read() {
    const noise = createCipheriv("aes-128-ctr", Buffer.alloc(16, `${size}${path.slice(-8)}`), Buffer.alloc(16));
    for (let left = size; left > 0; left -= MiB) {
      const zeros = new Uint8Array(Math.min(left, MiB));
      yield isNoise ? noise.update(zeros) : zeros;
    }
  }
  return { type: "file", path, size, read };
}

/** Each name has folders of its own to the full depth, and one letter that makes V8 keep two bytes for every letter. */
function largestTask({
  entries = LIMITS.taskEntries as number,
  bytes = 0,
  isNoise = false,
  tag = "a",
  toml = "",
}): TaskFiles {
  const texts = {
    "task.toml": toml + STEPS.map((name) => `[[steps]]\nname = "${name}"\n`).join(""),
    ...Object.fromEntries(STEPS.map((name) => [`steps/${name}/instruction.md`, "Do it."])),
    ...Object.fromEntries(STEPS.map((name) => [`steps/${name}/tests/test.sh`, "true"])),
  };
  const all = Object.entries(texts).map(([path, text]): TaskEntry => fileOfBytes(path, utf8(text)));
  const target = `ж${"y".repeat(198)}/`.repeat(5);
  const nameChars = Math.floor((LIMITS.taskNameChars - LINKS * utf8(target).length) / LIMITS.taskEntries);
  const nameOf = (number: number) =>
    `tests/ж${tag}${number}/${"a/".repeat(LIMITS.taskPathDepth - 3)}`.padEnd(nameChars - 8, "x") +
    String(number).padStart(8, "0");
  const large = Math.floor(bytes / 2 / LARGE_FILE);
  const share = Math.floor((bytes / 2 - MiB) / (entries - LINKS - large - all.length));
  // `zipBytes` deflates no small file, and these must fit in one request.
  const small = isNoise || share >= 32 * KiB ? share : 100;
  for (let number = 0; all.length < entries; number++) {
    const path = nameOf(number);
    if (number < LINKS) all.push({ type: "link", path, target });
    else all.push(filled(path, number < LINKS + large ? LARGE_FILE : small, isNoise));
  }
  return new Map(all.map((entry) => [entry.path, entry]));
}

const zipOf = (files: Iterable<[string, TaskEntry]>) => readAll(zipBytes(new Map(files)));

/** As large as one request may be. */
async function fullZip(files: TaskFiles): Promise<Bytes> {
  const size = LIMITS.partBytes - (await zipOf(files)).length - 1000;
  return zipOf([...files, ["noise", filled("noise", size, true)]]);
}

export const measure: Row = async function* ({ quick }) {
  const bytes = quick ? 64 * MiB : LIMITS.taskBytes - LIMITS.partBytes;
  const entries = LIMITS.taskEntries - 1;
  const [first, second] = [
    await fullZip(largestTask({ entries, bytes })),
    await fullZip(largestTask({ entries, bytes: 64 * MiB, tag: "b" })),
  ];
  const tooMany = await zipOf(largestTask({ entries: LIMITS.taskEntries + 1, bytes: 64 * MiB }));
  const half = [...largestTask({ entries, bytes: 64 * MiB, toml: 'metadata.assay.family = "own"\n' })];
  const member = await zipOf(half.slice(0, entries / 2));
  const family = new Map([...half.slice(entries / 2), ["family.toml", fileOfBytes("family.toml", utf8(""))]]);

  yield "V8 has the flags of a local server, and garbage counts. Left alone, it lets garbage grow to the limit of its heap.";
  const folder = mkdtempSync(join(tmpdir(), "assay-bench-"));
  const { url, peakOf, stop } = await startWatchedWorker(folder, HEAP_FLAGS.workerd);
  try {
    const owner = await new Person(url).signUp();
    const { key: apiKey } = await owner.makeKey("owner");
    const client = new Client({ url, apiKey });
    const cookie = [...owner.cookies].map((pair) => pair.join("=")).join("; ");
    const send = async (path: string, status: number, init: RequestInit = {}) => {
      const headers: Record<string, string> = path.startsWith("/api")
        ? { authorization: `Bearer ${apiKey}` }
        : { cookie, origin: url };
      const response = await fetch(url + path, {
        ...init,
        headers,
        redirect: "manual",
      });
      const text = await response.text();
      if (response.status !== status) throw new Error(`${path} answered ${response.status}: ${text.slice(0, 500)}`);
    };
    const upload = (query: string, body: Bytes, status = 201) =>
      send(`/api/v1/tasks?${query}`, status, { method: "POST", body });
    const form = new FormData();
    form.set("zip", new File([second], "large.zip"));
    const pages = `/app/${owner.org}/projects/default/tasks`;
    const peak = async (name: string, work: () => Promise<unknown>): Promise<Figure> => ({
      name,
      values: [await peakOf(work)],
      unit: "MB",
      target: TARGET_MB,
    });

    yield await peak("at rest", () => send("/api/v1/tasks", 200));
    let acceptedMs = 0;
    yield await peak(
      "the largest ZIP in one request",
      async () => (acceptedMs = await timed(() => upload("name=large", first))),
    );
    const refusedMs = await timed(() => upload("name=large", tooMany, 413));
    yield ratio("refusing one more entry, against taking the largest", [refusedMs / acceptedMs]);
    const body = ReadableStream.from([second]);
    yield await peak("in a request of unstated length", () =>
      send("/api/v1/tasks?name=other", 201, { method: "POST", body, duplex: "half" }),
    );
    yield await peak("in the console's form", () => send(pages, 303, { method: "POST", body: form }));
    yield await peak("the changes between two such versions", () => send("/api/v1/tasks/large/changes", 200));
    yield await peak("its pages, all at once", () =>
      Promise.all(["", "/files", "/versions"].map((page) => send(`/app/${owner.org}/tasks/default/large${page}`, 200))),
    );
    yield await peak("three such uploads at once", () =>
      Promise.all([1, 2, 3].map((copy) => upload(`name=copy${copy}`, second))),
    );
    const blob = await uploadZip(client, family);
    yield await peak("half in the task and half in its family", () => upload(`name=member&family=${blob}`, member));
    yield await peak("with bytes that do not compress, in chunks", async () =>
      client.pushTask({ name: "noise", archive: await uploadZip(client, largestTask({ bytes, isNoise: true })) }),
    );
  } finally {
    await stop();
    rmSync(folder, { recursive: true, force: true });
  }
};
