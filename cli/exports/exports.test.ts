import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { canonicalJson, digestOf, hexOf } from "../../core/encoding/digest.ts";
import { seal } from "../../core/signing/envelope.ts";
import { generateSigner } from "../../core/signing/keys.ts";
import { loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import { tempFolder, writeTask } from "../../test/tasks.ts";
import { byo, evaluate, nop, shared, sharedClient } from "../../test/trials.ts";
import { Home } from "../local/home.ts";
import { pushTasks } from "../tasks/push.ts";
import { readExport } from "./read.ts";
import { verifyExportFiles } from "./verify.ts";

async function exported(id: string): Promise<string> {
  const out = join(tempFolder(), "bundle");
  expect(await shared.run(["export", id, "--out", out])).toMatchObject({ code: 0 });
  return out;
}

const readJson = (folder: string, file: string) => JSON.parse(readFileSync(join(folder, file), "utf8"));
const findingsIn = async (folder: string) =>
  (await verifyExportFiles(await readExport(folder), new Home(shared.path).trustedKeys)).findings;

let original: string;
const TRIAL = "trials/00000-greeting";

beforeAll(async () => {
  // The log is too large to travel with the result, so it is exported from a blob.
  const { evaluation } = await evaluate(
    [writeTask(), writeTask({ "tests/test.sh": "true" }, "silent")],
    byo("seq 20000"),
  );
  original = await exported(evaluation.id);
});

function copy(): string {
  const folder = tempFolder();
  cpSync(original, folder, { recursive: true });
  return folder;
}

function flip(folder: string, file: string, share: number): void {
  const bytes = readFileSync(join(folder, file));
  if (bytes.length > 0) bytes[Math.floor((bytes.length - 1) * share)]! ^= 1;
  writeFileSync(join(folder, file), bytes.length > 0 ? bytes : "x");
}

test("an export verifies, and holds the trial that has no verdict", async () => {
  const verified = await shared.run(["verify", original, "--json"]);
  expect([verified.code, verified.json()]).toMatchObject([0, { ok: true, trials: 2, signed_results: 2 }]);
  expect(readJson(original, "trials/00001-silent/trial.json")).toMatchObject({ status: "no_verdict", reward: null });
});

test("one changed byte of any file is found, in that file", async () => {
  const folder = copy();
  const files = [...(await readExport(folder)).digests.keys()];
  expect(files).toEqual(expect.arrayContaining(["manifest.json", "evaluation.json", `${TRIAL}/artifacts/agent.log`]));
  for (const file of files) {
    const shares = file === "manifest.json" ? Array.from({ length: 41 }, (_, n) => (n / 40) ** 0.2) : [0.5];
    for (const share of shares) {
      flip(folder, file, share);
      expect(await findingsIn(folder)).toMatchObject([{ file }]);
      cpSync(join(original, file), join(folder, file));
    }
  }
});

test.each<[string, string, (folder: string) => void]>([
  [
    "a changed artifact",
    `${TRIAL}/artifacts/agent.log was changed`,
    (folder) => flip(folder, `${TRIAL}/artifacts/agent.log`, 1),
  ],
  ["a changed manifest", "manifest.json ", (folder) => flip(folder, "manifest.json", 0.5)],
  ["a dropped trial", `${TRIAL}/trial.json is missing`, (folder) => rmSync(join(folder, TRIAL), { recursive: true })],
  [
    "an added file",
    "trials/notes.txt is not in the signed manifest",
    (folder) => writeFileSync(join(folder, "trials/notes.txt"), ""),
  ],
  [
    "a link in place of a file",
    "evaluation.json was changed",
    (folder) => {
      rmSync(join(folder, "evaluation.json"));
      symlinkSync(join(original, "evaluation.json"), join(folder, "evaluation.json"));
    },
  ],
])("verify exits 1 for %s, and names the file", async (_, finding, change) => {
  const folder = copy();
  change(folder);
  expect(await shared.run(["verify", folder])).toMatchObject({ code: 1, stdout: expect.stringContaining(finding) });
});

test("signing it all again with another key does not verify", async () => {
  const [folder, signer] = [copy(), await generateSigner()];
  const signAgain = async (file: string, change: (statement: any) => Promise<void> = async () => {}) => {
    const statement = JSON.parse(atob(readJson(folder, file).payload));
    await change(statement);
    writeFileSync(join(folder, file), canonicalJson(await seal(statement, signer)));
  };
  const hashOf = async (file: string) => hexOf(await digestOf(new Uint8Array(readFileSync(join(folder, file)))));
  for (const trial of readdirSync(join(folder, "trials"))) {
    await signAgain(`trials/${trial}/result.json`);
    await signAgain(`trials/${trial}/countersignature.json`, async ({ subject, predicate }) => {
      subject[0].digest.sha256 = await hashOf(`trials/${trial}/result.json`);
      predicate.attempt_public_key = signer.publicKey;
    });
  }
  await signAgain("manifest.json", async ({ subject }) => {
    for (const each of subject) each.digest.sha256 = await hashOf(each.name);
  });
  // The copy is whole, so only the key can be what fails it.
  expect((await shared.run(["verify", folder, "--key", signer.publicKey])).code).toBe(0);
  expect(await shared.run(["verify", folder])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("manifest.json is not signed by a trusted key"),
  });
});

test("a cancelled evaluation of 250 trials has three manifests, and none can be lost or swapped", async () => {
  const client = await sharedClient();
  const [version] = await pushTasks(client, await loadTasks([writeTask()]));
  const { id } = await client.createEvaluation({ tasks: [version!.id], agent: nop, repeats: 250, pool: "no-runner" });
  const early = join(tempFolder(), "early");
  const refused = await shared.run(["export", id, "--out", early]);
  await client.cancel(id);
  expect([refused.code, refused.stderr, existsSync(early)]).toEqual([
    3,
    expect.stringContaining("still running"),
    false,
  ]);

  const folder = await exported(id);
  expect((await shared.run(["verify", folder, "--json"])).json()).toMatchObject({
    ok: true,
    trials: 250,
    signed_results: 0,
  });
  expect(readJson(folder, "trials/00249-greeting/trial.json")).toMatchObject({ status: "cancelled" });
  renameSync(join(folder, "manifest-3.json"), join(folder, "manifest-2.json"));
  expect(await findingsIn(folder)).toMatchObject([
    { file: "manifest-2.json" },
    { file: "manifest-3.json", problem: "is missing" },
  ]);
});
