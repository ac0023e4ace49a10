import { Badge, type Tone } from "./blocks.tsx";

const WORDS: [Tone, string][] = [
  [
    "good",
    "active accepted approved better completed connected delivered done finished pass passed pushed merged ready scored sent",
  ],
  ["good", "cached prepared settled"],
  ["bad", "blocked denied error fail failed refused vetoed worse"],
  ["warn", "backing_off incomplete interrupted needs_approval no_verdict not_checked past_due rate_limited"],
  ["warn", "partial stale stopped waiting warning"],
  ["info", "checking claimed current fetching grading live pending queued running starting trialing working"],
];
const TONES = new Map(WORDS.flatMap(([tone, words]) => words.split(" ").map((word) => [word, tone] as const)));

export const toneOf = (status: string): Tone => TONES.get(status.toLowerCase()) ?? "plain";

/** One of the API's own words for a state, in the colour that it has on every page. */
export function Status({ of }: { of: string | null | undefined }) {
  return of ? <Badge tone={toneOf(of)}>{of.replaceAll("_", " ")}</Badge> : <span class="muted">-</span>;
}
