// What Cloudflare's logs would keep of a URL. workerd redacts it for a tail Worker, which is where those logs come from.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { parse } from "smol-toml";
import { afterAll, expect, test } from "vitest";
import { ROOT } from "../../../test/cli.ts";
import { newLinkToken } from "./link-tokens.ts";

const { compatibility_date: compatibilityDate, observability }: any = parse(
  readFileSync(join(ROOT, "wrangler.toml"), "utf8"),
);
const LOGS = `
  const urls = [];
  export default { tail: (items) => void urls.push(items[0].event.request.url), fetch: () => Response.json(urls.splice(0)) };`;
const common = { modules: true, compatibilityDate };
const cloudflare = new Miniflare(
  convertV4MiniflareOptions({
    cf: false,
    workers: [
      { ...common, name: "assay", script: "export default { fetch: () => new Response() }", tails: ["logs"] },
      { ...common, name: "logs", script: LOGS, routes: ["*/logs"] },
    ],
  }),
);
afterAll(() => cloudflare.dispose());

async function keptOf(path: string): Promise<string> {
  const origin = await cloudflare.ready;
  await (await fetch(new URL(path, origin))).text();
  let urls: string[] = [];
  await expect
    .poll(async () => (urls = (await (await fetch(new URL("/logs", origin))).json()) as string[]))
    .toHaveLength(1);
  const { pathname, search } = new URL(urls[0]!);
  return pathname + (observability.redact_query_string ? "" : search);
}

test("a link's token is left out, where one of the same length in our usual letters is not", async () => {
  const usual = "0123456789abcdefghjkmnpqrstvwxyz".repeat(2).slice(0, newLinkToken().length);
  expect(await keptOf(`/invite/${usual}`)).toBe(`/invite/${usual}`);
  expect(await keptOf(`/invite/${newLinkToken()}`)).toBe("/invite/REDACTED");
});

test("GitHub's code is left out", async () => {
  expect(await keptOf("/api/auth/callback/github?code=0123456789abcdef0123")).toBe("/api/auth/callback/github");
});

test("no record is made of a request's headers, whose Referer holds a link, or of calls to a webhook's URL", () => {
  expect(observability).toMatchObject({ logs: { invocation_logs: false }, traces: { enabled: false } });
});
