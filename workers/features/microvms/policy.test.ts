import { expect, test } from "vitest";
import { afterRefusal, type Outage, roomFor } from "./outage.ts";
import { networkPolicy, reachOf } from "./policy.ts";
import { readSettings } from "./schemas.ts";

const OPEN = { subnets: { allow: ["0.0.0.0/0"], deny: expect.arrayContaining(["10.0.0.0/8", "169.254.0.0/16"]) } };
const policyOf = (...job: Parameters<typeof reachOf>) =>
  networkPolicy("https://assay.example", ["packages.example"], reachOf(...job));

test("a job opens names and public addresses, however it spells them, and nothing private", () => {
  const hosts = ["*.docs.example", "API.example.", "8.8.8.8", "10.0.0.1", "0x7f.1", "[::1]", "2130706433", "localhost"];
  const asked = hosts.map((host) => `${host}:443`);
  expect(reachOf(asked, [], false).hosts).toEqual(asked.slice(0, 3));
  expect(policyOf(asked, [], false)).toEqual({
    allow: ["assay.example", "packages.example", "*.docs.example", "api.example"],
    subnets: { allow: ["8.8.8.8/32"] },
  });
});

test("a credential opens its own address, or else its maker's", () => {
  const credentials = [
    { kind: "anthropic", url: null },
    { kind: "git", url: "https://git.example/acme" },
  ] as const;
  expect(reachOf([], credentials, false)).toEqual({ hosts: ["api.anthropic.com", "git.example"], isByName: true });
});

test("what may be other than TLS to a known name needs the public internet, and gets no private range", () => {
  expect([
    policyOf(["deb.example"], [], false),
    policyOf(["git.example:22"], [], false),
    policyOf([], [{ kind: "openai", url: "http://models.example/v1" }], false),
    policyOf([], [{ kind: "vertex", url: "https://vertex.example" }], false),
    policyOf([], [], true),
  ]).toEqual(Array(5).fill(OPEN));
  const { subnets } = networkPolicy("http://10.1.2.3:8787", [], reachOf([], [], false));
  expect([subnets?.allow, subnets?.deny?.includes("10.0.0.0/8")]).toEqual([["0.0.0.0/0"], false]);
});

function refusals(count: number, status: number | null, othersRun = false) {
  let outage: Outage | undefined;
  return Array.from({ length: count }, () => {
    const now = outage?.until ?? 0;
    const next = afterRefusal(outage, { status, retryAfterMs: 0, startedAt: now }, { now, firstMs: 1000, othersRun });
    ({ outage } = next);
    return { wait: next.outage.until - now, usesAttempt: next.usesAttempt };
  });
}

test.each([429, 402, 503, null])("%s backs off, and uses attempts only once it has lasted", (status) => {
  const all = refusals(11, status);
  expect(all.map(({ wait }) => wait / 1000)).toEqual([1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
  expect(all.findIndex(({ usesAttempt }) => usesAttempt)).toBe(8);
  expect(refusals(20, status, true).some(({ usesAttempt }) => usesAttempt)).toBe(false);
});

test("Retry-After is kept to, starts that failed together count once, and one start then tries again", () => {
  const context = { now: 100, firstMs: 1000, othersRun: false };
  const first = afterRefusal(undefined, { status: 429, retryAfterMs: 60_000, startedAt: 0 }, context).outage;
  const { outage } = afterRefusal(first, { status: 429, retryAfterMs: 0, startedAt: 0 }, context);
  expect(outage).toMatchObject({ failures: 1, until: 60_100 });
  const counts = { total: 3, starting: 0 };
  expect([60_000, 60_100].map((now) => roomFor(counts, 10, outage, now))).toEqual([0, 1]);
  expect(roomFor(counts, 10, undefined, 0)).toBe(7);
});

test("settings that are missing or wrong are named, and no token is quoted", () => {
  expect(readSettings({ VERCEL_TEAM_ID: "team" })).toBeNull();
  const variables = { VERCEL_TOKEN: "hush", VERCEL_TEAM_ID: "team", MICROVM_CONCURRENCY: "many", PUBLIC_URL: "" };
  expect(() => readSettings(variables)).toThrow(/^(?!.*hush).*VERCEL_PROJECT_ID.*PUBLIC_URL.*MICROVM_CONCURRENCY/);
});
