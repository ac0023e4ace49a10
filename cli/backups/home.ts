// What differs for a local home: it knows its objects' ids, and it is restored beside its place and then moved in.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { ObjectRef } from "../../core/backups/frames.ts";
import type { Problem } from "../../core/problems.ts";
import { publishKeys } from "../../core/signing/keys.ts";
import { tryLock } from "../../sandbox-runner/engine/host/lock.ts";
import { OperatorConnection } from "../connection/operator.ts";
import { migrate } from "../local/database.ts";
import { Home } from "../local/home.ts";
import { DIST } from "../local/self.ts";
import { settingsOf } from "../local/settings.ts";
import { startWorkerd, wranglerConfig } from "../local/workerd.ts";
import { badInput } from "../terminal/exit.ts";
import type { BackupFile } from "./file.ts";
import { type Restored, type RestoreOptions, restoreInto } from "./load.ts";

const namesIn = (folder: string) => (existsSync(folder) ? readdirSync(folder) : []);

export const hasState = (home: Home): boolean => namesIn(home.file("state")).length > 0;

/** workerd keeps a file for each. Nothing else leads to an idempotency key that release 0.1.0 stored. */
export function objectsIn(state: string): ObjectRef[] {
  const { name, durable_objects } = wranglerConfig();
  return durable_objects.bindings.flatMap(({ name: binding, class_name }) =>
    namesIn(join(state, "do", `${name}-${class_name}`))
      .filter((file) => /^[0-9a-f]{64}\.sqlite$/.test(file))
      .map((file) => ({ binding, id: file.slice(0, 64), name: null })),
  );
}

function inUse(home: Home, why: string): Problem {
  const advice = "Nothing was changed. Set ASSAY_HOME to a new folder, or stop its server and move this one away.";
  return badInput(`${home.path} is in use: ${why}. ${advice}`);
}

function requireNoState(home: Home): void {
  if (hasState(home)) throw inUse(home, "a server has stored its state there");
}

/** Whole or not at all. A home that has no secrets gets new ones. */
export async function restoreHome(home: Home, file: BackupFile, options: RestoreOptions): Promise<Restored> {
  requireNoState(home);
  const { rootSecret } = home;
  if (rootSecret && !(await file.isOf(rootSecret)) && !options.withoutSecrets)
    throw badInput(
      `${home.file("secrets.json")} is not that of this backup's server, so its stored credentials and webhook secrets would not open. Put the old file there. If that is lost, add --without-secrets.`,
    );
  mkdirSync(home.path, { recursive: true, mode: 0o700 });
  const unlock = tryLock(home.file("daemon.lock"));
  if (!unlock) throw inUse(home, "a server or another restore is running there");
  const draft = new Home(home.file("restoring"));
  try {
    requireNoState(home);
    rmSync(draft.path, { recursive: true, force: true });
    const keeper = existsSync(home.file("secrets.json")) ? home : draft;
    const secrets = await keeper.ensureSecrets();
    mkdirSync(draft.file("state"), { recursive: true, mode: 0o700 });
    const [state, tmp] = [draft.file("state"), draft.file("tmp")];
    const workerd = await startWorkerd({ bundle: DIST, state, tmp, port: 0, vars: settingsOf(home, secrets) });
    let restored: Restored;
    try {
      await migrate(workerd.db);
      const connection = new OperatorConnection(workerd.url, secrets.signing_key);
      restored = await restoreInto(connection, file, { ...options, withoutSecrets: true });
    } finally {
      await workerd.stop();
    }
    const trusted = new Set([...file.manifest.public_keys, ...home.trustedKeys, ...draft.trustedKeys]);
    home.write("signing-keys.json", await publishKeys([...trusted]), { flush: true });
    if (keeper === draft) home.write("secrets.json", secrets, { flush: true });
    renameSync(state, home.file("state"));
    return restored;
  } finally {
    rmSync(draft.path, { recursive: true, force: true });
    unlock();
  }
}
