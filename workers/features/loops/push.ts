import type { Loop, LoopResult } from "../../../core/loops/loop.ts";
import type { LoopSpec } from "../../../core/loops/spec.ts";
import { Problem } from "../../../core/problems.ts";
import type { Offer } from "../../../core/pushes/job.ts";
import { excerptOf } from "../../../core/pushes/offer.ts";

/** Why the contract keeps a result from being pushed, or null. */
export function objectionToResult({ check, commands }: LoopResult): string | null {
  const breach = check?.findings.find(({ outcome }) => outcome === "blocked");
  if (breach?.rule === "secret") return `It holds a secret: ${breach.path}: ${breach.detail}.`;
  if (breach) return `It breaks the contract: ${breach.path}: ${breach.detail}.`;
  const unmet = commands.find((each) => each.status !== "passed");
  if (!unmet) return null;
  const how = unmet.status === "failed" ? "fails on it" : "has no verdict, for a set-up error";
  return `The contract's command "${unmet.name}" ${how}. Add a phase with it as a gate, then: assay loop up`;
}

/** A loop's result, if it may be pushed, and the branch that it has in the loop's repository. */
export function offerOf(spec: LoopSpec, { id, name, status, result, phases }: Loop): { offer: Offer; branch: string } {
  const refuse = (why: string) => new Problem("conflict", `The work of ${id} is not pushed. ${why}`);
  if (status === "running") throw new Problem("not_finished", `${name} is running. Wait for it: assay loop up --wait`);
  if (status !== "finished" || !result) throw refuse("It has no result yet. Resume it: assay loop up");
  const { base, commit, tree, bundle, check, commands, commits, branch } = result;
  const objection = objectionToResult(result);
  if (objection !== null) throw refuse(objection);
  if (!bundle) throw refuse("It changes nothing.");
  const last = phases.at(-1);
  if (!last?.done) throw refuse(`Its last phase, ${last?.id}, has not passed its gates.`);
  const plan = spec.phases.length === 1 ? spec.phases[0]?.plan.text : undefined;
  const gates = phases
    .filter(({ done }) => done !== null)
    .flatMap(({ id: phase, gates: all }) =>
      all.map(({ id: gate, command, task, check: signed }) => {
        return { phase, id: gate, runs: command ?? task, check: signed?.number ?? null };
      }),
    );
  const offer: Offer = {
    owner: { kind: "loop", id },
    base,
    ref: spec.repository.from ?? null,
    head: commit,
    tree,
    bundle,
    steps: [],
    author: name,
    task: excerptOf(plan ?? [`${name}\n`, ...commits.map(({ subject }) => `- ${subject}`)].join("\n")),
    ticket_url: null,
    has_contract: check !== null,
    commands: commands.map(({ name: named, command }) => ({ name: named, command })),
    approvals: [],
    findings: check?.findings.slice(0, 100).map(({ path, detail }) => ({ path, detail })) ?? [],
    turn: null,
    gates,
  };
  return { offer, branch };
}
