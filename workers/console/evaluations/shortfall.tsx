// A figure that falls short links to the trials behind it, and each of those opens on why.
import type { Child, PropsWithChildren } from "hono/jsx";
import type { Summary } from "../../../core/evaluations/evaluation.ts";
import { passes } from "../../../core/statistics/tolerance.ts";
import { useVisit } from "../kit/index.ts";
import { Mean } from "../kit/plots.tsx";

export interface Behind {
  /** An evaluation's id. */
  of: string;
  outcome?: "failed" | "no_verdict";
  task?: string;
  category?: string;
}

export function Shortfall({ of, children, ...filters }: PropsWithChildren<Behind>) {
  const query = new URLSearchParams(Object.entries(filters).filter(([, value]) => value !== undefined));
  return (
    <a
      class={`shortfall ${filters.outcome === "no_verdict" ? "warn" : "bad"}`}
      href={`${useVisit().base}/evaluations/${of}?${query.toString()}#trials`}
    >
      {children}
    </a>
  );
}

/** With no trials behind it, it is plain text. */
export function Count({ trials, children, ...behind }: Behind & { trials: number; children?: Child }) {
  return trials === 0 ? <>{children ?? 0}</> : <Shortfall {...behind}>{children ?? trials}</Shortfall>;
}

/** A mean and its bounds. */
export function MeanOf({ summary, ...behind }: Behind & { summary: Pick<Summary, "mean_reward" | "reward_bounds"> }) {
  const mean = <Mean of={summary} />;
  if (summary.mean_reward === null || passes(summary.mean_reward)) return mean;
  return (
    <Shortfall {...behind} outcome="failed">
      {mean}
    </Shortfall>
  );
}
