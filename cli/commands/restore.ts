import { type Command, Option } from "commander";
import { checkContents } from "../backups/check.ts";
import { BackupFile } from "../backups/file.ts";
import { restoreHome } from "../backups/home.ts";
import { restoreInto } from "../backups/load.ts";
import { percent, withProgress } from "../backups/progress.ts";
import { describeContents } from "../backups/tally.ts";
import { connectAsOperator, deploymentUrl } from "../connection/operator.ts";
import { Home } from "../local/home.ts";
import { addExamples } from "../terminal/commands.ts";
import { onInterrupt } from "../terminal/exit.ts";
import { answer, note } from "../terminal/print.ts";

export function define(command: Command): void {
  addExamples(command, "assay restore monday.assay", "assay restore monday.assay --url https://assay.example.com");
  command
    .argument("<file>", "what `assay backup` wrote")
    .option(
      "--url <url>",
      "the new deployment to restore into (default: that of `assay login`, or else the local home)",
    )
    .option("--without-secrets", "go on although the root secret is another; credentials must then be stored again")
    .addOption(new Option("--check", "only check the file").conflicts(["url", "withoutSecrets"]))
    .action(async (path, { url, withoutSecrets, check }) => {
      const file = await withProgress((progress) =>
        BackupFile.open(path, (share) => progress("Checking the file", percent(share))),
      );
      await (check ? checkOnly(file) : restore(file, deploymentUrl(url), withoutSecrets));
    });
}

async function checkOnly(file: BackupFile): Promise<void> {
  const { release, started_at } = file.manifest;
  const contents = await withProgress((progress) => checkContents(file, progress));
  answer(
    { file: file.path, release, started_at, ...contents },
    `${file.path} is whole. It is of ${started_at} and Assay ${release}, and holds ${describeContents(contents)}.`,
  );
}

async function restore(file: BackupFile, url: string | null, withoutSecrets: boolean | undefined): Promise<void> {
  const [home, signal] = [new Home(), onInterrupt()];
  const { contents, hasSecrets, leftOut } = await withProgress(async (progress) => {
    const options = { withoutSecrets, progress, signal };
    return url === null ? restoreHome(home, file, options) : restoreInto(await connectAsOperator(url), file, options);
  });
  const { release, started_at } = file.manifest;
  const target = url ?? home.path;
  answer(
    { file: file.path, target, release, started_at, ...contents, same_secret: hasSecrets, objects_left_out: leftOut },
    `Restored the backup of ${started_at} to ${target}: ${describeContents(contents)}.\n` +
      (url === null ? "Work that was under way goes on with the next command, or `assay serve`." : "It is serving."),
  );
  if (!hasSecrets) {
    const remedy = url === null ? `Copy the old secrets.json to ${home.path} now` : "Set the old ROOT_SECRET now";
    note(
      `Stored credentials and webhook secrets do not open with this server's secret. ${remedy}, or store them again.`,
    );
  }
  if (leftOut > 0) note(`${leftOut} idempotency keys of release 0.1.0 were left out: only a home can take them.`);
}
