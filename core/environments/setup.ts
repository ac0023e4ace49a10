// What a runner tells of preparing a repository's environment.
import { z } from "zod";
import { HostsReached } from "../trials/hosts.ts";

export const SETUP_LOG_LIMITS = {
  loggedPreparations: 6,
  loggedCommands: 50,
  loggedCommandChars: 1000,
  /** Of one preparation's commands together. The latest output is kept. */
  loggedOutputChars: 40_000,
} as const;

export const SetupCommand = z.object({
  command: z.string().max(SETUP_LOG_LIMITS.loggedCommandChars).describe("Or a pull, or a step of the image's build."),
  status: z.enum(["running", "passed", "failed", "cancelled", "cached"]),
  exit_code: z.int().nullable(),
  duration_ms: z.int().nullable(),
  output: z.string().max(SETUP_LOG_LIMITS.loggedOutputChars).describe("If cached, from when it ran."),
  is_cut: z.boolean().describe("Only the end of the output is here."),
});
export type SetupCommand = z.infer<typeof SetupCommand>;

export const Preparation = z.object({
  of: z.enum(["base", "change"]).describe("`change`: the branch has other dependencies than its base."),
  origin: z
    .string()
    .max(500)
    .nullable()
    .describe("The dev container, Dockerfile or image. Null: the runner's toolchain."),
  image: z.string().max(500).nullable().describe("The image that it names, if it builds none."),
  status: z
    .enum(["running", "prepared", "cached", "ready", "failed", "cancelled"])
    .describe("`ready`: there was nothing to prepare."),
  failure: z.string().max(2000).nullable(),
  commands: z.array(SetupCommand).max(SETUP_LOG_LIMITS.loggedCommands),
  hosts: HostsReached,
});
export type Preparation = z.infer<typeof Preparation>;

export const Setup = z
  .object({
    preparations: z
      .array(Preparation)
      .max(SETUP_LOG_LIMITS.loggedPreparations)
      .describe("In order. After a guess of Assay's own has failed, the next is tried."),
    agent_hosts: HostsReached.describe("Those that the agent asked for, besides its model. Known once it has ended."),
  })
  .meta({ id: "Setup" });
export type Setup = z.infer<typeof Setup>;

export function placeOf({ origin, image }: Pick<Preparation, "origin" | "image">): string {
  if (origin === null) return "the runner's own toolchain";
  return image === null || image === origin ? origin : `${origin} (${image})`;
}
