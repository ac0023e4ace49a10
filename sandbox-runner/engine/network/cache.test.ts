// The cache of downloads, as a client of the proxy meets it. sandbox/lending.test.ts has HTTPS and real programs.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import http, { type IncomingMessage, type OutgoingHttpHeaders, type RequestListener } from "node:http";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { companyProxy, listen } from "../../../test/company-proxy.ts";
import { smallDisk } from "../../../test/small-disk.ts";
import { tempFolder } from "../../../test/tasks.ts";
import { DownloadCache } from "../downloads/cache.ts";
import { Downloads } from "../downloads/downloads.ts";
import { digestBytes } from "../host/files.ts";
import { redactor } from "../trajectories/secrets.ts";
import { Egress } from "./egress.ts";
import { parseGrant } from "./hosts.ts";
import { Proxies } from "./proxies.ts";

const IMMUTABLE = { "cache-control": "max-age=600, immutable" };
const DEB = "/pool/main/c/curl/curl_7.88.1-10_amd64.deb";
const sends =
  (headers: OutgoingHttpHeaders, status = 200): RequestListener =>
  (request, response) =>
    response.writeHead(status, headers).end(`file ${request.url}`);

/** One origin and one cache. Every name resolves to loopback, and only the origin's port is granted. */
async function rig(serve: RequestListener, { folder = join(tempFolder(), "cache"), maxBytes = 1e9 } = {}) {
  const seen: IncomingMessage[] = [];
  const port = await listen(
    http.createServer((request, response) => {
      seen.push(request);
      serve(request, response);
    }),
  );
  const cache = new DownloadCache(folder, maxBytes);
  const names = ["mirror.test", "other.test", "github.com", "127.0.0.1"];
  const granted = names.map((name) => `${name}:${port}`);

  async function trial({ fills = false, org = "one", env = {}, resolves = true } = {}) {
    const downloads = new Downloads(cache, org, redactor(["task-secret-value"]));
    if (fills) downloads.filled = new Set();
    const egress = new Egress({
      signal: new AbortController().signal,
      downloads,
      operator: { proxies: new Proxies(env), mirrors: [parseGrant(`mirror.test:${port}`)] },
      resolve: async () => (resolves ? ["127.0.0.1"] : []),
    });
    onTestFinished(egress.close);
    egress.allow({ mode: "none" }, granted, "grader");
    const door = await listen(createServer((socket) => egress.accept(socket)));
    const begin = async (path: string, headers = {}, host = "mirror.test", method = "GET") => {
      const options = { port: door, host: "127.0.0.1", path: `http://${host}:${port}${path}`, agent: false };
      return (await once(http.request({ ...options, method, headers }).end(), "response"))[0] as IncomingMessage;
    };
    const get = async (...args: Parameters<typeof begin>) => text(await begin(...args));
    /** As apt does: with no proxy settings, and without waiting for the answers. */
    const pipelined = async (host: string, ...paths: string[]) => {
      const front = await listen(createServer((socket) => egress.carry(socket, "mirror.test", port)));
      const socket = connect(front, "127.0.0.1");
      const last = (index: number) => (index === paths.length - 1 ? "Connection: close\r\n" : "");
      socket.write(
        paths.map((path, at) => `GET ${path} HTTP/1.1\r\nHost: ${host}:${port}\r\n${last(at)}\r\n`).join(""),
      );
      return text(socket);
    };
    return { egress, downloads, begin, get, pipelined, served: () => downloads.summary.from_cache ?? [] };
  }

  const files = () =>
    existsSync(folder)
      ? readdirSync(folder, { recursive: true, encoding: "utf8" }).flatMap((name) =>
          name.includes("/") ? join(folder, name) : [],
        )
      : [];
  const settled = async () => {
    await expect.poll(() => files().filter((name) => name.endsWith(".draft")), { interval: 5 }).toEqual([]);
    return files();
  };
  const [filler, reader] = [await trial({ fills: true }), await trial()];
  return { seen, port, cache, granted, trial, filler, reader, settled };
}

