import { z } from "zod";
import { Digest, hexOf } from "../../../core/encoding/digest.ts";
import { closedObject } from "../../../core/encoding/shapes.ts";
import { LIMITS } from "../../../core/limits.ts";
import { Problem } from "../../../core/problems.ts";
import type { Caller } from "../../platform/access/authenticate.ts";
import { bytes, download } from "../../platform/http/router.ts";
import { Routes } from "../../platform/http/routes.ts";
import { queueOf } from "../../platform/queue/object.ts";
import { keepChunks, releaseChunk } from "../retention/chunks.ts";
import { keepUnlessArtifact } from "../retention/expiries.ts";
import { storeBlob, storeUpload } from "./upload.ts";

const MAX_PARTS = 1000;
const MAX_CHUNKS = 2000;
const Params = z.object({ digest: Digest });
const UploadParams = Params.extend({
  upload: z
    .string()
    .regex(/^[\w-]{16,64}$/)
    .describe("Random, chosen by the client."),
});
const Stored = z.object({ digest: Digest });

export const blobRoutes = new Routes();

/** An attempt's token works only while the attempt holds its lease. */
async function requireLease({ org, attempt }: Caller): Promise<void> {
  if (attempt && !(await queueOf(org, attempt.pool).isLive(attempt))) {
    throw new Problem("stale_attempt", "The attempt was cancelled, has expired or has finished. Stop it.");
  }
}

blobRoutes.get("/blobs/{digest}", ["read", "attempt"], {
  id: "getBlob",
  summary: "Download a blob",
  params: Params,
  reply: bytes("The blob"),
  async handle({ caller, org, params: { digest } }) {
    if (caller.attempt?.reads.includes(digest) === false) throw new Problem("not_found", `There is no blob ${digest}.`);
    await requireLease(caller);
    const blob = await org.blobs.get(digest);
    return download(blob.body, blob.size, hexOf(digest));
  },
});

blobRoutes.put("/blobs/{digest}", ["write", "attempt"], {
  id: "putBlob",
  summary: "Upload a blob of up to 32 MiB",
  params: Params,
  upload: bytes("The blob"),
  maxBodyBytes: LIMITS.partBytes,
  reply: Stored,
  async handle({ c, caller, params: { digest } }) {
    await requireLease(caller);
    await storeBlob(caller, c.req.raw, digest);
    await keepUnlessArtifact(caller, digest);
    return { digest };
  },
});

blobRoutes.put("/blobs/{digest}/uploads/{upload}/{part}", ["write", "attempt"], {
  id: "putBlobPart",
  summary: "Upload one part, of up to 32 MiB, of a larger blob",
  audit: false,
  params: UploadParams.extend({ part: z.coerce.number().int().min(1).max(MAX_PARTS) }),
  upload: bytes("The part"),
  maxBodyBytes: LIMITS.partBytes,
  reply: z.object({ part: z.int() }),
  async handle({ c, caller, org, params: { upload, part } }) {
    await requireLease(caller);
    await storeUpload(caller, c.req.raw, {
      size: () => org.blobs.sizeOfPart(upload, part),
      put: (body) => org.blobs.putPart(upload, part, body),
    });
    return { part };
  },
});

blobRoutes.post("/blobs/{digest}/uploads/{upload}", ["write", "attempt"], {
  id: "joinBlobParts",
  summary: "Join the parts of an upload into a blob",
  params: UploadParams,
  body: closedObject({ parts: z.int().min(1).max(MAX_PARTS) }),
  reply: Stored,
  async handle({ caller, org, params: { digest, upload }, body }) {
    await requireLease(caller);
    await org.blobs.join(digest, upload, body.parts);
    await keepUnlessArtifact(caller, digest);
    return { digest };
  },
});

blobRoutes.get("/chunks/{digest}", ["read"], {
  id: "getChunk",
  summary: "Ask whether a chunk is stored",
  params: Params,
  reply: Stored.extend({ size: z.int() }),
  async handle({ org, params: { digest } }) {
    const size = await org.blobs.chunks.sizeOf(digest);
    if (size === null) throw new Problem("not_found", `There is no chunk ${digest}.`);
    return { digest, size };
  },
});

blobRoutes.put("/chunks/{digest}", ["write"], {
  id: "putChunk",
  summary: "Upload a chunk of up to 32 MiB, which any number of blobs may share",
  audit: false,
  params: Params,
  upload: bytes("The chunk"),
  maxBodyBytes: LIMITS.partBytes,
  reply: Stored,
  async handle({ c, caller, org, params: { digest } }) {
    await storeUpload(caller, c.req.raw, {
      size: () => org.blobs.chunks.sizeOf(digest),
      put: (body) => releaseChunk(org, digest).then(() => org.blobs.chunks.put(digest, body)),
    });
    return { digest };
  },
});

blobRoutes.put("/blobs/{digest}/chunks", ["write"], {
  id: "joinChunks",
  summary: "Make a blob of stored chunks, in this order",
  params: Params,
  body: closedObject({ chunks: z.array(Digest).min(1).max(MAX_CHUNKS) }),
  reply: Stored,
  async handle({ org, params: { digest }, body }) {
    await keepChunks(org, body.chunks);
    await org.blobs.chunks.join(digest, body.chunks);
    return { digest };
  },
});
