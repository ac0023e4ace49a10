// Fails on an import from a lower layer to a higher one, and on a cycle among folders. An import of a type counts.
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { cruise, type ICruiseResult, type IForbiddenRuleType, type IModule } from "dependency-cruiser";

const SOURCE = ["bin", "cli", "core", "sandbox-runner", "workers"];

// Only workerd can load the list, so its order is read from its text. A feature has its folder's name, in camel case.
const [, listed = ""] = /FEATURES.* = \[([^\]]*)\]/.exec(readFileSync("workers/features.ts", "utf8")) ?? [];
const features = (listed.match(/\w+/g) ?? []).map(
  (name) => `workers/features/${name.replace(/[A-Z]/g, "-$&").toLowerCase()}/`,
);

/** Lowest first. A layer may import itself and those before it, and nothing else of ours. */
const STACKS = [
  ["core/", "workers/platform/", ...features, "workers/console/", "workers/[^/]+$"],
  ["core/", "sandbox-runner/engine/", "sandbox-runner/jobs/", "sandbox-runner/[^/]+$", "cli/"],
  ["bin/", "cli/"],
];

const layerRules = [...new Set(STACKS.flat())].map((layer): IForbiddenRuleType => {
  const allowed = STACKS.flatMap((stack) => stack.slice(0, stack.indexOf(layer) + 1));
  const to = { path: `^(${SOURCE.join("|")}|test)/`, pathNot: `^(${allowed.join("|")})` };
  return { name: "layers", from: { path: `^${layer}` }, to };
});

const forbidden: IForbiddenRuleType[] = [
  ...layerRules,
  { name: "no-file-cycle", from: {}, to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } } },
  // But for hashing and inflating, where the web's streams cost more for each small file than the work does,
  // and for finding bytes among bytes, which the web has no way to do without decoding them all.
  {
    name: "no-node-in-workerd",
    // The mail library takes a socket of Node's kind.
    from: { path: "^(core|workers)/", pathNot: "^workers/features/accounts/mail\\.ts$" },
    to: { dependencyTypes: ["core"], pathNot: "^(node:)?(buffer|crypto|stream|zlib)$" },
  },
  { name: "no-workerd-in-core", from: { path: "^core/" }, to: { path: "^cloudflare:" } },
];

/** dependency-cruiser's own rule takes a folder's children as part of it, and so misses a cycle with one of them. */
function folderCycles(modules: IModule[]): string[] {
  const imports = modules.flatMap(({ source, dependencies }) =>
    dependencies.map(({ resolved }) => ({ source, resolved })),
  );
  // One import stands for all between the same two folders.
  const pairs = new Map(imports.map((each) => [`${dirname(each.source)} ${dirname(each.resolved)}`, each]));
  const crossing = [...pairs.values()].filter(({ source, resolved }) => dirname(source) !== dirname(resolved));
  const [leaving, seen] = [Map.groupBy(crossing, ({ source }) => dirname(source)), new Set<string>()];
  const walk = (folder: string, trail: typeof imports): string[] => {
    const start = trail.findIndex(({ source }) => dirname(source) === folder);
    if (start >= 0)
      return [
        trail
          .slice(start)
          .map(({ source, resolved }) => `${source} → ${resolved}`)
          .join(", "),
      ];
    if (seen.has(folder)) return [];
    seen.add(folder);
    return leaving.get(folder)?.flatMap((step) => walk(dirname(step.resolved), [...trail, step])) ?? [];
  };
  return [...leaving.keys()].flatMap((folder) => walk(folder, []));
}

const { output } = await cruise(SOURCE, {
  validate: true,
  ruleSet: { forbidden },
  tsPreCompilationDeps: "specify",
  exclude: "\\.test\\.|node_modules",
});
const { modules, summary } = output as ICruiseResult;
const faults = [
  ...summary.violations.map(({ rule, from, to }) => `${rule.name}: ${from} → ${to}`),
  ...folderCycles(modules).map((cycle) => `no-folder-cycle: ${cycle}`),
];
console.log(
  faults.join("\n") || `The layers hold: ${summary.totalDependenciesCruised} imports in ${modules.length} files.`,
);
if (faults.length > 0) process.exitCode = 1;
