import { fromUtf8, utf8 } from "../../../core/encoding/bytes.ts";
import { clip } from "../../../core/encoding/text.ts";
import { isWithin } from "../../../core/paths.ts";
import { programKind } from "../../../core/tasks/scripts.ts";
import type { BuildStep, EnvironmentSpec } from "../../../core/tasks/spec.ts";
import { awakeNow } from "../client/awake.ts";
import type { ImageRequest, Sandbox } from "../sandbox/provider.ts";
import type { Tree } from "../snapshots/tree.ts";
import { copy, makeFolder } from "./copy.ts";
import { at, endingOf, failed, lastLines } from "./failure.ts";
import { filesOfTree } from "./files.ts";

const placeOf = ({ line }: BuildStep) => (line > 0 ? `Dockerfile:${line}` : "The environment");

/** Carries out an environment's steps with the toolchain in place of its `FROM`. `context` is at `/`. */
export async function buildOnToolchain(
  sandbox: Sandbox,
  environment: EnvironmentSpec,
  context: Tree,
  systemPaths: string[],
  log?: ImageRequest["log"],
): Promise<void> {
  const deadline = awakeNow() + environment.buildTimeoutSec * 1000;
  // The sandbox would drop such an entry without a word.
  const put: Sandbox["put"] = (entries) => {
    const all = [...entries];
    const [blocked] = all.find(([path]) => systemPaths.some((system) => isWithin(path, system))) ?? [];
    if (blocked) throw failed(`it writes to ${blocked}, which is part of the read-only host toolchain.`);
    return sandbox.put(all);
  };
  const target = {
    put,
    read: sandbox.read.bind(sandbox),
    list: sandbox.list.bind(sandbox),
    ownerOf: sandbox.ownerOf.bind(sandbox),
  };

  async function carryOut(step: BuildStep): Promise<void> {
    if (step.op === "mkdir") return makeFolder(target, step.path, undefined);
    if (step.op === "copy")
      return copy(target, { ...step, texts: [], chmod: step.mode?.toString(8) }, filesOfTree(context));
    if (step.op === "write") {
      const mode = step.mode ?? (programKind(step.target, utf8(step.text)) ? 0o755 : 0o644);
      const texts = [{ name: "heredoc", text: step.text }];
      const written = { sources: [], texts, target: step.target, intoFolder: false, chmod: mode.toString(8) };
      return copy(target, written, filesOfTree(context));
    }
    const { argv, cwd, env } = step;
    const timeoutSec = Math.max(deadline - awakeNow(), 1) / 1000;
    const { run, output } = await sandbox.exec({ argv, cwd, env, timeoutSec });
    const command = clip(argv.at(-1) ?? "", 200);
    log?.(`${placeOf(step)}: RUN ${command}`, output);
    if (run.exit_code === 0) return sandbox.kill("all");
    const words = lastLines(fromUtf8(output));
    throw failed(`RUN ${command} ${endingOf(run)}, on the host toolchain.${words && ` Its last output: ${words}`}`);
  }

  for (const step of environment.build) {
    await carryOut(step).catch((error) => {
      throw at(placeOf(step), error);
    });
  }
}
