// What the Worker and a microVM's runner say to each other, besides what every runner does.
import { z } from "zod";

/** It comes on standard input. `sudo` may drop the environment or log it, and arguments show in every list of processes. */
export const BootOrder = z.object({
  url: z.url(),
  token: z.string(),
  /** Container registries, besides the public ones. */
  registries: z.array(z.string()),
});
export type BootOrder = z.infer<typeof BootOrder>;
