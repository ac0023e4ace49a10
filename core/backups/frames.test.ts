import { expect, test } from "vitest";
import { utf8 } from "../encoding/bytes.ts";
import { decodeFrames, encodeFrames, type Frame, framesIn, NO_BODY } from "./frames.ts";

const frames: Frame[] = [
  { kind: "blob", key: "a\né", size: 3, offset: 0, http: {}, custom: {}, body: utf8("\n\n\n") },
  { kind: "object", binding: "QUEUES", id: "1", name: null, part: 0, parts: 0, body: NO_BODY },
];
const bytes = encodeFrames(frames);

test("frames come back wherever their stream is split", async () => {
  for (let at = 0; at <= bytes.length; at++)
    expect(await Array.fromAsync(decodeFrames([bytes.subarray(0, at), bytes.subarray(at)]))).toEqual(frames);
});

test("a stream that ends inside a frame, or has a head that is not known, is refused", async () => {
  await expect(framesIn(bytes.slice(0, -1).buffer)).rejects.toThrow("ends inside a frame");
  await expect(framesIn(utf8('[0,{"kind":"other"}]\n').buffer)).rejects.toThrow("not known");
});