test.each([
  ["its headers call it immutable", "/tool.tar.gz", IMMUTABLE],
  ["it is a Debian package", DEB, {}],
  ["it is a wheel", "/packages/pytest-8.4.1-py3-none-any.whl", {}],
  ["it is an npm tarball", "/left-pad/-/left-pad-1.3.0.tgz", {}],
])("a file is downloaded once, and said to come from the cache, if %s", async (_, path, headers) => {
  const { seen, port, filler, reader, settled } = await rig(sends(headers));
  const body = await filler.get(path);
  await settled();
  expect([body, await reader.get(path), seen.length]).toEqual([`file ${path}`, body, 1]);
  const url = `http://mirror.test:${port}${path}`;
  expect([filler.served(), reader.served()]).toEqual([[], [{ url, bytes: body.length, digest: digestBytes(body) }]]);
  expect(reader.downloads.log).toContain(`cached ${url}`);
});

test("a large file arrives whole, and a reader that leaves half way harms no other", async () => {
  const body = randomBytes(3_000_001).toString("hex");
  const { filler, reader, seen } = await rig((_, response) => response.writeHead(200, IMMUTABLE).end(body));
  await filler.get("/a");
  (await reader.begin("/a")).destroy();
  const copies = await Promise.all([reader.get("/a"), reader.get("/a")]);
  expect([copies.map((copy) => copy === body), seen.length]).toEqual([[true, true], 1]);
});

test("a file that may change is checked with its origin each time, even at a versioned path", async () => {
  let version = "1";
  const { seen, filler, reader } = await rig(({ headers }, response) => {
    const isSame = headers["if-none-match"] === `"${version}"`;
    response.writeHead(isSame ? 304 : 200, { etag: `"${version}"`, "cache-control": "max-age=600" }).end(version);
  });
  expect([await filler.get(DEB), await reader.get(DEB)]).toEqual(["1", "1"]);
  version = "2";
  expect([await reader.get(DEB), seen.length, reader.served().length]).toEqual(["2", 3, 1]);
});

test("a 304 about another file is not believed", async () => {
  let etag = '"1"';
  const { filler, reader } = await rig(({ headers }, response) =>
    response.writeHead(headers["if-none-match"] ? 304 : 200, { etag }).end(etag),
  );
  await filler.get("/latest");
  etag = '"2"';
  expect(await reader.get("/latest")).toBe('"2"');
});

test.each<[string, OutgoingHttpHeaders, number?]>([
  ["cannot be checked", { "cache-control": "max-age=600" }],
  [
    "changed in this very second",
    { "last-modified": new Date(1e12).toUTCString(), date: new Date(1e12).toUTCString() },
  ],
  ["is private", { "cache-control": "private, max-age=600, immutable" }],
  ["forbids it", { "cache-control": "no-store", etag: '"1"' }],
  ["sets a cookie", { ...IMMUTABLE, "set-cookie": "a=b" }],
  ["varies with who asks", { ...IMMUTABLE, vary: "Accept, User-Agent" }],
  ["varies with anything", { ...IMMUTABLE, vary: "*" }],
  ["redirects", { ...IMMUTABLE, location: "/elsewhere" }, 301],
  ["is a part", IMMUTABLE, 206],
  ["is an error", IMMUTABLE, 404],
])("a reply that %s is passed on, and not stored", async (_, headers, status) => {
  const { filler, settled } = await rig(sends(headers, status));
  expect([await filler.get("/a"), await settled()]).toEqual(["file /a", []]);
});

test("a request that is not plainly anonymous neither reads nor fills", async () => {
  const { seen, filler, settled } = await rig(sends(IMMUTABLE));
  const names = ["authorization", "cookie", "private-token", "range", "x-forwarded-host", "if-none-match"];
  const ask = async () => {
    for (const name of names) await filler.get("/a", { [name]: "x" });
    for (const path of ["/a?token=x", "/task-secret-value/a"]) await filler.get(path);
    await filler.get("/a", {}, "mirror.test", "PUT");
  };
  await ask();
  expect(await settled()).toEqual([]);
  await filler.get("/a");
  await ask();
  expect([seen.length, filler.served()]).toEqual([2 * (names.length + 3) + 1, []]);
});

