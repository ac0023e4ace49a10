import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { backupJourney } from "./backup-journey.ts";
import { TestHome } from "./cli.ts";
import { tempFolder, writeTask } from "./tasks.ts";

test("a home and a deployment are backed up during a run, and come back whole", async () => {
  expect(await backupJourney({ evaluations: 1, trialsEach: 40, sessions: 1, reviews: 2 })).toEqual([80, 120]);
}, 600_000);

test("a restore refuses what it should and changes nothing, and needs no secrets to verify old results", async () => {
  const [source, target, folder] = [new TestHome(), new TestHome(join(tempFolder(), "new")), tempFolder()];
  for (const home of [source, target]) onTestFinished(() => home.remove());
  const [file, cut] = [join(folder, "a.assay"), join(folder, "cut.assay")];
  const refusal = async (home: TestHome, ...args: string[]) => {
    const { code, stdout } = await home.run([...args, "--json"]);
    return `${code} ${JSON.parse(stdout).detail}`;
  };
  expect(await refusal(source, "backup", file)).toMatch(/^2 .* holds nothing to back up/);
  (await source.run(["run", writeTask(), "--agent", "oracle", "--host-image", "--json"])).json();
  expect((await source.run(["backup", file, "--json"])).json()).toMatchObject({ file, rows: { trials: 1 } });
  expect(await refusal(source, "backup", file)).toMatch(/^2 .* exists/);
  expect(await refusal(source, "restore", file)).toMatch(/^2 .* is in use/);

  writeFileSync(cut, readFileSync(file).subarray(0, -200));
  expect(await refusal(target, "restore", cut)).toMatch(/^2 .* is damaged/);
  expect(existsSync(target.path)).toBe(false);

  const restored = await target.run(["restore", file, "--json"]);
  expect(restored.json()).toMatchObject({ target: target.path, same_secret: false });
  expect(restored.stderr).toContain("Copy the old secrets.json");
  expect(readdirSync(target.path).sort()).toEqual(["daemon.lock", "secrets.json", "signing-keys.json", "state"]);
  await target.run(["export", "latest", "--out", join(folder, "export")]);
  expect((await target.run(["verify", join(folder, "export"), "--json"])).json()).toMatchObject({
    ok: true,
    signed_results: 1,
  });
}, 600_000);
