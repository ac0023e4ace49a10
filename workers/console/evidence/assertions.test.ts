import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../../test/cli.ts";
import { failingPassages, lastPassage, lineOfStage } from "./assertions.ts";

/** What each program really printed, for tests of which one passes and prints "Error: bad quantity". */
const FOLDER = join(ROOT, "test/grader-output");

const PYTEST = [/^test_total\n> +assert got == 3\nE +assert 4 == 3\ntest_cart.py:7/, /^test_raises\n.*KeyError/s];
const GO = [/^--- FAIL: TestTotal.*\n +c_test.go:4: total = 4, want 3$/, /^--- FAIL: TestSub.*c_test.go:5: no/s];
const EXPECTED: Record<string, RegExp[]> = {
  "cargo.txt": [/^thread 'total'.* c.rs:2:21:\nassertion `left == right` failed\n +left: 4\n +right: 3$/],
  "go-v.txt": GO,
  "go.txt": GO,
  "jest.txt": [/● total.*Expected: 3.*v.test.js:2:33/s],
  "mocha.txt": [/1\) cart\s+total:.*4 == 3.*a.js:1/s],
  "node-spec.txt": [/^✖ total.*4 == 3.*c.test.mjs:3:55/s],
  "node-tap.txt": [/not ok 1 - total.*4 == 3.*c.test.mjs:3:55/s],
  "pytest-no.txt": [/^FAILED test_cart.py::test_total - assert 4 == 3/, /^FAILED test_cart.py::test_raises/],
  "pytest-rA.txt": PYTEST,
  "pytest-short.txt": [/^test_total\ntest_cart.py:7: in test_total\n +assert got == 3\nE +assert 4 == 3$/, /KeyError/],
  "pytest.txt": PYTEST,
  "python.txt": [/line 3, in check\n +assert t == 3\nAssertionError$/],
  "unittest.txt": [/^ERROR: test_x.*line 5.*KeyError/s, /^FAIL: test_total.*line 4.*4 != 3$/s],
  "vitest.txt": [/FAIL {2}v.test.js > total\nAssertionError: expected 4 to be 3.*v.test.js:2:33/s],
};

test.each(readdirSync(FOLDER))("in %s, each failing test is found with its line, and nothing else", (name) => {
  const log = readFileSync(join(FOLDER, name), "utf8");
  const found = failingPassages(log);
  expect(found.map(({ text }) => text)).toEqual(EXPECTED[name]!.map((each) => expect.stringMatching(each)));
  for (const { line, text } of found) {
    expect(log.split("\n")[line - 1]).toContain(text.split("\n")[0]);
    expect(text).not.toContain("bad quantity");
  }
  const noisy = `${"Error: handled\n".repeat(50)}${log.replaceAll("\n", "\u001b[0m\r\n")}`;
  expect(failingPassages(noisy)).toEqual(found.map(({ line, text }) => ({ line: line + 50, text })));
});

test.each([
  ["a script's own words", "Error: retrying\nFAIL: no greeting\nPASS: the rest", 2, "FAIL: no greeting"],
  ["the last error, where nothing says more", "Error: retrying\nok\nTypeError: x is null", 3, "TypeError: x is null"],
  [
    "the traceback that ended the program",
    "Traceback (most recent call last):\n  a\nOSError\nTraceback (most recent call last):\n  assert b\nAssertionError\nFAIL",
    4,
    "Traceback (most recent call last):\n  assert b\nAssertionError",
  ],
])("with no test runner, it takes %s", (_, log, line, text) => {
  expect(failingPassages(log)).toEqual([{ line, text }]);
});

test("a deep traceback keeps its end, which has the assertion", () => {
  const [found] = failingPassages(
    `Traceback (most recent call last):\n${"  call()\n".repeat(60)}  assert ok\nAssertionError`,
  );
  expect(found?.text).toMatch(/^Traceback.*\n…\n( {2}call\(\)\n){8} {2}assert ok\nAssertionError$/);
});

test("a log with no failure has no passage but its end, and an endless one has five", () => {
  expect(failingPassages("ok 1 handles an error\nfailures: 0\nFAILED: 0\n")).toEqual([]);
  expect([lastPassage("a\nb\n\n"), lastPassage("\n")]).toEqual([{ line: 1, text: "a\nb" }, null]);
  expect(failingPassages("FAIL x\n".repeat(10_000))).toHaveLength(5);
});

test("a stage's line is the one that says that it failed", () => {
  expect(["totals", "speed"].map((stage) => lineOfStage(["run totals", "FAIL totals"], stage))).toEqual([2, null]);
});
