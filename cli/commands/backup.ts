import { accessSync, constants, lstatSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Command } from "commander";
import { formatBytes } from "../../core/limits.ts";
import { Problem } from "../../core/problems.ts";
import { hasState, objectsIn } from "../backups/home.ts";
import { withProgress } from "../backups/progress.ts";
import { takeBackup } from "../backups/take.ts";
import { describeContents } from "../backups/tally.ts";
import { connectAsOperator, deploymentUrl } from "../connection/operator.ts";
import { Home } from "../local/home.ts";
import { addExamples } from "../terminal/commands.ts";
import { badInput, onInterrupt } from "../terminal/exit.ts";
import { answer } from "../terminal/print.ts";

export function define(command: Command): void {
  addExamples(command, "assay backup monday.assay", "assay backup monday.assay --url https://assay.example.com");
  command
    .argument("<file>", "a new file to write to")
    .option("--url <url>", "the deployment to back up (default: that of `assay login`, or else the local home)")
    .option("--force", "replace the file if it exists, once the new backup is whole")
    .action(async (file, { url, force }) => {
      requirePlace(file, force);
      const home = new Home();
      if (deploymentUrl(url) === null && !hasState(home)) throw badInput(`${home.path} holds nothing to back up.`);
      const connection = await connectAsOperator(url);
      const isLocal = connection.url === home.daemon?.url;
      const known = isLocal ? { publicKeys: home.trustedKeys, objects: objectsIn(home.file("state")) } : undefined;
      const signal = onInterrupt();
      const taken = await withProgress((progress) =>
        takeBackup(connection, file, { home: known, progress, signal }),
      ).catch((error: unknown) => {
        throw signal.aborted ? new Problem("unavailable", "Interrupted. No file was written.") : error;
      });
      const source = isLocal ? home.path : connection.url;
      const secret = isLocal ? home.file("secrets.json") : "the deployment's ROOT_SECRET (deployments.json)";
      answer(
        { file, source, ...taken },
        `Backed up ${source} to ${file} (${formatBytes(taken.bytes)}): ${describeContents(taken)}.\n` +
          `It holds every org's data, and no private key. Keep ${secret} too: stored credentials open only with it.`,
      );
    });
}

function requirePlace(file: string, mayReplace = false): void {
  const [existing, folder] = [lstatSync(file, { throwIfNoEntry: false }), dirname(resolve(file))];
  if (file === "-" || file.endsWith("/") || (existing && !existing.isFile()))
    throw badInput(`${file} is not a plain file. Name one to write to.`);
  if (existing && !mayReplace) throw badInput(`${file} exists. Name a new file, or add --force to replace it.`);
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw badInput(`There is no folder ${folder}.`);
  accessSync(folder, constants.W_OK);
}
