import { z } from "zod";
import { BENCHMARK_LIMITS } from "../../../core/benchmarks/limits.ts";
import { describeIssue } from "../../../core/encoding/shapes.ts";
import { didYouMean } from "../../../core/encoding/spelling.ts";
import { clip } from "../../../core/encoding/text.ts";
import { Problem } from "../../../core/problems.ts";

export const DEFAULT_REGISTRY = "https://raw.githubusercontent.com/laude-institute/harbor/main/registry.json";

export const Registry = z.array(z.looseObject({ name: z.string(), version: z.string() }));
export type Registry = z.infer<typeof Registry>;

const HarborRow = z.object({
  tasks: z.array(z.object({ git_url: z.string().nullish(), git_commit_id: z.string().nullish(), path: z.string() })),
  metrics: z.array(z.object({ type: z.string().default("mean") })).default([]),
});

const TerminalBenchRow = z.object({
  github_url: z.string(),
  dataset_path: z.string(),
  branch: z.string(),
  commit_hash: z.string(),
  task_id_subset: z.array(z.string()).nullish(),
});

/** As the registry spells it, and not yet trusted. With no `url`, `path` is on this machine. */
export interface Listed {
  url: string | null;
  ref: string;
  path: string;
}

/** Either its tasks one by one, or a folder that holds them. */
export type Dataset = { otherMetrics: string[] } & ({ tasks: Listed[] } | { folder: Listed & { url: string } });

/** Only the row that is asked for is checked, so that a fault in another stops nothing. */
export function findDataset(registry: Registry, reference: string): Dataset {
  const [name = "", version] = reference.split(/@(.*)/);
  const rows = registry.filter((row) => row.name === name);
  const row =
    reference.length > BENCHMARK_LIMITS.refChars ? undefined : rows.findLast((each) => each.version === version);
  if (!row) throw new Problem("invalid_request", `It has no ${reference}.${hintFor(registry, name, rows)}`);
  if (!("github_url" in row)) {
    const { tasks, metrics } = parseRow(HarborRow, row, reference);
    return {
      tasks: tasks.map(({ git_url, git_commit_id, path }) => ({
        url: git_url ?? null,
        ref: git_commit_id ?? "HEAD",
        path,
      })),
      otherMetrics: metrics.map(({ type }) => type).filter((type) => type !== "mean"),
    };
  }
  const { github_url: url, dataset_path: path, branch, ...rest } = parseRow(TerminalBenchRow, row, reference);
  const ref = rest.commit_hash === "head" ? branch : rest.commit_hash;
  const tasks = rest.task_id_subset?.map((id) => ({ url, ref, path: `${path}/${id}` }));
  return { otherMetrics: [], ...(tasks ? { tasks } : { folder: { url, ref, path } }) };
}

function hintFor(registry: Registry, name: string, rows: Registry): string {
  if (rows.length > 0) return ` Its versions are: ${clip(rows.map(({ version }) => version).join(", "), 400)}.`;
  if (name.includes("/")) return " Assay does not read packages from Harbor Hub. Download it, and name its folder.";
  return didYouMean(name, [...new Set(registry.map((row) => row.name))]);
}

function parseRow<Row>(schema: z.ZodType<Row>, row: unknown, reference: string): Row {
  const { data, error } = schema.safeParse(row);
  if (!error) return data;
  throw new Problem("invalid_request", `${reference}: ${error.issues.slice(0, 3).map(describeIssue).join("; ")}`);
}
