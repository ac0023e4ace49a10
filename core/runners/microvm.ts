// What the Worker and a microVM's runner say to each other, besides what every runner does.
import { z } from "zod";
import { Digest } from "../encoding/digest.ts";
import { closedObject } from "../encoding/shapes.ts";

/** It comes on standard input. `sudo` may drop the environment or log it, and arguments show in every list of processes. */
export const BootOrder = z.object({
  url: z.url(),
  token: z.string(),
  /** Container registries, besides the public ones. */
  registries: z.array(z.string()),
});
export type BootOrder = z.infer<typeof BootOrder>;

export const StoredImage = closedObject({
  name: z.string().max(500).describe("What the engine that made it called it."),
  id: Digest,
  archive: Digest.describe("An uploaded blob: the output of the engine's `save`, compressed."),
});
export type StoredImage = z.infer<typeof StoredImage>;

export const ImageClaim = closedObject({
  key: z
    .string()
    .regex(/^[0-9a-f]{40}$/)
    .describe("Names one of the images of the attempt's task."),
});

export const ImageTurn = z.discriminatedUnion("turn", [
  z.object({ turn: z.literal("load"), image: StoredImage, token: z.string().describe("Good for its archive.") }),
  z.object({ turn: z.enum(["build", "wait"]) }),
]);
export type ImageTurn = z.infer<typeof ImageTurn>;

export const ImageOutcome = ImageClaim.extend({
  image: StoredImage.nullable().describe("Null if it has none to give. Those who waited then build their own."),
});
