import * as fc from "fast-check";
import { expect, test } from "vitest";
import { afterLoss, type Job, judgeReport } from "./job.ts";
import { countOf, takeFirst, toRanges } from "./ranges.ts";
import { type Candidate, chooseOwners } from "./scheduling.ts";

const SEEDED = { seed: 1, numRuns: 300 };

const candidates = fc
  .array(
    fc.record({
      priority: fc.constantFrom("interactive", "bulk"),
      needs: fc.subarray(["box", "gpu"]),
      concurrency: fc.option(fc.integer({ min: 1, max: 4 })),
      available: fc.nat(6),
      holders: fc.array(fc.constantFrom("me", "other"), { maxLength: 5 }),
    }),
    { maxLength: 5 },
  )
  .map((rows) =>
    rows.map(
      ({ available, holders, ...batch }, n): Candidate => ({
        available,
        holders,
        batch: { ...batch, owner: `${n}`, kind: "trial", maxAttempts: 3, pending: [] },
      }),
    ),
  );

test("a group takes one turn, serves whichever batch is behind, and has one concurrency", () => {
  const candidate = (owner: string, available: number, more: object = {}, holders: string[] = []): Candidate => ({
    available,
    holders,
    batch: {
      owner,
      kind: "trial",
      priority: "bulk",
      needs: [],
      concurrency: null,
      maxAttempts: 3,
      pending: [],
      ...more,
    },
  });
  const choose = (all: Candidate[]) =>
    chooseOwners(all, { runner: "me", capabilities: [], count: 8, ahead: 16 }).join("");
  const group = { group: "g" };
  expect(choose([candidate("a", 3, group), candidate("x", 9), candidate("b", 5, group)])).toBe("xbxbxaxb");
  const limited = { ...group, concurrency: 3 };
  expect(choose([candidate("a", 9, limited), candidate("b", 8, limited, ["me"])])).toBe("aa");
});

test("leases respect needs, concurrency and priority, take turns, and waste no slot", async () => {
  const property = fc.property(candidates, fc.integer({ min: 1, max: 12 }), fc.nat(2), (all, count, ahead) => {
    const owners = chooseOwners(all, { runner: "me", capabilities: ["box"], count, ahead });
    const shares = all.map(({ batch, available, holders }) => {
      const slots = (batch.concurrency ?? Infinity) - holders.length + (holders.includes("other") ? 0 : ahead);
      const most = batch.needs.includes("gpu") ? 0 : Math.max(Math.min(available, slots), 0);
      return { priority: batch.priority, most, got: owners.filter((owner) => owner === batch.owner).length };
    });
    expect(owners.length).toBe(
      Math.min(
        count,
        shares.reduce((sum, { most }) => sum + most, 0),
      ),
    );
    for (const share of shares) expect(share.got).toBeLessThanOrEqual(share.most);
    for (const wanting of shares.filter(({ got, most }) => got < most)) {
      for (const other of shares) {
        if (other.priority === wanting.priority) expect(other.got).toBeLessThanOrEqual(wanting.got + 1);
        else if (other.priority === "bulk") expect(other.got).toBe(0);
      }
    }
  });
  await fc.assert(property, SEEDED);
});

test("ranges give back each index once, in order", async () => {
  const property = fc.property(fc.uniqueArray(fc.nat(30)), (some) => {
    const indexes = some.toSorted((a, b) => a - b);
    const taken: number[] = [];
    for (let next = takeFirst(toRanges(indexes)); next; next = takeFirst(next.rest)) taken.push(next.index);
    expect([taken, countOf(toRanges(indexes))]).toEqual([indexes, indexes.length]);
  });
  await fc.assert(property, SEEDED);
});

const LEASED: Job = {
  owner: "a",
  index: 0,
  state: "leased",
  attemptId: "1",
  attemptNumber: 1,
  failures: 0,
  runner: "me",
  expiresAt: 10,
  offeredTo: null,
  confirms: 0,
  undelivered: 0,
};

test("only the live attempt's result counts, and only once", () => {
  const done: Job = { ...LEASED, state: "done" };
  expect([judgeReport(LEASED, "1"), judgeReport(done, "1")]).toEqual(["accepted", "duplicate"]);
  const stale = [
    judgeReport({ ...LEASED, state: "waiting" }, "1"),
    judgeReport(LEASED, "2"),
    judgeReport(done, "2"),
    judgeReport(undefined, "1"),
  ];
  expect(new Set(stale)).toEqual(new Set(["stale"]));
});

test("a lost attempt never counts, and only failures use up the attempts", async () => {
  const property = fc.property(
    fc.array(fc.boolean(), { minLength: 1 }),
    fc.integer({ min: 1, max: 5 }),
    (losses, most) => {
      let job = LEASED;
      for (const [n, isFailure] of losses.entries()) {
        job = afterLoss({ ...job, state: "leased", attemptId: `${n}` }, most, isFailure);
        expect(judgeReport(job, `${n}`)).toBe("stale");
        expect(job.state).toBe(losses.slice(0, n + 1).filter(Boolean).length < most ? "waiting" : "done");
        if (job.state === "done") break;
      }
    },
  );
  await fc.assert(property, SEEDED);
});

test("a batch waits for the runner that it prefers only while one is connected", () => {
  const batch = { owner: "a", kind: "trial", needs: [], prefers: ["images"], concurrency: null, maxAttempts: 1 };
  const waiting: Candidate = { batch: { ...batch, priority: "bulk", pending: [[0, 1]] }, available: 1, holders: [] };
  const gets = (capabilities: string[], offered: string[]) =>
    chooseOwners([waiting], { runner: "me", capabilities, offered, count: 1, ahead: 0 }).length;
  expect([gets([], ["images"]), gets(["images"], ["images"]), gets([], [])]).toEqual([0, 1, 1]);
});
