import { type Entry, Reader, ZipReader } from "@zip.js/zip.js/lib/zip-core-custom.js";
import { type Bytes, fromUtf8, readUpTo } from "../encoding/bytes.ts";
import { formatBytes, KiB, LIMITS } from "../limits.ts";
import { messageOf, Problem } from "../problems.ts";
import { type ByteRanges, locate, type Member, readMember, Windows, ZIP } from "./archive-bytes.ts";
import { checkTaskSize, cleanPath, invalidTask, type TaskEntry, type TaskFile } from "./files.ts";

const SMALL_WINDOW = 256 * KiB;

export interface Opening {
  /** What is left of `taskNameChars`. An archive that an earlier release stored is opened with no such limit. */
  nameChars?: number;
  /** Of the reads that are given `scratch`. */
  windowBytes?: number;
  /** For a Worker: a file that is read with no `scratch` brings little else into memory. */
  isFrugal?: boolean;
}

class DirectoryReader extends Reader<ByteRanges> {
  readonly #source: ByteRanges;
  readonly #windows: Windows;

  constructor(source: ByteRanges, windows: Windows) {
    super(source);
    [this.#source, this.#windows, this.size] = [source, windows, source.size];
  }

  override async readUint8Array(offset: number, length: number): Promise<Bytes> {
    if (length <= SMALL_WINDOW) return (await this.#windows.read(offset, length)).slice();
    if (length > LIMITS.zipDirectoryBytes) {
      throw new Problem("too_large", `The ZIP's directory is larger than ${formatBytes(LIMITS.zipDirectoryBytes)}.`);
    }
    return this.#source.read(offset, Math.max(Math.min(length, this.size - offset), 0));
  }
}

/** Lists a ZIP in the order of its bytes. Contents are inflated only when read, and nothing is written anywhere. */
export async function readArchive(source: ByteRanges, how: Opening = {}): Promise<TaskEntry[]> {
  return (await openArchive(source, how)).entries;
}

export async function openArchive(source: ByteRanges, how: Opening = {}) {
  const { isFrugal, nameChars = Infinity, windowBytes } = how;
  const windows = new Windows(source, isFrugal ? { bytes: SMALL_WINDOW } : {});
  const recycled = new Windows(source, { recycles: true, bytes: windowBytes });
  const listed = await readDirectory(new DirectoryReader(source, windows), nameChars);
  const [members, scratch] = [new Map<TaskFile["read"], Member>(), new Uint8Array()];
  const entries: TaskEntry[] = [];
  for (const member of listed) {
    const { path, type, size, mode, start } = member;
    const read = readerOf(member, windows, recycled);
    members.set(read, member);
    if (type === "link") entries.push({ type, path, target: await targetOf(path, read(scratch)) });
    else entries.push(type === "dir" ? { type, path, mode } : { type, path, size, mode, start, read });
  }
  /** Where a file lies in the archive. Null if it is compressed, or damaged, which reading it reports. One at a time. */
  const offsetOf = async ({ read }: TaskFile): Promise<number | null> => {
    const member = members.get(read);
    return member?.method === ZIP.stored ? locate(member, recycled).catch(() => null) : null;
  };
  return { entries, offsetOf };
}

/** A function of its own, or each file would keep the whole listing in memory. */
function readerOf(member: Member, windows: Windows, recycled: Windows): TaskFile["read"] {
  return (scratch) => readMember(member, scratch ? recycled : windows);
}

function tooManyNames(): Problem {
  const detail = `The task's paths and link targets come to more than ${LIMITS.taskNameChars} characters, the limit.`;
  return new Problem("too_large", `${detail} Pack its many files into one archive.`);
}

type Listed = Member & { type: TaskEntry["type"]; mode: number | undefined };

/** The library's own entries are not kept: at 7 KB each, those of a large task would fill a Worker's memory. */
async function readDirectory(directory: DirectoryReader, nameChars: number): Promise<Listed[]> {
  // `cleanPath` checks names, for folders and archives alike.
  const reader = new ZipReader(directory, { filenameValidation: "tolerant", decodeText: decodeName });
  const listed: Listed[] = [];
  let [bytes, stated, names] = [0, 0, 0];
  try {
    for await (const entry of reader.getEntriesGenerator({ onprogress: (_, total) => void (stated = total) })) {
      bytes += entry.uncompressedSize;
      checkTaskSize(Math.max(listed.length + 1, stated), bytes);
      const member = toListed(entry);
      names += member.path.length + (member.type === "link" ? member.size : 0);
      if (names > nameChars) throw tooManyNames();
      listed.push(member);
    }
  } catch (error) {
    throw error instanceof Problem ? error : invalidTask(`This is not a readable ZIP archive (${messageOf(error)}).`);
  }
  let end = reader.directoryOffset ?? 0;
  for (const member of listed.toSorted((a, b) => b.start - a.start)) {
    member.end = end;
    if (member.type !== "dir") end = Math.min(end, member.start);
  }
  return listed;
}

/** Many tools write UTF-8 names without setting the flag that says so. */
function decodeName(name: Uint8Array): string | undefined {
  const text = name.length === 0 ? "" : fromUtf8(name);
  return text.includes("\uFFFD") ? undefined : text;
}

function toListed(entry: Entry): Listed {
  const path = cleanPath(entry.filename);
  const type = entry.directory || entry.filename.endsWith("\\") ? "dir" : entry.symlink ? "link" : "file";
  if (type !== "dir" && entry.encrypted)
    throw invalidTask(`${path}: the file is encrypted. Make the ZIP without a password.`);
  return {
    type,
    path,
    mode: modeOf(entry),
    size: entry.uncompressedSize,
    packedSize: entry.compressedSize,
    crc: entry.crc32 ?? 0,
    flags: entry.rawBitFlag ?? 0,
    method: entry.compressionMethod,
    start: entry.offset,
    end: 0,
  };
}

async function targetOf(path: string, content: AsyncIterable<Uint8Array>): Promise<string> {
  const target = await readUpTo(content, LIMITS.taskPathBytes);
  if (!target?.length || target.includes(0)) throw invalidTask(`${path}: the link's target is not a usable path.`);
  return fromUtf8(target);
}

/** A mode counts only with a file's type beside it. Libraries that are given none write a bare 600. */
function modeOf({ versionMadeBy, externalFileAttributes }: Entry): number | undefined {
  const [system, mode] = [versionMadeBy >> 8, externalFileAttributes >>> 16];
  const [UNIX, MACOS] = [3, 19];
  return (system === UNIX || system === MACOS) && mode > 0o7777 ? mode & 0o7777 : undefined;
}