test("another org, host or encoding has a copy of its own, and a client may ask for a fresh one", async () => {
  const { seen, filler, reader, trial } = await rig(sends({ ...IMMUTABLE, vary: "Accept-Encoding" }));
  await filler.get("/a");
  await (await trial({ org: "two" })).get("/a");
  await reader.get("/a", {}, "other.test");
  await reader.get("/a", { "accept-encoding": "gzip" });
  await reader.get("/a", { "cache-control": "no-cache" });
  expect(seen.length).toBe(5);
});

test("a trial that an agent has touched leaves nothing, and only its grader reads", async () => {
  const { seen, filler, reader, settled, granted } = await rig(sends(IMMUTABLE));
  await reader.get("/a");
  await reader.pipelined("mirror.test", "/a");
  expect(await settled()).toEqual([]);
  await filler.get("/a");
  reader.egress.allow({ mode: "none" }, granted, "agent");
  await reader.get("/a");
  await reader.pipelined("mirror.test", "/a");
  expect([seen.length, reader.served()]).toEqual([5, []]);
});

test("a Host header cannot choose the entry", async () => {
  const { port, filler, reader, settled } = await rig(({ headers }, response) =>
    response.writeHead(200, IMMUTABLE).end(`of ${headers.host}`),
  );
  expect(await filler.pipelined("other.test", "/a")).toContain("of other.test");
  expect(await settled()).toEqual([]);
  await filler.get("/a", { host: "other.test" });
  expect(await reader.get("/a")).toBe(`of mirror.test:${port}`);
  expect(await reader.get("/a", {}, "other.test")).toBe(`of other.test:${port}`);
});

test("a host that the policy refuses stays refused, by its name or by its address", async () => {
  const { filler, reader } = await rig(sends(IMMUTABLE));
  await filler.get("/a");
  reader.egress.allow({ mode: "none" }, [], "grader");
  expect(await reader.get("/a")).toContain("not granted");
  reader.egress.allow({ mode: "public" }, [], "grader");
  await filler.get("/a", {}, "other.test");
  expect([await reader.get("/a", {}, "other.test"), reader.served()]).toEqual([expect.stringContaining("private"), []]);
});

test("requests that are sent together to a mirror are answered in order", async () => {
  const { seen, filler, reader } = await rig(sends(IMMUTABLE));
  await filler.pipelined("mirror.test", "/1", "/3");
  expect(await reader.pipelined("mirror.test", "/1", "/2", "/3")).toMatch(/file \/1[^]*file \/2[^]*file \/3/);
  expect(seen.map(({ url }) => url)).toEqual(["/1", "/3", "/2"]);
});

test("a connection that is taken over counts once, as it would with no cache", async () => {
  const { filler, seen } = await rig(sends({}));
  await filler.pipelined("mirror.test", "/a", "/b");
  expect([seen.length, filler.egress.reached]).toMatchObject([2, [{ outcome: "allowed", count: 1 }]]);
});

test("it works behind a company's proxy", async () => {
  const { seen, port, trial } = await rig(sends(IMMUTABLE));
  const proxy = await companyProxy("me:pass", { [`mirror.test:${port}`]: port });
  const behind = { env: { http_proxy: `http://me:pass@127.0.0.1:${proxy.port}` }, resolves: false };
  await (await trial({ ...behind, fills: true })).get("/a");
  expect([await (await trial(behind)).get("/a"), seen.length]).toEqual(["file /a", 1]);
});

test("a release's signed address is followed anew each time, and only its body is reused", async () => {
  let signature = 0;
  const { port, filler, reader, seen } = await rig(({ url, headers }, response) => {
    if (url === "/release") response.writeHead(302, { location: `http://other.test:${port}/asset?s=${++signature}` });
    else response.writeHead(headers["if-none-match"] ? 304 : 200, { etag: '"1"', ...IMMUTABLE });
    response.end("uv");
  });
  for (const each of [filler, reader]) {
    await each.get("/release", {}, "github.com");
    expect(await each.get(`/asset?s=${signature}`, {}, "other.test")).toBe("uv");
  }
  await reader.get("/asset?s=1", {}, "other.test");
  expect(seen.map(({ headers }) => "if-none-match" in headers)).toEqual([false, false, false, true, false]);
  expect(reader.served()).toMatchObject([{ url: `http://github.com:${port}/release` }]);
});

