import { expect, test } from "vitest";
import { splitDiff } from "../../workers/console/kit/diff.ts";

test("a diff is split by file, though a line looks like a header and the end is cut off", () => {
  const diff = [
    "diff --git a/a.sql b/a.sql\n--- a/a.sql\n+++ b/a.sql\n@@ -7,2 +7,2 @@\n same\n--- comment\n+++ more",
    "diff --git a/x.png b/x.png\nBinary files differ",
    "--- /dev/null\n+++ b/new\n@@ -0,0 +1,9 @@\n+one",
  ];
  const [first, binary] = splitDiff(`${diff[0]}\n${diff[1]}`);
  expect(first?.lines.slice(1)).toEqual([
    { kind: "same", number: 7, text: " same" },
    { kind: "removed", number: 8, text: "--- comment" },
    { kind: "added", number: 8, text: "+++ more" },
  ]);
  expect(binary).toMatchObject({ path: "x.png", lines: [{ kind: "note", text: "Binary files differ" }] });
  expect(splitDiff(`${diff[0]}\n${diff[2]}`).map(({ path, added }) => [path, added])).toEqual([
    ["a.sql", 1],
    ["new", 1],
  ]);
});
