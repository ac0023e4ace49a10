import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

/** `root` is the path at which the bare repository in `folder` is. */
export function serveGit(
  request: IncomingMessage,
  response: ServerResponse,
  { folder, token, root }: { folder: string; token: string | null; root: string },
) {
  if (token !== null && !request.headers.authorization)
    return void response.writeHead(401, { "www-authenticate": "Basic" }).end();
  if (token !== null && request.headers.authorization !== `Basic ${btoa(`x-access-token:${token}`)}`)
    return void response.writeHead(403).end();
  const { pathname, search } = new URL(request.url!, "http://localhost");
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: folder,
    GIT_HTTP_EXPORT_ALL: "1",
    REMOTE_USER: "loop",
    REQUEST_METHOD: request.method,
    PATH_INFO: pathname.slice(root.length),
    QUERY_STRING: search.slice(1),
    GIT_PROTOCOL: String(request.headers["git-protocol"] ?? ""),
    HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    CONTENT_TYPE: request.headers["content-type"],
  };
  const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
  request.pipe(backend.stdin.on("error", () => {}));
  void buffer(backend.stdout).then((reply) => {
    const end = reply.indexOf("\r\n\r\n");
    const type = /content-type: (.*)/i.exec(reply.subarray(0, end).toString())?.[1] ?? "text/plain";
    return response.writeHead(200, { "content-type": type }).end(reply.subarray(end + 4));
  });
}

/** One bare repository on loopback, through git's own HTTP backend. It answers only to `token`, if it has one. */
export async function startGitServer(folder: string, token: string | null) {
  const server = createServer((request, response) => {
    serveGit(request, response, { folder, token, root: "/repository" });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/repository`;
  return { url, stop: () => server.close().closeAllConnections() };
}
