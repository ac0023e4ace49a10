import type { Env } from "../../platform/env.ts";
import { createRouter, discardBody } from "../../platform/http/router.ts";
import { logError } from "../../platform/log.ts";
import { secretFor } from "../../platform/signing/secrets.ts";
import { publicKeys } from "../../platform/signing/signer.ts";

const CHECKS: Record<string, (env: Env) => Promise<unknown>> = {
  database: (env) => env.DB.prepare("select 1 from orgs limit 1").first(),
  blobs: (env) => env.BLOBS.head("health"),
  signing_key: publicKeys,
  root_secret: (env) => secretFor(env, "health"),
};

export const healthRoutes = createRouter();

const SIGNATURE = ["webhook-id", "webhook-timestamp", "webhook-signature"];

// A receiver for `assay doctor --hosted`, whose own machine may be out of the deployment's reach.
healthRoutes.post("/health/webhook", async (c) => {
  await discardBody(c.req.raw);
  return c.json(Object.fromEntries(SIGNATURE.map((name) => [name, c.req.header(name)?.slice(0, 200)])));
});

healthRoutes.get("/health", async (c) => {
  const outcomes = await Promise.all(
    Object.entries(CHECKS).map(([check, run]) =>
      run(c.env).then(
        () => [],
        (error: unknown) => {
          logError("A health check failed.", error, { check });
          return [check];
        },
      ),
    ),
  );
  const failing = outcomes.flat();
  return failing.length === 0 ? c.json({ status: "ok" }) : c.json({ status: "failing", failing }, 503);
});
