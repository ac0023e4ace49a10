import { afterAll, expect, test, vi } from "vitest";
import { openWindow, startBrowser } from "../browser.ts";
import { FORMS } from "./forms.ts";
import { CLOSED, Reader } from "./reader.ts";
import { startStage } from "./stage.ts";
import { isInOrg, walk } from "./walk.ts";

const [stage, browser] = await Promise.all([startStage(), startBrowser()]);
afterAll(() => Promise.all([browser.close(), stage.stop()]));
// The first look follows the whole navigation.
vi.setConfig({ testTimeout: 400_000 });
const page = await openWindow(browser, stage.url);
const reader = new Reader(stage, await openWindow(browser, stage.url, stage.reader));

test.for(Object.entries(FORMS))("%s acts once, and keeps what was typed if it is refused", async ([route, how]) => {
  await walk(stage, page, route, how, async (at) => {
    if (isInOrg(route)) expect.soft(await reader.faultsOf(at), "for a member who may only read").toEqual([]);
  });
});

test("a member who may only read can open every page that shows something", async () => {
  const session = await stage.pushableSession();
  await stage.send("/suites", { name: "rolled", tasks: ["greeting"] });
  const rollout = await stage.make("/rollouts", { suite: "rolled", agent: { name: "nop" } });
  await stage.until(rollout, ({ status }) => status === "completed");
  const lists = [
    "evaluations",
    "experiments",
    "projects",
    "tasks",
    "suites",
    "rollouts",
    "sweeps",
    "sessions",
    "loops",
  ];
  for (const path of [...lists.map((list) => `/${list}`), `${session}/diff`, `${session}/commands`])
    expect.soft(await reader.faultsOf(stage.base + path)).toEqual([]);
  const isPage = (route: string) => !CLOSED.test(route) && !/\/(viewing|shown)\b/.test(route);
  expect(reader.unseen.filter(isPage)).toEqual([]);
});
