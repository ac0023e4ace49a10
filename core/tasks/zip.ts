// Writes the plainest ZIP there is: a task's limits rule out any need for Zip64. A library's streams cost more for each
// small file than all else that is done with it.
import { Buffer } from "node:buffer";
import { crc32, deflateRawSync } from "node:zlib";
import { utf8 } from "../encoding/bytes.ts";
import { KiB, MiB } from "../limits.ts";
import { ZIP } from "./archive-bytes.ts";
import { invalidTask, newScratch, type TaskEntry, type TaskFile, type TaskFiles } from "./files.ts";

/** Larger files are mostly compressed already, and deflating a smaller one costs more than it saves. */
const DEFLATED = { from: 32 * KiB, to: 8 * MiB, sample: 4 * KiB };
const LINES_AT_ONCE = 1000;
const FIRST_OF_2025 = ((2025 - 1980) << 9) | (1 << 5) | 1;
const TYPES = { file: 0o100000, dir: 0o040000, link: 0o120000 };
const [VERSION, MADE_ON_UNIX, DOS_FOLDER] = [20, 3 << 8, 0x10];

interface Packed {
  flags: number;
  method: number;
  crc: number;
  packedSize: number;
  size: number;
}

/**
 * The same bytes whenever the files are the same. Each entry comes before its own bytes, and null before the directory.
 * Bytes are good only until the next are asked for.
 */
export async function* zipOf(files: TaskFiles): AsyncGenerator<Uint8Array | TaskEntry | null> {
  const directory: Buffer[] = [];
  const [scratch, memory] = [newScratch(), Buffer.allocUnsafeSlow(DEFLATED.to)];
  let offset = 0;
  for (const [path, entry] of files) {
    yield entry;
    const name = entry.type === "dir" ? `${path}/` : path;
    const packed: Packed = { flags: ZIP.utf8Flag, method: ZIP.stored, crc: 0, packedSize: 0, size: 0 };
    const isStreamed = entry.type === "file" && entry.size > DEFLATED.to;
    if (isStreamed) packed.flags |= ZIP.trailer.flag;
    const whole = isStreamed ? null : pack(await contentOf(entry, scratch, memory), packed);
    const header = headerOf(name, packed);
    yield header;
    if (whole) yield whole;
    else if (isStreamed) yield* stream(entry, packed, scratch);
    directory.push(listingOf(name, entry, packed, offset));
    offset += header.length + packed.packedSize + (isStreamed ? TRAILER_BYTES : 0);
  }
  yield null;
  for (let at = 0; at < directory.length; at += LINES_AT_ONCE)
    yield Buffer.concat(directory.slice(at, at + LINES_AT_ONCE));
  const end = Buffer.alloc(22);
  end.writeUInt32LE(0x06054b50, 0);
  end.writeUInt16LE(files.size, 8);
  end.writeUInt16LE(files.size, 10);
  end.writeUInt32LE(
    directory.reduce((size, line) => size + line.length, 0),
    12,
  );
  end.writeUInt32LE(offset, 16);
  yield end;
}

export async function* zipBytes(files: TaskFiles): AsyncGenerator<Uint8Array> {
  for await (const piece of zipOf(files)) if (piece instanceof Uint8Array) yield Buffer.from(piece);
}

async function contentOf(entry: TaskEntry, scratch: Uint8Array, memory: Uint8Array): Promise<Uint8Array> {
  if (entry.type !== "file") return utf8(entry.type === "link" ? entry.target : "");
  let size = 0;
  for await (const chunk of entry.read(scratch)) {
    if (size + chunk.length <= entry.size) memory.set(chunk, size);
    size += chunk.length;
  }
  checkUnchanged(entry, size);
  return memory.subarray(0, size);
}

function checkUnchanged({ path, size }: TaskFile, found: number): void {
  if (found !== size) throw invalidTask(`${path}: it changed while it was being read. Try again once it is written.`);
}

/** Fills in `packed`. A sample from the middle tells whether deflating is worth its time. */
function pack(bytes: Uint8Array, packed: Packed): Uint8Array {
  const deflate = (some: Uint8Array) => deflateRawSync(some, { level: 2 });
  const middle = bytes.length >> 1;
  const shrinks =
    bytes.length >= DEFLATED.from &&
    deflate(bytes.subarray(middle, middle + DEFLATED.sample)).length < 0.9 * DEFLATED.sample;
  const stored = shrinks ? deflate(bytes) : bytes;
  packed.method = shrinks ? ZIP.deflated : ZIP.stored;
  packed.crc = crc32(bytes);
  packed.size = bytes.length;
  packed.packedSize = stored.length;
  return stored;
}

const TRAILER_BYTES = 16;

/** Fills in `packed` as it goes. */
async function* stream(file: TaskFile, packed: Packed, scratch: Uint8Array): AsyncGenerator<Uint8Array> {
  for await (const chunk of file.read(scratch)) {
    packed.crc = crc32(chunk, packed.crc);
    packed.size += chunk.length;
    yield chunk;
  }
  checkUnchanged(file, packed.size);
  packed.packedSize = packed.size;
  const trailer = Buffer.alloc(TRAILER_BYTES);
  trailer.writeUInt32LE(ZIP.trailer.mark, 0);
  writeSums(trailer, 4, packed);
  yield trailer;
}

function writeSums(record: Buffer, at: number, { crc, packedSize, size }: Packed): void {
  record.writeUInt32LE(crc, at);
  record.writeUInt32LE(packedSize, at + 4);
  record.writeUInt32LE(size, at + 8);
}

/** A file's header and its line of the directory share these fields, from `at`. The name comes last in both. */
function recordOf(mark: number, bytes: number, at: number, name: string, packed: Packed): Buffer {
  const nameBytes = Buffer.byteLength(name);
  const record = Buffer.allocUnsafe(bytes + nameBytes).fill(0);
  record.writeUInt32LE(mark, 0);
  record.writeUInt16LE(VERSION, at);
  record.writeUInt16LE(packed.flags, at + 2);
  record.writeUInt16LE(packed.method, at + 4);
  record.writeUInt16LE(FIRST_OF_2025, at + 8);
  writeSums(record, at + 10, packed);
  record.writeUInt16LE(nameBytes, at + 22);
  record.write(name, bytes);
  return record;
}

const headerOf = (name: string, packed: Packed) => recordOf(ZIP.header.mark, ZIP.header.bytes, 4, name, packed);

/** An entry with no mode is written as Windows would, so that it still has none when it is read. */
function listingOf(name: string, entry: TaskEntry, packed: Packed, offset: number): Buffer {
  const record = recordOf(0x02014b50, 46, 6, name, packed);
  const mode = entry.type === "link" ? 0o777 : entry.mode;
  record.writeUInt16LE(mode === undefined ? VERSION : MADE_ON_UNIX | VERSION, 4);
  record.writeUInt16LE(entry.type === "dir" ? DOS_FOLDER : 0, 38);
  record.writeUInt16LE(mode === undefined ? 0 : TYPES[entry.type] | mode, 40);
  record.writeUInt32LE(offset, 42);
  return record;
}
