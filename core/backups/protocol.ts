import { z } from "zod";
import { Layout, ObjectRef } from "./frames.ts";
import { AT_ONCE } from "./limits.ts";

/** A reply of frames names its next page in this header, if it has one. */
export const NEXT_PAGE = "assay-next-cursor";

export const Cursor = z.object({ cursor: z.string().max(4096).optional() });
export const Next = z.object({ next_cursor: z.string().nullable() });

export const BegunBackup = Layout.extend({
  tables: z.array(z.string()).describe("Each comes after those that it refers to."),
  public_keys: z.array(z.string()),
});
export type BegunBackup = z.infer<typeof BegunBackup>;

export const FoundObjects = z.object({ objects: z.array(ObjectRef).max(AT_ONCE.names) });

export const Migration = z.object({ name: z.string(), statements: z.array(z.string()) });
export type Migration = z.infer<typeof Migration>;

export const BegunRestore = z.object({
  is_ready: z.boolean().describe("False while an earlier try is still being cleared away. Then send it again."),
});

export const RestoredFrames = z.object({
  left_out: z.array(z.string()).describe("Objects that have no name, and whose ids are of another namespace."),
});
