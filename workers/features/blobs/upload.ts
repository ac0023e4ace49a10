import type { Bytes } from "../../../core/encoding/bytes.ts";
import type { Caller } from "../../platform/access/authenticate.ts";
import { countUpload } from "../../platform/access/quotas.ts";

interface Place {
  /** Of what is there already. */
  size(): Promise<number | null>;
  put(body: ReadableStream | Bytes): Promise<void>;
}

/** Stores a request's body. Only what it adds counts toward the quota, so a request that is sent again counts once. */
export async function storeUpload(caller: Caller, request: Request, place: Place): Promise<void> {
  // R2 streams a body only when its length is known.
  const length = request.headers.get("content-length");
  const body = request.body && length !== null ? request.body : new Uint8Array(await request.arrayBuffer());
  const size = body instanceof Uint8Array ? body.length : Number(length);
  const giveBack = await countUpload(caller, async () => size - ((await place.size()) ?? 0));
  try {
    await place.put(body);
  } catch (error) {
    await giveBack();
    throw error;
  }
}

export function storeBlob(caller: Caller, request: Request, digest: string): Promise<void> {
  const { blobs } = caller.org;
  return storeUpload(caller, request, { size: () => blobs.sizeOf(digest), put: (body) => blobs.put(digest, body) });
}
