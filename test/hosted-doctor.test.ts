import { expect, onTestFinished, test } from "vitest";
import { TestHome } from "./cli.ts";
import { registryOf } from "./internet.ts";
import { preparePodman, TEST_IMAGE_FILES } from "./podman.ts";
import { tempFolder } from "./tasks.ts";
import { startHosted } from "./vercel.ts";

const ROOT_SECRET = "the root secret of a deployment";
const TARGETS = ["--image", "images.example/base:1", "--reach", "https://files.example/"];

async function deployment(vars: Record<string, string>) {
  const hosted = await startHosted({ ROOT_SECRET, MICROVM_REGISTRIES: "images.example", ...vars });
  onTestFinished(hosted.stop);
  async function doctor(secret: string) {
    const env = { ASSAY_URL: hosted.url, ASSAY_API_KEY: hosted.ours.apiKey, ASSAY_ROOT_SECRET: secret };
    const run = await new TestHome(tempFolder()).run(["doctor", "--hosted", ...TARGETS, "--json"], { env });
    const lines = run.json().checks.map(({ name, status, detail }: any) => [name, `${status}: ${detail}`]);
    return { code: run.code, ...Object.fromEntries(lines) };
  }
  return { ...hosted, doctor };
}

const is = (pattern: RegExp) => expect.stringMatching(pattern);

test("on a deployment that is set up wrongly, it names each thing that fails", async () => {
  const { vercel, doctor, ours } = await deployment({});
  vercel.faults.create.push(...Array.from({ length: 50 }, () => ({ status: 403 })));
  expect(await doctor("another secret")).toMatchObject({
    code: 1,
    server: is(/^ok/),
    boot: is(/^failed: .*Vercel refused.*403/),
    isolation: "failed: Not tried, since no trial ran.",
    webhook: is(/^failed: .*private or reserved address/),
    backup: is(/^failed: Only the operator/),
  });
  await expect.poll(async () => (await ours.client.status()).active_evaluations).toBe(0);
});

// Each microVM has a store of its own, which takes root and our own Podman.
if (process.getuid?.() === 0 && !process.env.ASSAY_TEST_ENGINE && (await preparePodman())) {
  test("on a sound deployment every check passes, and no endpoint is left", { timeout: 600_000 }, async () => {
    const { vercel, doctor, ours } = await deployment({ WEBHOOK_ALLOW_HOSTS: "127.0.0.1" });
    vercel.internet.serve(
      "images.example",
      registryOf(TEST_IMAGE_FILES, () => {}),
    );
    vercel.internet.serve("files.example", (_, response) => response.end());
    const names = ["server", "isolation", "network", "images", "signature", "webhook", "backup"];
    expect(await doctor(ROOT_SECRET)).toEqual({
      code: 0,
      boot: is(/^ok: A microVM booted/),
      ...Object.fromEntries(names.map((name) => [name, is(/^ok: /)])),
    });
    expect(await (await ours.request("/webhooks")).json()).toMatchObject({ items: [] });
  });
}
