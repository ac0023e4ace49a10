// The Worker, with its HTTP requests sent to RELAY_URL. `outbound` would take its SMTP connections too.
import { env } from "cloudflare:workers";

const direct = globalThis.fetch;
globalThis.fetch = (input, init) => {
  const request = new Request(input, init);
  return direct(`${env.RELAY_URL}/${encodeURIComponent(request.url)}`, request);
};

export * from "worker";
export { default } from "worker";
