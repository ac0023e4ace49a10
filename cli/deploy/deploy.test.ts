import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, onTestFinished, test } from "vitest";
import { runProgram } from "../../sandbox-runner/engine/host/files.ts";
import { ROOT } from "../../test/cli.ts";
import { startCloudflare } from "../../test/cloudflare.ts";
import { tempFolder } from "../../test/tasks.ts";
import { migrationNames } from "../local/database.ts";

test("a dry run touches nothing, a deployment makes everything, and a rotation replaces one key", async () => {
  const { state, env, close } = await startCloudflare();
  onTestFinished(close);
  const home = tempFolder();
  const npm = (...args: string[]) =>
    runProgram("npm", ["run", "--silent", "deploy", ...args], {
      cwd: ROOT,
      env: { ...process.env, ...env, ASSAY_HOME: home, XDG_CONFIG_HOME: home },
    });

  expect((await npm("--dry-run")).stdout).toContain("The Worker builds");
  expect(state.databases).toEqual([]);

  const url = "https://assay.acme.workers.dev";
  expect(JSON.parse((await npm("--", "--json")).stdout)).toEqual({ dry_run: false, url });
  expect(state).toMatchObject({ databases: [{ name: "assay" }], buckets: ["assay"], crons: [{ cron: "* * * * *" }] });
  expect(state.worker).toMatchObject({
    compatibility_flags: expect.arrayContaining(["global_fetch_strictly_public"]),
    observability: { redact_query_string: true, logs: { enabled: true, invocation_logs: false } },
  });
  expect(state.worker.bindings).toContainEqual(
    expect.objectContaining({ name: "DB", database_id: state.databases[0].uuid }),
  );
  expect(
    state.sql
      .prepare("select name from d1_migrations")
      .all()
      .map(({ name }) => name),
  ).toEqual(migrationNames());
  const stored = (file: string) => JSON.parse(state.objects[`assay/catalog/${file}`]!);
  expect(stored("tasks.json")).toContainEqual(expect.objectContaining({ name: "ledger-evolve" }));
  expect(atob(stored("archives.json")["ledger-evolve"])).toMatch(/^PK/);
  const first = { ...state.secrets };
  const { ROOT_SECRET } = JSON.parse(readFileSync(join(home, "deployments.json"), "utf8")).assay;
  const SIGNING_KEY = expect.stringContaining("Ed25519");
  expect(first).toEqual({ ROOT_SECRET, PUBLIC_URL: url, SIGN_UP: "first", SIGNING_KEY });
  state.secrets.SIGN_UP = "open";

  await npm("--", "--rotate-signing-key");
  expect(state).toMatchObject({
    databases: [{}],
    buckets: ["assay"],
    secrets: { ROOT_SECRET, PUBLIC_URL: url, SIGN_UP: "open" },
  });
  expect(state.secrets.SIGNING_KEY).not.toBe(first.SIGNING_KEY);

  await expect(npm("--", "--name", "second", "--secret-of", "absent")).rejects.toThrow("has no deployment absent");
  Object.assign(state, { worker: null, secrets: {}, sql: new DatabaseSync(":memory:") });
  await npm("--", "--name", "second", "--secret-of", "assay");
  expect(state.secrets.ROOT_SECRET).toBe(ROOT_SECRET);
}, 600_000);
