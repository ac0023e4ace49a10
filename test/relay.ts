import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";

/** A runner's way to a test's server, which can cut a connection in place of passing one message on. */
export async function startRelay(target: string | (() => string)) {
  const marks: string[] = [];
  let losing: "question" | "answer" | null = null;
  let webSockets = 0;
  const server = createServer((runner) => {
    const worker = connect(Number(new URL(typeof target === "string" ? target : target()).port), "127.0.0.1");
    let isWebSocket = false;
    for (const [from, to, carries] of [
      [runner, worker, "answer"],
      [worker, runner, "question"],
    ] as const) {
      from.on("error", () => {}).on("close", () => to.destroy());
      from.on("data", (chunk: Buffer) => {
        if (from === worker && marks[0] !== undefined && chunk.includes(marks[0])) {
          marks.shift();
          return void from.destroy();
        }
        if (chunk.includes("101 Switching Protocols")) [isWebSocket, webSockets] = [true, webSockets + 1];
        // Compression would make a message's length say nothing.
        if (chunk.includes("GET /api/v1/runner/channel"))
          return void to.write(String(chunk).replace(/^sec-websocket-extensions:.*\r\n/im, ""));
        // A ping and its pong are shorter than any numbered message.
        if (!isWebSocket || losing !== carries || chunk.length < 20) return void to.write(chunk);
        losing = null;
        from.destroy();
      });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    loseNext: (message: "question" | "answer") => void (losing = message),
    /** The next reply that holds the first of these texts is lost, and that text is taken off the list. */
    lostReplies: marks,
    webSockets: () => webSockets,
    close: () => void server.close(),
  };
}
