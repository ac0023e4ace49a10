import { utf8 } from "../../../core/encoding/bytes.ts";
import { matching } from "../../../core/globs.ts";
import { baseName, isWithin, resolvePath } from "../../../core/paths.ts";
import { programKind } from "../../../core/tasks/scripts.ts";
import type { BuildStep, EnvironmentSpec } from "../../../core/tasks/spec.ts";
import { NoVerdictError } from "../../../core/trials/verdict.ts";
import { type Access, ruleUnder } from "../network/access.ts";
import type { Egress } from "../network/egress.ts";
import { networkFor } from "../sandbox/network.ts";
import { EMPTY_IMAGE, type Workspace } from "../sandbox/workspace.ts";
import { entriesUnder, FOLDER, fileOf, type Node, overlay, type Tree } from "../snapshots/tree.ts";
import { type Base, baseOfTree, ImageBase } from "./base.ts";
import type { BuildLog } from "./build-log.ts";
import { limitsOf, standsIn } from "./settings.ts";
import type { UnpackedTask } from "./unpack.ts";

/** Where a task is built, and what its builds may reach and have reached. */
export interface Builder {
  org: string;
  workspace: Workspace;
  access: Access;
  egresses: Egress[];
  log: BuildLog;
}

/** Any user may write to them, as under Harbor. */
const LOGS = ["/logs/agent", "/logs/artifacts"].map((path) => [path, { type: "dir", mode: 0o777 }] as const);

/** What an environment's sandbox starts with. */
export async function buildBase(builder: Builder, task: UnpackedTask, environment: EnvironmentSpec): Promise<Base> {
  const image = task.images?.get(environment);
  if (!image) return baseOfTree(await buildOnToolchain(builder, task, environment), builder.workspace);
  const { source, context, workdir, startup } = environment;
  // A ready-made image with no Dockerfile beside it gets the files of environment/, as a task with no image does.
  const placed = source.dockerfile ? [] : await task.place(context, workdir);
  for (const volume of startup.volumes)
    if (volume.kind === "files")
      placed.push([volume.target, FOLDER], ...(await task.place(volume.files, volume.target)));
  const files = overlay(new Map(), [[workdir, FOLDER], ...LOGS, ...placed]);
  const replaced = { ...startup, volumes: startup.volumes.filter(({ kind }) => kind !== "named") };
  const open = () => builder.workspace.open({ image, files, startup: replaced, limits: limitsOf(environment) });
  return new ImageBase(task.facts.digests.environment, files, open);
}

/** The toolchain stands in for `FROM`. Only a build that has a `RUN` needs a sandbox. */
async function buildOnToolchain(builder: Builder, task: UnpackedTask, environment: EnvironmentSpec): Promise<Tree> {
  const { workspace, access } = builder;
  const context = overlay(new Map(), await task.place(environment.context, "/"));
  const systemPaths = workspace.provider.systemPaths();
  if (environment.build.some(({ op }) => op === "run")) {
    const rule = ruleUnder(access, environment.network);
    using network = await networkFor({ rule, hosts: access.hosts, phase: "build" }, workspace.signal);
    if (network) builder.egresses.push(network.egress);
    const opening = { limits: limitsOf(environment), standsIn: standsIn(task, environment), network, isBuild: true };
    await using opened = await workspace.openTree(EMPTY_IMAGE, "/", opening);
    const toolchain = await import("../images/toolchain.ts");
    await toolchain.buildOnToolchain(opened.sandbox, environment, context, systemPaths, builder.log.add);
    const { tree, omitted } = await opened.finish();
    if (omitted > 0) throw new NoVerdictError("build_failed", "The build leaves more files than can be kept.");
    return tree;
  }
  let tree = EMPTY_IMAGE;
  for (const step of environment.build) {
    const fail = (why: string) =>
      new NoVerdictError("build_failed", `${step.line > 0 ? `Dockerfile:${step.line}` : "The environment"}: ${why}`);
    const entries = step.op === "run" ? [] : entriesOf(step, context, tree);
    if (typeof entries === "string") throw fail(entries);
    const [blocked] = entries.find(([path]) => systemPaths.some((system) => isWithin(path, system))) ?? [];
    if (blocked !== undefined) throw fail(`it writes to ${blocked}, which is part of the read-only host toolchain.`);
    tree = overlay(tree, entries);
  }
  return tree;
}

/** What a step adds to the tree, or why it cannot. */
function entriesOf(step: Exclude<BuildStep, { op: "run" }>, context: Tree, tree: Tree): [string, Node][] | string {
  if (step.op === "mkdir")
    return tree.get(step.path)?.type === "link" ? `${step.path} is a link.` : [[step.path, FOLDER]];
  if (step.op === "write") {
    const bytes = utf8(step.text);
    return [[step.target, fileOf(bytes, step.mode ?? (programKind(step.target, bytes) ? 0o755 : 0o644))]];
  }
  const entries: [string, Node][] = [];
  for (const pattern of step.sources) {
    const isGlob = /[*?[]/.test(pattern) && !context.has(`/${pattern}`);
    const matches = matching(pattern.replace(/\*+/g, "*"));
    const sources = isGlob
      ? [...context.keys()].filter((path) => matches(path.slice(1)))
      : [pattern === "" ? "" : `/${pattern}`];
    for (const source of sources) {
      const node = source === "" ? FOLDER : context.get(source);
      if (!node) return `COPY ${pattern}: it is not in the build context. Tests and solutions never are.`;
      const isIntoFolder =
        step.intoFolder || sources.length + step.sources.length > 2 || tree.get(step.target)?.type === "dir";
      if (node.type !== "dir")
        entries.push([isIntoFolder ? resolvePath(step.target, baseName(source)) : step.target, node]);
      else
        for (const [path, inner] of entriesUnder(context, source))
          entries.push([resolvePath(step.target, `.${path.slice(source.length)}`), inner]);
    }
  }
  const { mode } = step;
  return mode === null
    ? entries
    : entries.map(([path, node]) => [path, node.type === "file" ? { ...node, mode } : node]);
}
