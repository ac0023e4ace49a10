import { z } from "zod";
import { Digest } from "../../../core/encoding/digest.ts";
import { Evaluation } from "../../../core/evaluations/evaluation.ts";
import { CreateImport, IMPORT_LIMITS } from "../../../core/imports/import.ts";
import { countUpload } from "../../platform/access/quotas.ts";
import { bytes } from "../../platform/http/router.ts";
import { created, Routes, replay } from "../../platform/http/routes.ts";
import { storeBlob } from "../blobs/upload.ts";
import { importRun } from "./store.ts";

const Stored = z.object({ digest: Digest });

export const importRoutes = new Routes();

importRoutes.put("/imports/artifacts/{digest}", ["write"], {
  id: "putImportedArtifact",
  summary: "Upload an imported trial's artifact. Unlike other uploads, it expires with its evaluation",
  audit: false,
  params: Stored,
  upload: bytes("The artifact"),
  maxBodyBytes: IMPORT_LIMITS.trajectoryBytes,
  reply: Stored,
  async handle({ c, caller, params: { digest } }) {
    await storeBlob(caller, c.req.raw, digest);
    return { digest };
  },
});

importRoutes.post("/imports", ["write"], {
  id: "createImport",
  summary: "Store what another harness ran with one agent, as an evaluation that is unsigned and on no board",
  body: CreateImport,
  maxBodyBytes: IMPORT_LIMITS.bodyBytes,
  maxValues: IMPORT_LIMITS.bodyValues,
  reply: created(Evaluation, "The evaluation. If it was there already, the header `Idempotent-Replayed` is `true`"),
  async handle({ c, caller, org, body }) {
    await countUpload(caller, Number(c.req.header("content-length") ?? IMPORT_LIMITS.bodyBytes));
    const { evaluation, isReplay } = await importRun(org, body);
    return replay(c, isReplay, evaluation);
  },
});
