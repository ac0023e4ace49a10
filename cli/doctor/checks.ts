import { messageOf } from "../../core/problems.ts";
import { output } from "../terminal/commands.ts";
import { EXIT } from "../terminal/exit.ts";
import { print, printJson } from "../terminal/print.ts";

export interface Finding {
  status: "ok" | "warning" | "failed";
  detail: string;
}

/** One that throws has failed. */
export type Checks = Record<string, () => Promise<Finding>>;

export const ok = (detail: string): Finding => ({ status: "ok", detail });

/** In order. It prints each as it ends, and sets the exit code. */
export async function runChecks(all: Checks): Promise<void> {
  const checks: (Finding & { name: string })[] = [];
  for (const [name, check] of Object.entries(all)) {
    const finding = await check().catch((error: unknown): Finding => ({ status: "failed", detail: messageOf(error) }));
    checks.push({ name, ...finding });
    if (!output.isJson)
      print(`${finding.status.padEnd(9)}${name.padEnd(11)}${finding.detail.replaceAll("\n", `\n${" ".repeat(20)}`)}`);
  }
  const isWell = checks.every(({ status }) => status !== "failed");
  if (output.isJson) printJson({ ok: isWell, checks });
  if (!isWell) process.exitCode = EXIT.gateFailed;
}
