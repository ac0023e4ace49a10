import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { backoffMs } from "../../../core/backoff.ts";
import { ImageTurn, type StoredImage } from "../../../core/runners/microvm.ts";
import { blobOfFile, downloadBlob, uploadBlob } from "./blobs.ts";
import type { Connection } from "./connection.ts";

const PATIENCE_MS = 60_000;
const Done = z.object({});

/** The images of its task that the server keeps for a microVM, which starts with none. */
export class ImageDepot {
  readonly #connection: Connection;
  readonly #token: string;

  /** `token` is the attempt's. */
  constructor(connection: Connection, token: string) {
    this.#connection = connection;
    this.#token = token;
  }

  /** Waits while another microVM builds the image. Null if this one is to. */
  async claim(key: string, signal: AbortSignal, announce: (line: string) => void) {
    const as = this.#as(signal);
    for (let waits = 1; ; waits++) {
      const answer = await this.#connection.json(ImageTurn, "/runner/image-claims", { json: { key }, ...as });
      if (answer.turn === "build") return null;
      if (answer.turn === "load") {
        const { image, token } = answer;
        const saveTo = (file: string) => downloadBlob(this.#connection, image.archive, file, { ...as, token });
        return { ...image, saveTo };
      }
      announce("Waiting for the microVM that builds the image");
      await sleep(backoffMs(waits, { firstMs: 250, maxMs: 10_000 }), undefined, { signal });
    }
  }

  async store(key: string, image: Omit<StoredImage, "archive">, file: string, signal: AbortSignal): Promise<void> {
    const blob = await blobOfFile(file);
    await uploadBlob(this.#connection, blob, this.#as(signal));
    await this.#settle(key, { ...image, archive: blob.digest }, signal);
  }

  /** Those who wait then build their own, side by side. */
  giveUp(key: string, signal: AbortSignal): Promise<void> {
    return this.#settle(key, null, signal);
  }

  /** From now on the server takes no image from this microVM. No agent may run in it until this has resolved. */
  async seal(signal: AbortSignal): Promise<void> {
    await this.#connection.json(Done, "/runner/seals", { method: "POST", ...this.#as(signal) });
  }

  async #settle(key: string, image: StoredImage | null, signal: AbortSignal): Promise<void> {
    await this.#connection.json(Done, "/runner/images", { json: { key, image }, ...this.#as(signal) });
  }

  #as(signal: AbortSignal) {
    return { token: this.#token, signal, patienceMs: PATIENCE_MS };
  }
}
