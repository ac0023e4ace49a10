import { randomBytes, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { afterAll, describe, expect, test } from "vitest";
import { digestOf } from "../../../core/encoding/digest.ts";
import { LIMITS, MiB } from "../../../core/limits.ts";
import { ProblemDocument } from "../../../core/problems.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../../test/api.ts";
import { type Files, tempFolder, writeTask } from "../../../test/tasks.ts";
import { writeZip } from "../../../test/zip.ts";

const { ours, theirs, db, url, stop } = await startApi();
afterAll(stop);

const bodyOf = async (response: Response | Promise<Response>): Promise<any> => (await response).json();

async function problemOf(pending: Promise<Response>) {
  const response = await pending;
  expect(response.headers.get("content-type")).toBe("application/problem+json");
  const problem = ProblemDocument.parse(await response.json());
  expect(problem.status).toBe(response.status);
  return problem;
}

async function zipOf(changes: Files = {}) {
  const [task] = await loadTasks([writeTask(changes)]);
  const file = join(tempFolder(), "task.zip");
  await writeZip(task!.files, file);
  return { zip: readFileSync(file), facts: task!.facts };
}

const upload = (name: string, body: Buffer) =>
  ours.request(`/tasks?name=${name}`, { method: "POST", body, headers: { "content-type": "application/zip" } });
const greeting = await bodyOf(upload("greeting", (await zipOf()).zip));
const REQUEST = { tasks: ["greeting"], agent: { name: "nop" as const } };
const create = (json: unknown, key: string = randomUUID(), org = ours) =>
  org.request("/evaluations", { json, headers: { "idempotency-key": key } });

describe("idempotency", () => {
  test("20 creates at once with one key make one evaluation", async () => {
    const responses = await Promise.all(
      Array.from({ length: 20 }, () => create({ ...REQUEST, pool: "twenty" }, "one")),
    );
    expect(responses.filter(({ headers }) => headers.get("idempotent-replayed") === "false")).toHaveLength(1);
    const ids = new Set((await Promise.all(responses.map(bodyOf))).map(({ id }) => id));
    const stored = (await Array.fromAsync(ours.client.evaluations())).filter(({ pool }) => pool === "twenty");
    expect(stored.map(({ id }) => id)).toEqual([...ids]);
  });

  test("other content gets 409 with its fields, and another spelling of the same does not", async () => {
    const { id } = await bodyOf(create(REQUEST, "two"));
    const changed = await problemOf(create({ ...REQUEST, agent: { name: "oracle" }, repeats: 2 }, "two"));
    expect(changed).toMatchObject({ status: 409, code: "idempotency_conflict", fields: ["agent.name", "repeats"] });
    expect(await bodyOf(create({ repeats: 1, ...REQUEST }, "two"))).toMatchObject({ id });
    expect(await problemOf(create(REQUEST, "two", theirs))).toMatchObject({ code: "unknown_task" });
  });

  test("of two contents that race for a key, one wins", async () => {
    const responses = await Promise.all([1, 2, 3, 4].map((repeats) => create({ ...REQUEST, repeats }, "race")));
    expect(responses.map(({ status }) => status).sort((a, b) => a - b)).toEqual([201, 409, 409, 409]);
  });

  test("a refused request leaves its key free", async () => {
    expect((await problemOf(create({ ...REQUEST, tasks: ["greting"] }, "three"))).detail).toContain(
      'Did you mean "greeting"?',
    );
    expect((await create(REQUEST, "three")).status).toBe(201);
  });
});

describe("paging", () => {
  test("10,000 trials are planned, paged and cancelled", async () => {
    const { id } = await ours.client.createEvaluation({ ...REQUEST, repeats: 10_000 });
    expect((await ours.client.cancel(id)).summary).toEqual({
      planned: 10_000,
      scored: 0,
      no_verdict: 0,
      cancelled: 10_000,
      mean_reward: null,
      reward_bounds: { low: 0, high: 1 },
    });
    const trials = await ours.client.trials(id);
    expect(trials.filter(({ index, status }, position) => index === position && status === "cancelled")).toHaveLength(
      10_000,
    );
    for (const query of ["cursor=x", "limit=0", "limit=501"]) {
      expect(await problemOf(ours.request(`/evaluations/${id}/results?${query}`))).toMatchObject({
        status: 400,
        fields: [query.split("=")[0]],
      });
    }
  });

  test.each(["/evaluations", "/tasks", "/tasks/paged/versions"])(
    "pages of %s add up to the whole list",
    async (path) => {
      for (const text of ["a", "b"]) await upload("paged", (await zipOf({ "instruction.md": text })).zip);
      await Promise.all([create(REQUEST), create(REQUEST)]);
      const items = [];
      for (let page = await bodyOf(ours.request(`${path}?limit=1`)); ; ) {
        items.push(...page.items);
        if (page.next_cursor === null) break;
        page = await bodyOf(ours.request(`${path}?limit=1&cursor=${encodeURIComponent(page.next_cursor)}`));
      }
      expect(items.length).toBeGreaterThan(1);
      expect(items).toEqual((await bodyOf(ours.request(path))).items);
    },
  );
});

describe("uploads", () => {
  test("the server finds the digests that the command line does, and the same files are the same version", async () => {
    const { zip, facts } = await zipOf({
      "task.toml": "[environment]\ngpus = 1\n",
      "environment/Dockerfile": "FROM x\nCOPY . .",
      "environment/big": randomBytes(5 * MiB),
      "environment/packed": "text ".repeat(100_000),
      "environment/link": { link: "big" },
      "instruction.md": Buffer.from("\uFEFFDo it.", "utf16le"),
    });
    const version = await bodyOf(upload("big", zip));
    expect(version).toMatchObject({ name: "big", ...facts });
    expect(await bodyOf(upload("big", zip))).toEqual(version);
    expect(await problemOf(create({ ...REQUEST, tasks: ["big"] }))).toMatchObject({ code: "unsupported_task" });
  });

  test("a faulty ZIP is refused, and nothing of it is kept", async () => {
    const { zip } = await zipOf({ "xx/a": "a", packed: "text ".repeat(100_000) });
    const escaping = Buffer.from(zip.toString("latin1").replaceAll("xx/a", "../a"), "latin1");
    const bomb = Buffer.from(zip);
    bomb.writeUint32LE(10, zip.lastIndexOf("packed") - 22);
    const faults = [
      [escaping, /leaves the task/],
      [bomb, /packed: cannot be unpacked/],
      [zip.subarray(0, 99), /not a readable ZIP/],
      [Buffer.from("{}"), /not a ZIP/],
    ] as const;
    for (const [body, detail] of faults) {
      expect(await problemOf(upload("faulty", body))).toMatchObject({
        code: "invalid_task",
        detail: expect.stringMatching(detail),
      });
      expect((await ours.request(`/blobs/${await digestOf(new Uint8Array(body))}`)).status).toBe(404);
    }
    expect((await ours.request("/tasks/faulty/versions")).status).toBe(404);
  });

  test("a blob is stored only under its own digest, whole or in parts", async () => {
    const [digest, path] = [await digestOf("one two"), `uploads/${randomUUID()}`];
    const put = (suffix: string, body: string) => ours.request(`/blobs/${digest}${suffix}`, { method: "PUT", body });
    const joinParts = (org = ours) => org.request(`/blobs/${digest}/${path}`, { json: { parts: 2 } });
    expect(await problemOf(put("", "one"))).toMatchObject({ code: "digest_mismatch" });
    await put(`/${path}/2`, "TWO");
    expect(await problemOf(joinParts())).toMatchObject({
      code: "blob_missing",
      detail: expect.stringContaining("Part 1"),
    });
    await put(`/${path}/1`, "one ");
    expect(await problemOf(joinParts())).toMatchObject({ code: "digest_mismatch" });
    expect((await ours.request(`/blobs/${digest}`)).status).toBe(404);
    await put(`/${path}/2`, "two");
    expect(await problemOf(joinParts(theirs))).toMatchObject({ code: "blob_missing" });
    expect([(await joinParts()).status, (await joinParts()).status]).toEqual([200, 200]);
    expect(await (await ours.request(`/blobs/${digest}`)).text()).toBe("one two");
  });
});

describe("faulty requests", () => {
  test("a body past its limit gets 413, with or without a stated length", async () => {
    const json = Buffer.alloc(LIMITS.jsonBodyBytes + 1, " ");
    const streamed = { method: "POST", body: ReadableStream.from([json]), duplex: "half" } as const;
    const tooLarge = { status: 413, code: "too_large" };
    expect(await problemOf(ours.request("/evaluations", { method: "POST", body: json }))).toMatchObject(tooLarge);
    expect(await problemOf(ours.request("/evaluations", streamed))).toMatchObject(tooLarge);
    expect(await problemOf(upload("huge", Buffer.alloc(LIMITS.partBytes + 1)))).toMatchObject(tooLarge);
  });

  test.each([
    ["{", "application/json", /Malformed JSON/],
    ["", "application/json", /Malformed JSON/],
    ["[]", "application/json", /expected object/],
    [JSON.stringify(REQUEST), "application/x-www-form-urlencoded", /Content-Type: application\/json/],
    [JSON.stringify({ ...REQUEST, repeat: 2 }), "application/json", /Did you mean "repeats"/],
    [JSON.stringify({ ...REQUEST, tasks: ["\ud800@x"] }), "application/json", /surrogate/],
  ])("%s as %s gets a problem that names the cause", async (body, type, detail) => {
    const response = ours.request("/evaluations", { method: "POST", body, headers: { "content-type": type } });
    expect(await problemOf(response)).toMatchObject({ code: "invalid_request", detail: expect.stringMatching(detail) });
  });

  test("JSON with a BOM and CRLF is read, under /v1 too", async () => {
    const headers = { authorization: `Bearer ${ours.apiKey}`, "content-type": "application/json; charset=utf-8" };
    const response = await fetch(`${url}/v1/evaluations`, {
      method: "POST",
      headers,
      body: `\uFEFF${JSON.stringify(REQUEST)}\r\n`,
    });
    expect(response.status).toBe(201);
  });
});

describe("every route", async () => {
  const document = await bodyOf(fetch(`${url}/api/v1/openapi.json`));
  const operations = Object.entries<object>(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, path, method: method.toUpperCase() })),
  );

  test("is described in OpenAPI 3.1, with sound schemas and references", () => {
    expect(document).toMatchObject({ openapi: "3.1.0", info: { title: "Assay", version: "1" } });
    expect(new Set(operations.map(({ operationId }) => operationId ?? "")).size).toBe(operations.length);
    const ajv = new Ajv2020();
    const schemas = Object.values(document.components.schemas);
    JSON.stringify(document, (key, value) => {
      if (key === "$ref") expect(document).toHaveProperty(value.split("/").slice(1));
      if (key === "schema") schemas.push(value);
      return value;
    });
    expect(schemas.filter((schema) => !ajv.validateSchema(schema as object))).toEqual([]);
    for (const { path, parameters = [], responses } of operations) {
      const declared = parameters
        .filter((each: any) => each.in === "path" && each.required)
        .map(({ name }: any) => `{${name}}`);
      expect(new Set(declared), path).toEqual(new Set(path.match(/\{\w+\}/g)));
      for (const response of Object.values(responses)) expect(response, path).toHaveProperty("description");
    }
  });
});

test("another org cannot name our task in a body, by id, digest or archive", async () => {
  for (const json of [{ digest: greeting.digest }, { archive: greeting.archive }]) {
    expect(await problemOf(theirs.request("/task-versions", { json }))).toMatchObject({ code: "blob_missing" });
  }
  expect(await problemOf(create({ ...REQUEST, tasks: [greeting.id] }, "id", theirs))).toMatchObject({
    code: "unknown_task",
  });
});

test("keys are stored hashed, keep to their scopes, and stop when revoked", async () => {
  const rows = JSON.stringify((await db.prepare("select * from api_keys").all()).results);
  const hash = await digestOf(theirs.apiKey);
  expect([rows.includes(theirs.apiKey), rows.includes(hash)]).toEqual([false, true]);
  await db.prepare(`update api_keys set scopes = '["read"]' where hash = ?`).bind(hash).run();
  expect([(await theirs.request("/tasks")).status, (await create(REQUEST, "scope", theirs)).status]).toEqual([
    200, 403,
  ]);
  await db.prepare("update api_keys set revoked_at = 1 where hash = ?").bind(hash).run();
  expect((await theirs.request("/tasks")).status).toBe(401);
});
