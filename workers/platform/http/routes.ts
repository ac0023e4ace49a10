import type { OpenAPIHono, RouteConfig } from "@hono/zod-openapi";
import type { Context, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { z } from "zod";
import { extentFault } from "../../../core/encoding/extent.ts";
import { parseJson } from "../../../core/encoding/shapes.ts";
import { formatBytes, LIMITS } from "../../../core/limits.ts";
import { Problem, ProblemDocument } from "../../../core/problems.ts";
import { auditRequest, detailsOf } from "../access/audit.ts";
import type { Access, Caller } from "../access/authenticate.ts";
import { callerOf, requireUser } from "../access/member.ts";
import { requireOperator } from "../access/operator.ts";
import { throttle } from "../access/quotas.ts";
import type { Env } from "../env.ts";
import type { Org } from "../org.ts";
import { type Api, type bytes, createRouter, discardBody, json, jsonBody } from "./router.ts";

declare module "../feature.ts" {
  interface Feature {
    /** Under /api/v1. */
    routes?: Routes[];
    /** For what needs the whole: a route outside /api/v1, or the API's own document. */
    mount?: (routers: { app: OpenAPIHono<Api>; api: OpenAPIHono<Api> }) => void;
  }
}

/** An "account" route is for a signed-in user, outside any org. An "operator" route is under /operator, and has no org. */
type Callers = readonly Access[] | "public" | "account" | "operator";

type ParamsIn<Path> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? Record<Name, string> & ParamsIn<Rest>
  : unknown;

/** A request that has passed its route's guard and schemas. Only a route in an org has a `caller` and an `org`. */
export interface Call<Params = unknown, Query = unknown, Headers = unknown, Body = unknown> {
  c: Context<Api>;
  env: Env;
  caller: Caller;
  org: Org;
  params: Params;
  query: Query;
  headers: Headers;
  body: Body;
}

type Shape<Value> = z.ZodObject & z.ZodType<Value>;
type Described<Value> = {
  description: string;
  content?: Record<string, { schema: z.ZodType<Value> | { type: "string" } }>;
};

interface Route<Params, Query, Headers, Body, Reply> extends Pick<RouteConfig, "description" | "security"> {
  /** The `operationId`, which also names its audit event and its MCP tool. */
  id: string;
  summary: string;
  /** By default each of the path's parameters is a short string. */
  params?: Shape<Params>;
  query?: Shape<Query>;
  headers?: Shape<Headers>;
  body?: z.ZodType<Body>;
  isBodyOptional?: boolean;
  /** A body that is not JSON, which the handler reads itself. */
  upload?: ReturnType<typeof bytes>;
  maxBodyBytes?: number;
  /** The handler counts a body of unstated length as it reads, so that it is never all in memory. */
  limitsItself?: boolean;
  /** For a JSON body that may be larger than the usual one. */
  maxValues?: number;
  reply: z.ZodType<Reply> | (Described<Reply> & { status?: 101 | 201 | 202 });
  /** The reply's fields that its audit event keeps. False for a write that changes nothing, or has its own record. */
  audit?: false | (keyof NoInfer<Reply> & string)[];
  handle(
    call: NoInfer<Call<Params, Query, Headers, Body>>,
  ): NoInfer<Reply> | Response | Promise<NoInfer<Reply> | Response>;
}

export function created<Schema extends z.ZodType>(schema: Schema, description?: string) {
  return { ...json(schema, description), status: 201 } as const;
}

export const Idempotent = z.object({
  "idempotency-key": z.string().min(1).max(255).optional().describe("The same key and content give the same answer."),
});

/** Gives the reply, with a header that says whether an earlier request got it first. */
export function replay<Reply>(c: Context<Api>, isReplay: boolean, reply: Reply): Reply {
  c.header("idempotent-replayed", String(isReplay));
  return reply;
}

/** A body that is not JSON is left for the route's schema to refuse. */
function limitExtent(maxValues: number | undefined): MiddlewareHandler<Api> {
  return async (c, next) => {
    const fault = extentFault(parseJson(z.unknown(), await c.req.text()), maxValues);
    if (fault) throw new Problem("too_large", `In this request's body, ${fault}`);
    await next();
  };
}

const PROBLEM = { description: "A problem", content: { "application/problem+json": { schema: ProblemDocument } } };

function paramsOf(path: string) {
  const names = [...path.matchAll(/\{(\w+)\}/g)].map(([, name = ""]) => name);
  return names.length > 0 ? z.object(Object.fromEntries(names.map((name) => [name, z.string().max(100)]))) : undefined;
}

/** In an org each request is counted. `action` names its audit event, if it has one. */
function guard(callers: Callers, path: string, action: string | false): MiddlewareHandler<Api> {
  return async (c, next) => {
    if (callers === "public") return next();
    if (callers === "account") {
      c.set("user", await requireUser(c.env, c.req.raw));
      return next();
    }
    if (callers === "operator") {
      try {
        await requireOperator(c.env, c.req.raw);
        return await next();
      } finally {
        await discardBody(c.req.raw);
      }
    }
    const caller = await callerOf(c.env, c.req.raw, callers);
    for (const [name, value] of Object.entries(caller)) c.set(name as keyof Caller, value);
    // A runner that could not lease or send a heartbeat would lose work that was already allowed.
    // Its traffic has a record of its own, too, and would drown the audit log.
    const isRunner = caller.attempt !== null || path.startsWith("/runner/");
    try {
      if (!isRunner) await throttle(caller);
      await next();
      if (action && !isRunner) await auditRequest(c, action);
    } finally {
      await discardBody(c.req.raw);
    }
  };
}

function limit(maxSize: number, limitsItself = false): MiddlewareHandler<Api> {
  const onError = () => {
    throw new Problem("too_large", `This request's body may be at most ${formatBytes(maxSize)}.`);
  };
  const check = bodyLimit({ maxSize, onError });
  return (c, next) => (limitsItself && !c.req.header("content-length") ? next() : check(c, next));
}

/** Every route states who may call it, has a limit on its body, and is in the API's document. A write is audited. */
export class Routes {
  readonly router = createRouter();
  readonly get = this.#declare("get");
  readonly post = this.#declare("post");
  readonly put = this.#declare("put");
  readonly patch = this.#declare("patch");
  readonly delete = this.#declare("delete");

  #declare(method: RouteConfig["method"]) {
    return <Path extends string, Reply, Query, Headers, Body, Params = ParamsIn<Path>>(
      path: Path,
      callers: Callers,
      route: Route<Params, Query, Headers, Body, Reply>,
    ): void => {
      const { id, summary, description, query, headers, body, audit, maxBodyBytes = LIMITS.jsonBodyBytes } = route;
      const { status = 200 as const, ...reply } =
        route.reply instanceof z.ZodType ? { ...json(route.reply), status: undefined } : route.reply;
      const sent = body ? { ...jsonBody(body), required: !route.isBodyOptional } : route.upload;
      const security =
        callers === "public" ? [] : callers === "account" ? [{ cookie: [] }] : [{ bearer: [callers].flat() }];
      const config: RouteConfig = {
        method,
        path,
        operationId: id,
        summary,
        description,
        security: route.security ?? (security as RouteConfig["security"]),
        request: { params: route.params ?? paramsOf(path), query, headers, body: sent },
        responses: { [status]: reply, default: PROBLEM },
        middleware: [
          guard(callers, path, method !== "get" && audit !== false && id),
          limit(maxBodyBytes, route.limitsItself),
          ...(body && (route.maxValues || maxBodyBytes <= LIMITS.jsonBodyBytes) ? [limitExtent(route.maxValues)] : []),
        ],
      };
      this.router.openapi(config, async (c) => {
        const valid = <Value>(part: string) => c.req.valid(part as never) as Value;
        const answer = await route.handle({
          c,
          env: c.env,
          caller: c.var,
          org: c.var.org,
          params: valid("param"),
          query: valid("query"),
          headers: valid("header"),
          body: valid("json"),
        });
        if (answer instanceof Response) return answer;
        if (audit) c.set("audited", detailsOf<string>(answer as Record<string, string>, audit));
        return c.json(answer as object, status as 200);
      });
    };
  }
}
