import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Command } from "commander";
import { z } from "zod";
import { closedObject } from "../../core/encoding/shapes.ts";
import { toolServer } from "../../core/mcp/server.ts";
import { type ApiRequest, routeTools, type Tool } from "../../core/mcp/tools.ts";
import type { ApiDocument } from "../../core/openapi/document.ts";
import type { Call } from "../../sandbox-runner/engine/client/connection.ts";
import { loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import type { Client } from "../client/client.ts";
import { connect, remoteEndpoint } from "../connection/connect.ts";
import { pushTasks } from "../tasks/push.ts";
import { storeCatalog } from "../tasks/suites.ts";
import { checked } from "../terminal/settings.ts";

const UploadTasks = closedObject({
  path: z.string().min(1).describe("A task's folder, a folder of tasks, a ZIP or a catalog key."),
  project: z.string().optional(),
});

export function define(command: Command): void {
  command.action(serve);
}

/** Only this side can read the user's files. */
function uploadTool(client: Client): Tool {
  return {
    name: "upload_tasks",
    description: "Upload tasks from this machine, each as an immutable version",
    inputSchema: { ...(z.toJSONSchema(UploadTasks) as Tool["inputSchema"]), type: "object" },
    isReadOnly: false,
    async call(args) {
      const { path, project } = checked(UploadTasks, args ?? {});
      return Response.json(await pushTasks(client, await loadTasks([path]), project));
    },
  };
}

async function serve(): Promise<void> {
  const client = await connect();
  const { connection } = client;
  const document = await connection.send("/openapi.json", {}, (response) => response.json() as Promise<ApiDocument>);
  let stored: Promise<void> | undefined;
  const send = async ({ method, path, headers, json }: ApiRequest) => {
    if (!remoteEndpoint()) await (stored ??= storeCatalog(client));
    const once = method !== "GET" && !headers["idempotency-key"];
    const call = { method: method as Call["method"], headers, json, once };
    return connection.send(path, call, async (response) => response);
  };
  const tools = [...routeTools(document, send), uploadTool(client)];
  serveStdio(() => toolServer(tools));
}
