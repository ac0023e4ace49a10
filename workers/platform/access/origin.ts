import { Problem } from "../../../core/problems.ts";
import type { Env } from "../env.ts";

const LOOPBACK = new Set(["127.0.0.1", "localhost", "[::1]"]);

/** Where users reach this server, for links. */
export function publicOrigin(env: Env, request: Request): string {
  return new URL(env.PUBLIC_URL || request.url).origin;
}

/** A page on any site can point a name of its own at 127.0.0.1, and would then count as this server's origin. */
export function requireLocalHost(env: Env, request: Request): void {
  const isOurs = (host = "") => LOOPBACK.has(host) || (env.PUBLIC_URL && host === new URL(env.PUBLIC_URL).hostname);
  // Miniflare takes the URL from a header that anyone can send. Mailed links and an operator's token depend on it.
  const url = new URL(request.url);
  if (isOurs(url.hostname) && isOurs(URL.parse(`http://${request.headers.get("host") ?? url.host}`)?.hostname)) return;
  throw new Problem("forbidden", "A local server answers only as 127.0.0.1 or localhost, or at its PUBLIC_URL.");
}

/** Refuses what a page of another origin made a browser send. Other programs send neither header, and pass. */
export function requireSameOrigin(env: Env, request: Request): void {
  const { method, headers, url } = request;
  const [site, origin] = [headers.get("sec-fetch-site"), headers.get("origin")];
  // A page that sends no referrer names its own origin "null".
  if (site === "same-origin") return;
  const isRead = (method === "GET" || method === "HEAD") && !headers.has("upgrade");
  const isOurs = origin === new URL(url).origin || origin === publicOrigin(env, request);
  if (origin === null ? isRead || site === null || site === "none" : isOurs) return;
  throw new Problem(
    "forbidden",
    "This request came from a page of another origin. Call the API from a server, with a key.",
  );
}
