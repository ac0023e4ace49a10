import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Contents } from "../../core/backups/frames.ts";
import type { OperatorConnection } from "../connection/operator.ts";
import { badInput } from "../terminal/exit.ts";
import { withTempFolder } from "../terminal/temp-folder.ts";
import { BackupFile } from "./file.ts";
import { type Progress, percent } from "./progress.ts";
import { type BackupOptions, type Taken, takeBackup } from "./take.ts";
import { Tally } from "./tally.ts";

/** Unpacks every frame, and compares what they hold with what the file says of itself. */
export async function checkContents(file: BackupFile, progress?: Progress): Promise<Contents> {
  const tally = new Tally();
  let stated: Contents | undefined;
  for await (const frame of file.frames((share) => progress?.("Reading the frames", percent(share)))) {
    tally.add(frame);
    stated = frame.kind === "end" ? Contents.parse(frame) : undefined;
  }
  const rows = Object.fromEntries(Object.entries(stated?.rows ?? {}).filter(([, count]) => count > 0));
  if (!stated || !isDeepStrictEqual({ ...stated, rows }, tally.contents))
    throw badInput(`${file.path} is damaged: it does not hold what its last frame says.`);
  return stated;
}

/** Takes a whole backup into a temporary file, reads it back, and removes it. It throws if either fails. */
export function checkedBackup(connection: OperatorConnection, options: BackupOptions = {}): Promise<Taken> {
  return withTempFolder("backup", async (folder) => {
    const path = join(folder, "backup");
    const taken = await takeBackup(connection, path, options);
    const file = await BackupFile.open(path);
    if (!(await file.isOf(connection.rootSecret))) throw new Error("The backup does not name this server's secret.");
    await checkContents(file, options.progress);
    return taken;
  });
}
