import { expect, test } from "vitest";
import { isOperatorToken, MAX_OPERATOR_TOKEN_AGE_MS, operatorToken } from "./operator.ts";

const [origin, now] = ["https://assay.example.com", 1_800_000_000_000];
const token = await operatorToken("root", origin, now);

test("an operator's token holds only for its secret, its server and its time", async () => {
  expect(await isOperatorToken(token, "root", origin, now + MAX_OPERATOR_TOKEN_AGE_MS)).toBe(true);
  const wrong: Parameters<typeof isOperatorToken>[] = [
    [token, "other", origin, now],
    [token, "root", "https://other.example.com", now],
    [token, "root", origin, now + MAX_OPERATOR_TOKEN_AGE_MS + 1],
    [token, "root", origin, now - MAX_OPERATOR_TOKEN_AGE_MS - 1],
    [token.replace(String(now), String(now + 1)), "root", origin, now],
    ["", "root", origin, now],
  ];
  for (const args of wrong) expect(await isOperatorToken(...args), args.join(" ")).toBe(false);
});
