import type { Context } from "hono";
import { z } from "zod";
import { BootClaim, BootLease } from "../../../core/jobs/protocol.ts";
import { Problem } from "../../../core/problems.ts";
import { ImageClaim, ImageOutcome, ImageTurn } from "../../../core/runners/microvm.ts";
import type { Api } from "../../platform/http/router.ts";
import { Routes } from "../../platform/http/routes.ts";
import { attemptOf } from "../runners/routes.ts";
import { type BootClaims, bootTokens, claimBoot } from "./boot.ts";
import { claimImage, settleImage } from "./images.ts";
import { fleetOf } from "./settings.ts";

export const microVmRoutes = new Routes();

async function bootOf(c: Context<Api>): Promise<BootClaims> {
  const token = /^Bearer +(\S+)$/i.exec(c.req.header("authorization") ?? "")?.[1] ?? "";
  const boot = await bootTokens.read(c.env, token);
  if (!boot) throw new Problem("unauthorized", "This needs the boot token that a microVM is started with.");
  return boot;
}

// Before the body is looked at, as on every other route.
microVmRoutes.router.post("/runner/boot", async (c, next) => {
  await bootOf(c);
  await next();
});

microVmRoutes.post("/runner/boot", "public", {
  id: "claimBoot",
  summary: "Trade a microVM's single-use token for the lease that it was started for",
  security: [{ bearer: ["boot"] }],
  body: BootClaim,
  reply: BootLease,
  handle: async ({ c, env, body }) => claimBoot(env, await bootOf(c), body),
});

const Done = z.object({});

microVmRoutes.post("/runner/image-claims", ["attempt"], {
  id: "claimImage",
  summary: "Ask whether a microVM is to load an image, build it, or wait for another that does",
  body: ImageClaim,
  reply: ImageTurn,
  handle: ({ caller, org, body }) => claimImage(org, attemptOf(caller), body.key),
});

microVmRoutes.post("/runner/images", ["attempt"], {
  id: "settleImage",
  summary: "Store the image that a microVM was to build, or give up on it",
  body: ImageOutcome,
  reply: Done,
  async handle({ caller, org, body }) {
    await settleImage(org, attemptOf(caller), body.key, body.image);
    return {};
  },
});

microVmRoutes.post("/runner/seals", ["attempt"], {
  id: "sealMicroVm",
  summary: "End a microVM's right to store images, before its agent starts",
  reply: Done,
  async handle({ caller, env, org }) {
    await fleetOf(env).seal(org.id, attemptOf(caller).attempt.id);
    return {};
  },
});
