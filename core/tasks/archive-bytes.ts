// The bytes of a ZIP's files. The library sets up several streams for each, which costs far more than reading it.
import { pipeline } from "node:stream";
import { crc32, createInflateRaw, inflateRawSync } from "node:zlib";
import { type Bytes, readAll } from "../encoding/bytes.ts";
import { KiB, MiB } from "../limits.ts";
import { messageOf } from "../problems.ts";
import { invalidTask } from "./files.ts";

export interface ByteRanges {
  size: number;
  /** `spare` is an earlier result of that length, whose memory may be used again. */
  read(offset: number, length: number, spare?: Bytes): Promise<Bytes>;
}

export function rangesOfBytes(bytes: Bytes): ByteRanges {
  return { size: bytes.length, read: async (offset, length) => bytes.subarray(offset, offset + length) };
}

/** What the ZIP's directory says of a file. */
export interface Member {
  path: string;
  size: number;
  packedSize: number;
  crc: number;
  flags: number;
  method: number;
  /** Where its header starts, and where the next thing in the archive does. */
  start: number;
  end: number;
}

export const ZIP = {
  stored: 0,
  deflated: 8,
  header: { mark: 0x04034b50, bytes: 30 },
  /** With this flag, the checksum and the sizes follow the file. */
  trailer: { mark: 0x08074b50, flag: 0x8 },
  utf8Flag: 0x800,
} as const;

const ENCRYPTION_FLAGS = 0x41;
const IN_ZIP64_FIELD = 0xffff_ffff;
const KEPT_WINDOWS = 3;

/** Reads in large windows: a request to R2 for each small file would pass a Worker's limit on requests. */
export class Windows {
  readonly #source: ByteRanges;
  readonly #recycles: boolean;
  readonly #bytes: number;
  readonly #windows = new Map<number, Promise<Bytes>>();

  /** With `recycles`, what is read is good only until two more windows have been, and V8 has far less to collect. */
  constructor(source: ByteRanges, { recycles = false, bytes = 4 * MiB } = {}) {
    this.#bytes = bytes;
    this.#source = source;
    this.#recycles = recycles;
  }

  /** The result may be a view of a window, which it then keeps in memory. */
  async read(offset: number, length: number): Promise<Bytes> {
    const within = offset % this.#bytes;
    if (within + length <= this.#bytes && offset < this.#source.size)
      return (await this.#window(offset - within)).subarray(within, within + length);
    return readAll(this.stream(offset, length));
  }

  async *stream(offset: number, length: number): AsyncGenerator<Bytes> {
    const end = Math.min(offset + length, this.#source.size);
    for (let start = offset - (offset % this.#bytes); start < end; start += this.#bytes)
      yield (await this.#window(start)).subarray(Math.max(offset - start, 0), end - start);
  }

  #window(start: number): Promise<Bytes> {
    const window = this.#windows.get(start) ?? this.#load(start);
    this.#windows.delete(start);
    this.#windows.set(start, window);
    return window;
  }

  async #load(start: number): Promise<Bytes> {
    const length = Math.min(this.#bytes, this.#source.size - start);
    const [oldest] = this.#windows.size < KEPT_WINDOWS ? [] : this.#windows;
    if (oldest) this.#windows.delete(oldest[0]);
    const spare = this.#recycles ? await oldest?.[1] : undefined;
    return this.#source.read(start, length, spare?.length === length ? spare : undefined);
  }
}

const viewOf = (bytes: Bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Where a file's bytes start. Its own header must agree with the directory, or two programs could read two files. */
export async function locate(member: Member, windows: Windows): Promise<number> {
  const header = viewOf(await windows.read(member.start, ZIP.header.bytes));
  if (header.byteLength < ZIP.header.bytes || header.getUint32(0, true) !== ZIP.header.mark)
    throw new Error("its header is missing");
  const flags = header.getUint16(6, true);
  const [crc, packedSize, size] = [header.getUint32(14, true), header.getUint32(18, true), header.getUint32(22, true)];
  const isStated = (flags & ZIP.trailer.flag) === 0 && (crc | packedSize | size) !== 0;
  const differs = (own: number, listed: number) => own !== listed && own !== IN_ZIP64_FIELD;
  if (
    (flags ^ member.flags) & (ENCRYPTION_FLAGS | ZIP.trailer.flag | ZIP.utf8Flag) ||
    header.getUint16(8, true) !== member.method ||
    (isStated && (crc !== member.crc || differs(packedSize, member.packedSize) || differs(size, member.size)))
  )
    throw disagrees();
  const offset = member.start + ZIP.header.bytes + header.getUint16(26, true) + header.getUint16(28, true);
  if (offset + member.packedSize > member.end) throw new Error("it overlaps what follows it");
  return offset;
}

/** A program that reads a ZIP from its start goes by this. Its mark is optional, and its sizes have 32 or 64 bits. */
async function checkTrailer({ flags, crc, size }: Member, offset: number, windows: Windows): Promise<void> {
  if ((flags & ZIP.trailer.flag) === 0) return;
  const trailer = viewOf(await windows.read(offset, 24));
  const holds = (...words: number[]) => words.every((word, index) => trailer.getUint32(4 * index, true) === word);
  const forms = [
    [crc, size, size],
    [crc, size, 0, size, 0],
  ];
  if (!forms.some((form) => holds(ZIP.trailer.mark, ...form) || holds(...form))) throw disagrees();
}

export async function* readMember(member: Member, windows: Windows): AsyncGenerator<Uint8Array> {
  try {
    const offset = await locate(member, windows);
    const isStored = member.method === ZIP.stored;
    if (!isStored && member.method !== ZIP.deflated) throw new Error("it is not compressed with Deflate");
    if (Math.max(member.size, member.packedSize) <= MiB) {
      const packed = await windows.read(offset, member.packedSize);
      const bytes = isStored || packed.length === 0 ? packed : inflateWhole(packed, member);
      check(member, bytes.length, crc32(bytes));
      if (isStored) await checkTrailer(member, offset + member.size, windows);
      yield bytes;
      return;
    }
    const packed = windows.stream(offset, member.packedSize);
    let [size, crc] = [0, 0];
    for await (const chunk of isStored ? packed : inflate(packed)) {
      size += chunk.length;
      // The limits were checked against the stated size, so a bomb must not get past it.
      if (size > member.size) throw tooLarge();
      crc = crc32(chunk, crc);
      yield chunk;
    }
    check(member, size, crc);
    if (isStored) await checkTrailer(member, offset + size, windows);
  } catch (error) {
    throw invalidTask(`${member.path}: cannot be unpacked (${messageOf(error)}). Make the ZIP again.`);
  }
}

const disagrees = () => new Error("its header and the directory disagree");
const tooLarge = () => new Error("it is larger than the archive states");

function check(member: Member, size: number, crc: number): void {
  if (size !== member.size) throw size > member.size ? tooLarge() : new Error("it is cut short");
  if (crc !== member.crc) throw new Error("its checksum is wrong");
}

function inflateWhole(packed: Bytes, { size }: Member): Uint8Array {
  try {
    return inflateRawSync(packed, { maxOutputLength: size + 1 });
  } catch (error) {
    throw error instanceof RangeError ? tooLarge() : error;
  }
}

/** A Worker's DecompressionStream inflates all that it is given at once, which a bomb would use. */
function inflate(packed: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  const inflater = createInflateRaw({ chunkSize: 256 * KiB });
  // A failure reaches whoever reads from the inflater.
  pipeline(packed, inflater, () => {});
  return inflater;
}
