import { createReadStream, existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { z } from "zod";
import { BENCHMARK_LIMITS } from "../../../core/benchmarks/limits.ts";
import { readUpTo } from "../../../core/encoding/bytes.ts";
import { ConfigFile } from "../../../core/encoding/config-file.ts";
import { hexOf } from "../../../core/encoding/digest.ts";
import { formatBytes } from "../../../core/limits.ts";
import { messageOf, Problem } from "../../../core/problems.ts";
import { digestBytes } from "../host/files.ts";
import { PACKAGE_ROOT } from "../host/package.ts";
import { replaceFile } from "../host/replace.ts";
import type { FetchContext } from "./context.ts";
import type { Detour } from "./detour.ts";
import { type Dataset, findDataset, Registry } from "./registry-format.ts";

export const isRemote = (registry: string) => /^https?:\/\//i.test(registry);

export async function readDataset(registry: string, reference: string, context: FetchContext): Promise<Dataset> {
  const url = isRemote(registry) ? URL.parse(registry) : null;
  // A query or a password may be a token.
  const shown = url ? url.origin + url.pathname : registry;
  try {
    return findDataset(url ? await download(url, shown, context) : await readFile(registry), reference);
  } catch (error) {
    const cause = messageOf(error);
    throw new Problem(
      error instanceof Problem ? error.code : "invalid_request",
      cause.startsWith(`${shown}:`) ? `The registry ${cause}` : `The registry ${shown}: ${cause}`,
    );
  }
}

async function readFile(path: string): Promise<Registry> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile())
    throw new Problem("invalid_request", "There is no such file.");
  return parse(path, await readWhole(createReadStream(path)));
}

/** The last good copy stands in when the server is out of reach, so that a cached benchmark runs offline. */
async function download(url: URL, shown: string, { cache, note, detour }: FetchContext): Promise<Registry> {
  const copy = join(cache, `${hexOf(digestBytes(url.href)).slice(0, 32)}.json`);
  note(`Reading the registry ${shown}`);
  let bytes: Uint8Array;
  try {
    bytes = await request(url, detour);
  } catch (error) {
    if (error instanceof Problem) throw error;
    const cause = messageOf(error instanceof Error ? (error.cause ?? error) : error);
    if (!existsSync(copy)) throw new Problem("unavailable", `It could not be reached (${cause}). See --registry.`);
    note(`It could not be reached (${cause}). The copy of ${statSync(copy).mtime.toISOString()} is used.`);
    return parse(shown, readFileSync(copy));
  }
  const registry = parse(shown, bytes);
  mkdirSync(dirname(copy), { recursive: true });
  replaceFile(copy, bytes, { mode: 0o600 });
  return registry;
}

async function request(url: URL, detour: Detour | undefined): Promise<Uint8Array> {
  // Node's own fetch ignores HTTPS_PROXY. This one is left out of the bundle, which every start reads.
  const undici: typeof import("undici") = createRequire(join(PACKAGE_ROOT, "package.json"))("undici");
  const login = url.username && `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`;
  const response = await undici.fetch(url.origin + url.pathname + url.search, {
    headers: login ? { authorization: `Basic ${Buffer.from(login).toString("base64")}` } : {},
    dispatcher: detour ? new undici.ProxyAgent(detour.proxy) : new undici.EnvHttpProxyAgent(),
    signal: AbortSignal.any([
      AbortSignal.timeout(BENCHMARK_LIMITS.registrySec * 1000),
      ...(detour ? [detour.signal] : []),
    ]),
  });
  if (response.ok && response.body) return readWhole(response.body);
  await response.body?.cancel();
  if (response.status >= 500 || response.status === 429) throw new Error(`status ${response.status}`);
  throw new Problem("invalid_request", `It answered with status ${response.status}.`);
}

async function readWhole(stream: AsyncIterable<Uint8Array>): Promise<Uint8Array> {
  const bytes = await readUpTo(stream, BENCHMARK_LIMITS.registryBytes);
  if (bytes) return bytes;
  throw new Problem("invalid_request", `It is larger than ${formatBytes(BENCHMARK_LIMITS.registryBytes)}, the limit.`);
}

function parse(name: string, bytes: Uint8Array): Registry {
  const file = new ConfigFile(name, bytes);
  if (/^\s*</.test(file.text))
    throw new Problem("invalid_request", "It is a web page. Give the address of the raw JSON file.");
  const { data } = Registry.safeParse(file.json(z.unknown()));
  if (data) return data;
  throw new Problem("invalid_request", "It is not a JSON list of datasets that each have a name and a version.");
}
