import { expect, test } from "vitest";
import { readReference } from "./reference.ts";

test.each([
  [" https://example.com/o/r \n", { source: "git+https://example.com/o/r" }],
  ["git+https://example.com/o/r.git#v1.0", { source: "git+https://example.com/o/r.git#v1.0" }],
  ["https://example.com/o/r?tab=readme-ov-file", { source: "git+https://example.com/o/r" }],
  ["https://example.com/o/r/tree/main", { source: "git+https://example.com/o/r#main" }],
  ["https://example.com/o/r/tree/main/my%20tasks/", { source: "git+https://example.com/o/r#main", path: "my tasks" }],
  ["https://example.com/g/s/r/-/tree/v2/t?ref_type=tags", { source: "git+https://example.com/g/s/r#v2", path: "t" }],
  ["https://example.com/o/tree/tree/main", { source: "git+https://example.com/o/tree#main" }],
  ["terminal-bench@2.0", { source: "terminal-bench@2.0" }],
])("%j is read as a person means it, and then reads the same again", (pasted, expected) => {
  expect(readReference(pasted)).toEqual(expected);
  expect(readReference(expected.source).source).toBe(expected.source);
});

test.each(["/etc", "file:///etc", "git+./tasks", "git@example.com:o/r.git", "ssh://example.com/r", "horizon", ""])(
  "%j is nothing that a runner fetches",
  (pasted) => expect(() => readReference(pasted)).toThrow("starts with https://"),
);

test("a token is refused, and not repeated", () => {
  expect(() => readReference("https://secret@example.com/r")).toThrow(/^Leave the token out(?!.*secret)/);
  expect(() => readReference("https://example.com/r#--upload-pack=x")).toThrow("not the name of a branch");
  expect(() => readReference("https://example.com/o/r/tree/main/%zz")).toThrow("stands for no character");
});
