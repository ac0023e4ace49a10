import { openTrial } from "../../../core/evaluations/chain.ts";
import type { SignedTrial } from "../../../core/evaluations/evaluation.ts";
import { formatGraders, formatNetwork } from "../../../core/reports/isolation.ts";
import type { Env } from "../../platform/env.ts";
import { publicKeys } from "../../platform/signing/signer.ts";
import { evaluationOf } from "../evidence/artifacts.ts";
import { Badge, Command, Empty, Facts, Notice, Section, Time } from "../kit/index.ts";

/** Checked afresh at each view, as `assay verify` would. Null if no runner reported. */
export async function checkSignature(env: Env, signed: SignedTrial) {
  return signed.result && openTrial(signed, await publicKeys(env));
}
type Checked = Awaited<ReturnType<typeof checkSignature>>;

export function SignatureBadge({ checked, trial }: { checked: Checked; trial?: SignedTrial["trial"] }) {
  if (trial?.unsigned) return <Badge tone="warn">unsigned</Badge>;
  if (!checked) return <Badge>not signed</Badge>;
  return "problem" in checked ? (
    <Badge tone="bad">signature broken</Badge>
  ) : (
    <Badge tone="good">signature verified</Badge>
  );
}

export function Signature({ checked, trial }: { checked: Checked; trial: SignedTrial["trial"] }) {
  if (trial.unsigned)
    return <Empty title="Unsigned" hint="It was imported from Harbor. Assay neither ran nor graded it." />;
  if (!checked) return <Empty title="Not signed" hint="No runner has reported a result for this trial." />;
  if ("problem" in checked)
    return (
      <Notice tone="bad" title="The signature does not hold">
        The {checked.part} {checked.problem}. Do not rely on this score.
      </Notice>
    );
  const { runner, attempt, started_at } = checked.predicate;
  const { isolation } = trial;
  return (
    <>
      <Notice tone="good" title="The signature holds">
        The runner signed this score and the digest of every artifact, and this server countersigned it. That shows who
        reported it, and that the record has not changed since. It does not show that the runner's host was honest.
      </Notice>
      <div class="columns">
        <Section title="Signed by">
          <div class="card">
            <Facts
              of={{
                Runner: `${runner.name} (${runner.version})`,
                Attempt: (
                  <>
                    <code>{attempt.id}</code>, number {attempt.number}
                  </>
                ),
                Started: <Time at={started_at} />,
                Task: <code>{trial.task_digest}</code>,
                Agent: <code>{trial.agent_digest}</code>,
                "Agent version": trial.agent_version,
                "Agent set-up": trial.agent_setup && <code>{trial.agent_setup.digest}</code>,
                Seed: trial.seed,
              }}
            />
          </div>
        </Section>
        {isolation && (
          <Section title="Isolation">
            <div class="card">
              <Facts
                of={{
                  Provider: isolation.engine ? `${isolation.provider} (${isolation.engine})` : isolation.provider,
                  Image: (
                    <>
                      <code>{isolation.image.used}</code>
                      {isolation.image.substituted && (
                        <>
                          {" "}
                          in place of <code>{isolation.image.requested}</code>
                        </>
                      )}
                    </>
                  ),
                  Grading: formatGraders(isolation),
                  Network: formatNetwork(isolation),
                  Memory: `${isolation.limits.memory_mb} MB (${isolation.enforced.memory})`,
                  Disk: `${isolation.limits.storage_mb} MB (${isolation.enforced.disk})`,
                  Processes: `${isolation.limits.processes} (${isolation.enforced.processes})`,
                }}
              />
            </div>
          </Section>
        )}
      </div>
      <Section title="Check it yourself" hint="Offline, and the artifacts' bytes too.">
        <Command text={`assay export ${evaluationOf(trial.id)} --out evidence && assay verify evidence`} />
      </Section>
    </>
  );
}
