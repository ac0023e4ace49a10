import { LiveLines } from "../terminal/live.ts";
import { note } from "../terminal/print.ts";

export type Progress = (step: string, detail: string) => void;

export const percent = (share: number): string => `${Math.floor(share * 100)}%`;

/** A terminal gets one line that changes. A log gets a line for each step, and one every 10 s. */
export async function withProgress<Value>(work: (progress: Progress) => Promise<Value>): Promise<Value> {
  const live = new LiveLines();
  let last = { step: "", at: 0 };
  try {
    return await work((step, detail) => {
      if (step === last.step && Date.now() - last.at < (process.stderr.isTTY ? 100 : 10_000)) return;
      last = { step, at: Date.now() };
      if (process.stderr.isTTY) live.draw([`${step}: ${detail}`]);
      else note(`${step}: ${detail}`);
    });
  } finally {
    live.clear();
  }
}
