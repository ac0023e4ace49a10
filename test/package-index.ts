import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { packTar } from "modern-tar";
import { utf8 } from "../core/encoding/bytes.ts";
import { listTask } from "../core/tasks/files.ts";
import { zipBytes } from "../core/tasks/zip.ts";
import { sharedCache } from "../sandbox-runner/engine/sandbox/scratch.ts";
import { readFolder } from "../sandbox-runner/engine/task-files/folder.ts";
import { tempFolder, writeFiles } from "./tasks.ts";

const VERSION = "99.0.0";
const WHEEL = `openai-${VERSION}-py3-none-any.whl`;

/** Each has the one call that the examples make. The modules that it imports are compiled ones, with libraries of their own. */
const PYTHON = `import ctypes, json, lzma, os, sqlite3, ssl, urllib.request
class Record(dict):
    __getattr__ = dict.get
def create(**body):
    headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "content-type": "application/json"}
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json.dumps(body).encode(), headers)
    return json.load(urllib.request.urlopen(request), object_hook=Record)
def OpenAI():
    return Record(chat=Record(completions=Record(create=create)))
`;
const NODE = `const { OPENAI_API_KEY, OPENAI_BASE_URL } = process.env;
const headers = { authorization: "Bearer " + OPENAI_API_KEY, "content-type": "application/json" };
const create = async (body) => (await fetch(OPENAI_BASE_URL + "/chat/completions", { method: "POST", headers, body: JSON.stringify(body) })).json();
module.exports = class { chat = { completions: { create } }; };
`;

function wheel(): Promise<Buffer> {
  const about = `openai-${VERSION}.dist-info`;
  const files = {
    "openai/__init__.py": PYTHON,
    [`${about}/METADATA`]: `Metadata-Version: 2.1\nName: openai\nVersion: ${VERSION}\n`,
    [`${about}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
  };
  const record = [...Object.keys(files), `${about}/RECORD`].map((path) => `${path},,\n`).join("");
  const folder = writeFiles(tempFolder(), { ...files, [`${about}/RECORD`]: record });
  return buffer(zipBytes(listTask(readFolder(folder)).files));
}

async function tarball(): Promise<Buffer> {
  const files = { "package.json": JSON.stringify({ name: "openai", version: VERSION }), "index.js": NODE };
  const entries = Object.entries(files).map(([name, text]) => ({
    header: { name: `package/${name}`, size: text.length, mode: 0o644 },
    body: utf8(text),
  }));
  return gzipSync(await packTar(entries));
}

/** An index for pip and uv, and a registry for npm, whose one package is a small `openai` of our own. */
export async function packageIndex() {
  const [forPython, forNode, asked] = [await wheel(), await tarball(), [] as string[]];
  const server = createServer(({ url = "", headers: { host } }, response) => {
    asked.push(url);
    const dist = { tarball: `http://${host}/openai.tgz`, shasum: createHash("sha1").update(forNode).digest("hex") };
    const versions = { [VERSION]: { name: "openai", version: VERSION, dist } };
    const pages: Record<string, [type: string, body: string | Buffer]> = {
      "/simple/openai/": ["text/html", `<!DOCTYPE html><a href="/${WHEEL}">${WHEEL}</a>`],
      [`/${WHEEL}`]: ["application/zip", forPython],
      "/openai": ["application/json", JSON.stringify({ name: "openai", "dist-tags": { latest: VERSION }, versions })],
      "/openai.tgz": ["application/gzip", forNode],
    };
    const [type, body] = pages[url] ?? ["text/plain", ""];
    response.writeHead(body ? 200 : 404, { "content-type": type, "content-length": Buffer.byteLength(body) }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://localhost:${(server.address() as AddressInfo).port}`;
  return {
    /** As a runner's operator names their mirrors. */
    env: { PIP_INDEX_URL: `${url}/simple`, UV_DEFAULT_INDEX: `${url}/simple`, npm_config_registry: url },
    asked,
    close: () => server.close().closeAllConnections(),
  };
}

/** Takes what a test's agent installed out of the machine's cache. */
export function forgetSetup({ agent_setup }: { agent_setup?: { digest: string } }): void {
  const layers = join(sharedCache(), "layers");
  for (const name of agent_setup ? readdirSync(layers) : []) {
    const about = join(layers, name, "about/agent.json");
    if (existsSync(about) && readFileSync(about, "utf8").includes(agent_setup!.digest))
      rmSync(join(layers, name), { recursive: true });
  }
}