/** The first reply stops half way, until it is let go on. */
async function halfWay() {
  const held = Promise.withResolvers<void>();
  const made = await rig((_, response) => {
    response.writeHead(200, { ...IMMUTABLE, "content-length": 10 }).write("first");
    void (made.seen.length > 1 ? Promise.resolve() : held.promise).then(() => response.end(" half"));
  });
  return { ...made, goOn: held.resolve };
}

test("requests at the same time share one download", async () => {
  const { seen, filler, reader, trial, goOn } = await halfWay();
  const other = await trial({ fills: true });
  const first = await filler.begin("/a");
  const rest = [other.get("/a"), reader.get("/a")];
  await filler.get("/b");
  goOn();
  expect(await Promise.all([text(first), ...rest])).toEqual(Array(3).fill("first half"));
  expect(seen.map(({ url }) => url)).toEqual(["/a", "/b"]);
});

test("a request outlives the trial whose download it waited for", async () => {
  const { filler, reader, settled } = await halfWay();
  (await filler.begin("/a")).on("error", () => {});
  const reply = reader.get("/a");
  await filler.get("/b?");
  filler.egress.close();
  expect([await reply, await settled(), reader.served()]).toEqual(["first half", [], []]);
});

test.each([{}, { "content-length": 10 }])("a download that is cut fails, and is not stored: %j", async (length) => {
  const { filler, settled } = await rig((_, response) =>
    response.writeHead(200, { ...IMMUTABLE, ...length }).write("first", () => response.socket?.end()),
  );
  await expect(filler.get("/a")).rejects.toThrow();
  expect(await settled()).toEqual([]);
});

test("a body that ends only with its connection is not stored", async () => {
  const { filler, settled } = await rig(({ socket }) => socket.end("HTTP/1.1 200 OK\r\n\r\nsome"));
  expect([await filler.get(DEB), await settled()]).toEqual(["some", []]);
});

test("a stored file that is damaged is downloaded again", async () => {
  const { seen, filler, reader, settled } = await rig(sends(IMMUTABLE));
  await filler.get("/a");
  truncateSync((await settled())[0]!, 20);
  expect([await reader.get("/a"), seen.length]).toEqual(["file /a", 2]);
});

test("it is pruned to its size, by what tasks want and not by what agents' trials read", async () => {
  const body = "x".repeat(30_000);
  const { filler, reader, cache, settled } = await rig((_, response) => response.writeHead(200, IMMUTABLE).end(body), {
    maxBytes: 110_000,
  });
  for (const path of ["/1", "/2", "/3"]) await filler.get(path);
  const [keys, files] = [[...filler.downloads.filled!], await settled()];
  for (const [age, key] of keys.entries()) utimesSync(files.find((file) => file.endsWith(key))!, age, age);
  const abandoned = `${files[0]}.1.draft`;
  writeFileSync(abandoned, "");
  utimesSync(abandoned, 0, 0);
  expect(cache.keep(keys.slice(0, 1))).toBe(true);
  await reader.get("/2");
  await filler.get("/4");
  await expect.poll(async () => (await settled()).length).toBe(3);
  expect(keys.map((key) => cache.keep([key]))).toEqual([true, false, true]);
});

test("a disk with no room, or a file that outgrows it, only turns the cache off", async () => {
  const body = "x".repeat(300_000);
  for (const options of [{ folder: join((await smallDisk()).outside, "cache") }, { maxBytes: 200_000 }]) {
    const { filler, settled } = await rig((_, response) => response.writeHead(200, IMMUTABLE).end(body), options);
    expect([(await filler.get("/a")) === body, await settled()]).toEqual([true, []]);
  }
});
