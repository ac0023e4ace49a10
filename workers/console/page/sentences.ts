import type { z } from "zod";
import { plural } from "../../../core/encoding/text.ts";

/** In place of Zod's own words, which are for programmers. Each follows a field's label. A schema's message wins. */
export function plainly(issue: z.core.$ZodRawIssue): string {
  if (issue.input === undefined) return "is required";
  switch (issue.code) {
    case "too_small":
      return bound(issue.origin, issue.minimum, issue.inclusive === false ? "more than" : "at least");
    case "too_big":
      return bound(issue.origin, issue.maximum, issue.inclusive === false ? "less than" : "at most");
    case "invalid_type":
      if (issue.expected === "int") return "must be a whole number";
      return issue.expected === "number" ? "must be a number" : "is not valid";
    case "invalid_value":
      return `must be one of ${issue.values.map(String).join(", ")}`;
    case "invalid_format":
      if (issue.format === "email") return "must be an address, such as name@example.com";
      return issue.format === "url" ? "must be a whole URL, such as https://example.com" : "is not in a valid form";
    case "unrecognized_keys":
      return `${issue.keys.join(", ")} cannot be given here`;
    default:
      return "is not valid";
  }
}

function bound(origin: string, limit: number | bigint, side: string): string {
  if (origin === "array") return `choose ${side} ${limit === 1 ? "one" : limit}`;
  return origin === "string" ? `must have ${side} ${plural(Number(limit), "character")}` : `must be ${side} ${limit}`;
}
