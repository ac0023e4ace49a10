import { expect, test } from "vitest";
import { FAKE_KEY, FAKE_TOKEN } from "../../../test/contracts.ts";
import { Mask } from "../../engine/leases/mask.ts";
import { maskSecretsIn } from "./secrets.ts";
import { TurnTranscript } from "./transcript.ts";

test.each([
  ["token", FAKE_TOKEN, []],
  ["key", FAKE_KEY, []],
  ["key, beside a known secret,", FAKE_KEY, ["another secret"]],
])("a %s that is said in pieces is masked, though each event is a batch", async (_, secret, known) => {
  const events = [];
  const transcript = new TurnTranscript({ add: (event) => events.push(event), count: 0 }, { mask: new Mask(known) });
  for (const [text] of `It is\n${secret} you see`.matchAll(/.{1,3}/gs)) transcript.emit({ type: "text", text });
  expect(events).not.toEqual([]);
  transcript.end();
  const masked = await Promise.all(events.map(maskSecretsIn));
  expect(masked.map(({ text }) => text).join("")).toMatch(/^It is\n\*+ you see$/);
});
