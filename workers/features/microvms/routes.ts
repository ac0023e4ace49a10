import type { Context } from "hono";
import { BootClaim, BootLease } from "../../../core/jobs/protocol.ts";
import { Problem } from "../../../core/problems.ts";
import type { Api } from "../../platform/http/router.ts";
import { Routes } from "../../platform/http/routes.ts";
import { type BootClaims, bootTokens, claimBoot } from "./boot.ts";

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
