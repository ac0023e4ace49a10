import type { MiddlewareHandler } from "hono";
import { Problem } from "../../core/problems.ts";
import type { Env } from "./env.ts";

/** A restore needs a server with no org, so one that has been seen in use never has to be asked again. */
let isInUse = false;

/** Whether a restore has begun and not finished. The table is there for exactly that long, whatever the schema. */
export async function isRestoring({ DB }: Env): Promise<boolean> {
  if (isInUse) return false;
  const found = await DB.prepare(
    "select exists (select 1 from sqlite_master where name = '_restore') as restoring, exists (select 1 from orgs) as used",
  ).first<{ restoring: number; used: number }>();
  isInUse = found?.used === 1 && found.restoring === 0;
  return found?.restoring === 1;
}

export const beingRestored = (): Problem =>
  new Problem("unavailable", "This server is being restored. If that was cut off, run `assay restore` again.");

/** Half-restored data is for nobody but the operator. If D1 cannot say, the route will fail in its own words. */
export const closedWhileRestoring: MiddlewareHandler<{ Bindings: Env }> = async ({ env, req }, next) => {
  if (!req.path.startsWith("/api/v1/operator") && (await isRestoring(env).catch(() => false))) throw beingRestored();
  await next();
};
