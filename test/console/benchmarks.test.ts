import { afterAll, expect, onTestFinished, test } from "vitest";
import { startApi } from "../api.ts";
import { benchmark, TWO_BAD, taskAt } from "../benchmarks.ts";
import { faultsOf, openWindow, startBrowser } from "../browser.ts";
import { TestHome } from "../cli.ts";
import { gitIn } from "../contracts.ts";
import { startGitServer } from "../git-server.ts";
import { Person } from "../people.ts";
import { CONTAINER_ENV, preparePodman, TEST_IMAGE } from "../podman.ts";
import { tempFolder } from "../tasks.ts";

const built = (line: string) => ({ "environment/Dockerfile": `FROM ${TEST_IMAGE}\nWORKDIR /app\nRUN ${line}\n` });
const { root, commit } = benchmark({
  ...TWO_BAD,
  ...taskAt("tasks/c1", built("true")),
  ...taskAt("tasks/c2", built("echo '<b>no such package</b>' && exit 7")),
});
const [hasPodman, { url, stop }, browser, git] = await Promise.all([
  preparePodman(),
  startApi(),
  startBrowser(),
  startGitServer(`${root}/.git`, null),
]);
const owner = await new Person(url).signUp();
const page = await openWindow(browser, url, owner);
const { key } = await owner.makeKey("owner");
const startRunner = (env: Record<string, string>, ...flags: string[]) =>
  new TestHome(tempFolder()).start(["runner", "--allow-host", new URL(git.url).host, ...flags], {
    env: { ...env, ASSAY_URL: url, ASSAY_API_KEY: key },
  });
const runner = startRunner(CONTAINER_ENV);
afterAll(async () => {
  runner.child.kill();
  git.stop();
  await Promise.all([browser.close(), runner.done]);
  await stop();
});

const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
const rowOf = (table: string, task: string) =>
  page.getByRole("group", { name: table }).getByRole("row").filter({ hasText: task }).innerText();

test.runIf(hasPodman)("a benchmark goes from its address to its builds, and says what cannot run and why", async () => {
  await page.goto(`/app/${owner.org}/benchmarks`);
  await page.getByLabel("Address").fill("git@example.com:tasks.git");
  await press("Fetch tasks");
  await page.getByText("starts with https://").first().waitFor();
  await page.getByLabel("Address").fill(`${git.url}#main`);
  await press("Fetch tasks");
  await page.getByText("What cannot run").waitFor();
  expect(await rowOf("Tasks that cannot run", "a2")).toMatch(/Left out.*task.toml:1: /s);
  expect(await rowOf("Tasks that cannot run", "b1")).toMatch(/no verdict.*GPU/s);
  const fetched = page.url();

  await press("Start run");
  await page.waitForURL(/\/evaluations\//);
  const evaluation = new URL(page.url()).pathname.replace(/^\/app\/\w+/, "");
  await page.goto(fetched);
  await expect.poll(() => rowOf("Builds", "c2"), { timeout: 150_000 }).toMatch(/no such package<\/b>.*failed/s);
  await expect.poll(() => rowOf("Builds", "c1"), { timeout: 150_000 }).toMatch(/built.*passed/s);
  expect(await faultsOf(page)).toEqual([]);
  expect((await owner.call(`${evaluation}/report`)).body).toMatchObject({
    evaluation: { left_out: [{ name: "a2" }] },
    tasks: ["a1", "b1", "c1", "c2"].map((name) => ({ name, source: { commit } })),
  });
});

test("a fetch that failed is tried again with the same choice of tasks", async () => {
  await page.goto(`/app/${owner.org}/benchmarks`);
  await page.getByLabel("Address").fill(`${git.url}#later`);
  await page.getByLabel("Only the tasks named").fill("a1 c*");
  await page.getByLabel("At most this many").fill("2");
  await press("Fetch tasks");
  await page.getByRole("heading", { name: "Why it could not be fetched" }).waitFor();
  gitIn(root, "branch", "later");
  await press("Fetch again");
  await page.getByRole("heading", { name: "Run it" }).waitFor();
  expect(await page.locator(".picker-list .choice").allInnerTexts()).toEqual([
    expect.stringMatching(/^a1/),
    expect.stringMatching(/^c1/),
  ]);
});

test("an address with a token in it is not kept as a draft", async () => {
  await page.goto(`/app/${owner.org}/benchmarks`);
  await page.getByLabel("Address").fill(git.url.replace("//", "//me:hunter2@"));
  await page.getByLabel("Only the tasks named").fill("wanted-*");
  await press("Fetch tasks");
  await page.getByText("Leave the token out").waitFor();
  const kept = await page.evaluate("JSON.stringify(sessionStorage)");
  expect(kept).toContain("wanted-*");
  expect(kept).not.toContain("hunter2");
});

test.runIf(hasPodman)(
  "a benchmark's page says that no image can be built until a runner with an engine joins",
  async () => {
    const warning = page.locator("#no-engine");
    const first = startRunner({ ASSAY_ENGINE: "no-such-engine" }, "--pool", "bare");
    onTestFinished(() => void first.child.kill());
    const { body } = await owner.call("/benchmarks", { json: { source: git.url, include: ["c1"], pool: "bare" } });
    await page.goto(`/app/${owner.org}/benchmarks/${body.id}`);
    await warning.waitFor();

    // It says so before it has met any task, so the queue can keep such tasks for it.
    const second = startRunner(CONTAINER_ENV, "--pool", "bare");
    onTestFinished(() => void second.child.kill());
    const runners = async () =>
      (await owner.call("/pools")).body.items.find(({ name }: any) => name === "bare").runners;
    await expect
      .poll(runners)
      .toContainEqual(expect.objectContaining({ capabilities: expect.arrayContaining(["images"]) }));
    await page.reload();
    expect(await warning.count()).toBe(0);
  },
);
