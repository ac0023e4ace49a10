// A first line with the format's number, the frames in gzip, and a last line with a seal and a digest of all before it.
import { createHash } from "node:crypto";
import { createReadStream, statSync } from "node:fs";
import { open, rename, rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { decodeFrames, encodeFrames, type Frame, type Manifest } from "../../core/backups/frames.ts";
import { fromUtf8, readAll } from "../../core/encoding/bytes.ts";
import { MiB } from "../../core/limits.ts";
import { messageOf } from "../../core/problems.ts";
import { macOf } from "../../core/signing/operator.ts";
import { errorCode } from "../../sandbox-runner/engine/host/files.ts";
import { badInput } from "../terminal/exit.ts";

const FORMAT = 1;
const FIRST_LINE = /^assay-backup (\d{1,9})\n/;
/** The line break before the seal counts as part of it. */
const [SEAL_BYTES, DIGEST_BYTES] = [46, 65];

export const secretCheckOf = (rootSecret: string): Promise<string> => macOf(rootSecret, "backup secret");
const sealOf = async (rootSecret: string, digest: string) => `\n${await macOf(rootSecret, `backup ${digest}`)} `;

/** For this user alone, and whole or not at all. Returns its size. */
export async function writeBackupFile(
  path: string,
  frames: AsyncIterable<Frame[]>,
  rootSecret: string,
): Promise<number> {
  const draft = `${path}.${process.pid}.partial`;
  const file = await open(draft, "wx", 0o600);
  try {
    const hash = createHash("sha256");
    const write = (data: string | Uint8Array) => {
      hash.update(data);
      return file.appendFile(data);
    };
    await write(`assay-backup ${FORMAT}\n`);
    await pipeline(
      async function* () {
        for await (const page of frames) yield encodeFrames(page);
      },
      // Much of it is compressed already, and the fastest level gets most of what the rest has to give.
      createGzip({ level: 1, chunkSize: MiB }),
      async (chunks: AsyncIterable<Uint8Array>) => {
        for await (const chunk of chunks) await write(chunk);
      },
    );
    await write(await sealOf(rootSecret, hash.copy().digest("hex")));
    await file.appendFile(`${hash.digest("hex")}\n`);
    await file.sync();
    await rename(draft, path);
    return (await file.stat()).size;
  } finally {
    await file.close();
    await rm(draft, { force: true });
  }
}

/** A file that is whole, and of a format that this release reads. */
export class BackupFile {
  readonly path: string;
  readonly manifest: Manifest;
  readonly #body: Body;
  readonly #seal: { text: string; of: string };

  private constructor(path: string, manifest: Manifest, body: Body, seal: { text: string; of: string }) {
    [this.path, this.manifest, this.#body, this.#seal] = [path, manifest, body, seal];
  }

  /** It reads every byte. */
  static async open(path: string, onProgress: (share: number) => void = () => {}): Promise<BackupFile> {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) throw badInput(`There is no file ${path}.`);
    const [line, format] = FIRST_LINE.exec(await textAt(path, 0, 32)) ?? [];
    if (!line)
      throw badInput(`${path} is not a backup that \`assay backup\` wrote. If it was packed, unpack it first.`);
    if (Number(format) > FORMAT) throw badInput(`${path} has format ${format}, of a later Assay. Upgrade first.`);
    const body = { path, start: line.length, end: stats.size - SEAL_BYTES - DIGEST_BYTES };
    const damaged = badInput(`${path} is damaged: it was cut short or changed after it was written.`);
    if (body.end <= body.start) throw damaged;
    const hash = createHash("sha256");
    for await (const chunk of read({ ...body, start: 0 }, onProgress)) hash.update(chunk);
    const seal = { of: hash.copy().digest("hex"), text: await textAt(path, body.end, SEAL_BYTES) };
    if (`${hash.update(seal.text).digest("hex")}\n` !== (await textAt(path, body.end + SEAL_BYTES, DIGEST_BYTES)))
      throw damaged;
    for await (const frame of unpack(body)) {
      if (frame.kind !== "manifest") break;
      return new BackupFile(path, frame, body, seal);
    }
    throw damaged;
  }

  /** Anyone can compute a digest anew. With the server's root secret, a file that was changed on purpose is refused too. */
  async isOf(rootSecret: string): Promise<boolean> {
    const isSame = this.manifest.secret_check === (await secretCheckOf(rootSecret));
    if (isSame && this.#seal.text !== (await sealOf(rootSecret, this.#seal.of)))
      throw badInput(`${this.path} was changed after it was written: its seal does not fit.`);
    return isSame;
  }

  frames(onProgress?: (share: number) => void): AsyncGenerator<Frame> {
    return unpack(this.#body, onProgress);
  }
}

interface Body {
  path: string;
  start: number;
  end: number;
}

async function* read({ path, start, end }: Body, onProgress?: (share: number) => void): AsyncGenerator<Uint8Array> {
  const stream = createReadStream(path, { start, end: end - 1, highWaterMark: MiB });
  for await (const chunk of stream) {
    onProgress?.(stream.bytesRead / (end - start));
    yield chunk as Uint8Array;
  }
}

async function textAt(path: string, start: number, length: number): Promise<string> {
  return fromUtf8(await readAll(read({ path, start, end: start + length })));
}

async function* unpack(body: Body, onProgress?: (share: number) => void): AsyncGenerator<Frame> {
  const unzipped = createGunzip({ chunkSize: MiB });
  // Its failure reaches the reader through the stream.
  pipeline(read(body, onProgress), unzipped).catch(() => {});
  try {
    yield* decodeFrames(unzipped);
  } catch (error) {
    if (!errorCode(error)?.startsWith("Z_")) throw error;
    throw badInput(`${body.path} is damaged: ${messageOf(error)}.`);
  }
}
