import { z } from "zod";
import { PublishedKeys, publishKeys } from "../../../core/signing/keys.ts";
import { Status } from "../../../core/status.ts";
import { registered } from "../../platform/feature.ts";
import { Routes } from "../../platform/http/routes.ts";
import type { Org } from "../../platform/org.ts";
import { publicKeys } from "../../platform/signing/signer.ts";
import { countActive } from "../evaluations/read.ts";

async function workUnderWay(org: Org): Promise<string[]> {
  const kinds = registered("workUnderWay").flatMap((each) => Object.entries(each));
  const found = await Promise.all(kinds.map(async ([name, has]) => ((await has(org)) ? [name] : [])));
  return found.flat();
}

export const serverRoutes = new Routes();

serverRoutes.get("/status", ["read"], {
  id: "getStatus",
  summary: "Get the key's org, and what work it has under way",
  reply: Status,
  async handle({ org }) {
    const [active_evaluations, work] = await Promise.all([countActive(org), workUnderWay(org)]);
    return { org: org.id, active_evaluations, work };
  },
});

serverRoutes.get("/signing-keys", "public", {
  id: "listSigningKeys",
  summary: "Get the public keys that countersign results and sign exports, earlier ones too",
  reply: PublishedKeys,
  handle: async ({ env }) => publishKeys(await publicKeys(env)),
});

serverRoutes.get("/operator", "operator", {
  id: "checkOperator",
  summary: "Check that a token is the operator's",
  reply: z.object({}),
  handle: () => ({}),
});
