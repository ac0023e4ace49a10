import { rmSync, statSync } from "node:fs";
import { LIMITS } from "../../../core/limits.ts";
import { messageOf } from "../../../core/problems.ts";
import type { ImageDepot } from "../client/image-depot.ts";
import type { ImageRequest } from "../sandbox/provider.ts";
import { identityOf, sorted } from "../snapshots/tree.ts";
import { type Found, type Store, shortDigest } from "./store.ts";

/** Unlike a local name, it has no base's id: that is known only after a pull, which a stored image spares. */
export function depotKeyOf({ source, context, sandbox }: ImageRequest): string {
  return shortDigest([
    [source.prebuilt, source.dockerfile?.lines, source.buildArgs, source.target],
    [process.arch, sandbox.network !== undefined],
    sorted(context).map(([path, node]) => [path, identityOf(node)]),
  ]);
}

/** The image from the depot, or else from `make`. A trial does not fail because an image cannot be stored or loaded. */
export async function throughDepot(
  { depot, key, store }: { depot: ImageDepot; key: string; store: Store },
  { announce, log, sandbox: { signal, newFile } }: ImageRequest,
  make: () => Promise<Found>,
): Promise<Found> {
  const file = newFile();
  const note = (what: string, error: unknown) => {
    signal.throwIfAborted();
    log?.(what, Buffer.from(`${messageOf(error)}\n`));
  };
  const stored = await depot.claim(key, signal, announce);
  if (stored) {
    try {
      announce("Loading the stored image");
      await stored.saveTo(file);
      return await store.load(stored, file, signal);
    } catch (error) {
      note("The stored image could not be loaded", error);
    } finally {
      rmSync(file, { force: true });
    }
    return make();
  }
  // If this is lost, the claim ends when the microVM is sealed or stopped.
  const giveUp = () => depot.giveUp(key, signal).catch(() => {});
  const made = await make().catch(async (error: unknown) => {
    await giveUp();
    throw error;
  });
  try {
    announce("Storing the image");
    await store.save(made, file, signal);
    if (statSync(file).size > LIMITS.blobBytes) throw new Error(`It is over ${LIMITS.blobBytes} bytes, the limit.`);
    await depot.store(key, { name: made.name, id: made.id }, file, signal);
  } catch (error) {
    note("The image could not be stored, so each microVM builds it", error);
    await giveUp();
  } finally {
    rmSync(file, { force: true });
  }
  return made;
}
