// What release 0.1.0 stored: objects that no list names, and a schema that is many migrations behind.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ensureBuilt } from "../../bin/setup.js";
import { generateSecretKey } from "../../core/signing/keys.ts";
import { scoreAll } from "../../test/backups.ts";
import { FIRST_RUN, IDEMPOTENCY_KEY, STATES, startSampleServer } from "../../test/promises/sample-server.ts";
import { tempFolder } from "../../test/tasks.ts";
import { OperatorConnection } from "../connection/operator.ts";
import { migrationNames, readMigration } from "../local/database.ts";
import { startWorkerd } from "../local/workerd.ts";
import { BackupFile } from "./file.ts";
import { objectsIn } from "./home.ts";
import { restoreInto } from "./load.ts";
import { takeBackup } from "./take.ts";

test("a backup finds the objects of 0.1.0, and one of an older schema is migrated as it is restored", async () => {
  const folder = tempFolder();
  execFileSync("tar", ["--no-same-owner", "-xzf", join(STATES, "0.1.0.tar.gz"), "-C", folder]);
  const state = join(folder, "state");
  const objects = objectsIn(state).filter(({ binding }) => binding !== "LIMITERS");
  const vars = { SIGNING_KEY: await generateSecretKey(), ROOT_SECRET: "sample", LOG_REQUESTS: "false" };
  const old = await startWorkerd({ bundle: await ensureBuilt(), state, tmp: join(folder, "tmp"), port: 0, vars });
  onTestFinished(old.stop);
  // The one table that a backup needs, and no migration in the ledger.
  const statements = migrationNames().flatMap((name) => readMigration(name).statements);
  await old.db.batch([{ sql: statements.find((each) => each.includes("CREATE TABLE `durable_objects`"))! }]);
  const operator = new OperatorConnection(old.url, "sample");
  const namesIn = async (path: string) => {
    const found = [];
    for await (const frame of (await BackupFile.open(path)).frames())
      if (frame.kind === "object") found.push(`${frame.binding} ${frame.name}`);
    return new Set(found);
  };

  const [byRows, byFiles] = [join(folder, "deployment"), join(folder, "home")];
  await takeBackup(operator, byRows);
  await takeBackup(operator, byFiles, { home: { publicKeys: [], objects } });
  const [few, all] = [await namesIn(byRows), await namesIn(byFiles)];
  expect([...all].filter((each) => !few.has(each))).toEqual(["ASSIGNMENTS null"]);

  const file = await BackupFile.open(byFiles);
  expect(file.manifest.migrations.length).toBeLessThan(migrationNames().length);
  const restored = await startSampleServer(tempFolder());
  onTestFinished(restored.stop);
  await restoreInto(new OperatorConnection(restored.url, "sample"), file);
  const lines = readFileSync(join(folder, "answers.jsonl"), "utf8").split("\n");
  const answers = new Map<string, any>(lines.map((line) => JSON.parse(line)));
  // Taking the backup recorded a key of its own.
  answers.delete("/signing-keys");
  for (const [path, answer] of answers) expect(await restored.ask(path), path).toMatchObject(answer);
  const { id } = await restored.client.createEvaluation(FIRST_RUN, IDEMPOTENCY_KEY);
  expect(id).toBe(answers.get("/evaluations").items.at(-1).id);
  const waiting = answers.get("/evaluations").items.find(({ status }) => status === "queued");
  await scoreAll(restored.client.connection, waiting);
  expect((await restored.client.evaluation(waiting.id)).summary.scored).toBe(1);
});
