// The Worker, with a count of what each invocation asks of D1. workerd enforces none of these limits, and production does.
import { env } from "cloudflare:workers";
import { AsyncLocalStorage } from "node:async_hooks";
import * as worker from "worker";

export * from "worker";

const invocation = new AsyncLocalStorage();
const most = { queries: 0, bytesRead: 0, valueBytes: 0, invocations: {} };
const sizeOf = (value) => new TextEncoder().encode(typeof value === "string" ? value : JSON.stringify(value)).length;

function wrap(target, name, around) {
  const original = target[name];
  target[name] = function (...args) {
    return around(() => original.apply(this, args), args);
  };
}

function add(name, amount) {
  const used = invocation.getStore();
  if (!used) throw new Error("D1 was used outside every metered invocation.");
  used[name] += amount;
  most[name] = Math.max(most[name], used[name]);
  most.invocations[used.label] = true;
}

async function query(send, count) {
  add("queries", count);
  const result = await send();
  add("bytesRead", sizeOf(result));
  return result;
}

const metered = (label, run) => invocation.run({ label, queries: 0, bytesRead: 0 }, run);

const statement = Object.getPrototypeOf(env.DB.prepare("select 1"));
for (const name of ["all", "raw", "run", "first"]) wrap(statement, name, (send) => query(send, 1));
wrap(Object.getPrototypeOf(env.DB), "batch", (send, [statements]) => query(send, statements.length));
wrap(statement, "bind", (bind, values) => {
  most.valueBytes = Math.max(most.valueBytes, sizeOf(values));
  return bind();
});

// A response's stream is pulled from outside its request's context, and its queries count with that request's.
globalThis.ReadableStream = new Proxy(ReadableStream, {
  construct: (Stream, [source, ...rest]) =>
    new Stream(source?.pull ? { ...source, pull: AsyncLocalStorage.bind(source.pull) } : source, ...rest),
});

// Only the outermost method is an invocation. `alarm` and `call` are inherited.
for (const [object, { prototype }] of Object.entries(worker)) {
  for (const name of prototype ? new Set([...Object.getOwnPropertyNames(prototype), "alarm", "call"]) : [])
    if (typeof prototype[name] === "function" && name !== "constructor")
      wrap(prototype, name, (run) => (invocation.getStore() ? run() : metered(`${object}.${name}`, run)));
}

export default {
  fetch: (request, ...rest) =>
    request.url.endsWith("/meter")
      ? Response.json(most)
      : metered("fetch", () => worker.default.fetch(request, ...rest)),
  scheduled: (...args) => metered("scheduled", () => worker.default.scheduled(...args)),
};
