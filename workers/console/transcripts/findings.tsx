import { describeFlagged, KIND_NAMES, reviewNoteOf } from "../../../core/findings/describe.ts";
import {
  type FindingKind,
  type FindingsPage,
  FindingsQuery,
  type TrialFindings,
} from "../../../core/findings/finding.ts";
import { findEvaluation } from "../../features/evaluations/read.ts";
import { listFindings } from "../../features/transcripts/findings.ts";
import { crumbsOf } from "../evidence/crumbs.ts";
import { Badge, Can, Command, Empty, Link, Press, Section, Table, useVisit } from "../kit/index.ts";
import { queryOf } from "../page/input.ts";
import type { View } from "../page/layout.tsx";
import type { PageContext } from "../page/pages.ts";
import { Citations, TRIAL_COLUMN, viewOf } from "./parts.tsx";

function Findings({ of: { trial_id, findings } }: { of: TrialFindings }) {
  return (
    <div class="stack">
      {findings.map(({ kind, model, reason, citations }) => (
        <div>
          <p class="brief">
            <strong>{KIND_NAMES[kind]}.</strong> {reason} {model !== null && <Badge tone="info">model-labelled</Badge>}
            {model !== null && <span class="muted"> by {model}</span>}
          </p>
          <Citations trialId={trial_id} of={citations} />
        </div>
      ))}
    </div>
  );
}

function SendForReview({ trial_id, findings }: TrialFindings) {
  return (
    <Press action={`/reviews?of=${trial_id}`} values={{ trial_id, note: reviewNoteOf(findings) }}>
      Send for review
    </Press>
  );
}

export function FindingsTable({ label, rows }: { label: string; rows: TrialFindings[] | FindingsPage }) {
  const { scopes } = useVisit();
  const mayAsk = scopes.includes("write") || scopes.includes("review");
  return (
    <Table<TrialFindings>
      label={label}
      rows={rows}
      empty={<Empty title="No findings" hint="Fixed rules miss much, so this is no proof that all went well." />}
      columns={[TRIAL_COLUMN, { head: "Findings", cell: (trial) => <Findings of={trial} /> }]}
      actions={mayAsk ? (trial) => <SendForReview {...trial} /> : undefined}
    />
  );
}

/** How many of an evaluation's trials have a finding of this kind, as a link to them. */
export function Flagged({ of, kind, trials }: { of: string; kind: FindingKind; trials: number }) {
  const href = `${useVisit().base}/evaluations/${of}/findings?kind=${kind}#findings`;
  return trials === 0 ? (
    <>0</>
  ) : (
    <a class="shortfall bad" href={href}>
      {trials}
    </a>
  );
}

export function AddJudge({ id }: { id: string }) {
  return (
    <Can scope="write">
      <Section title="Add a judge" id="judge" hint="A model reads each trajectory, with your key and under a budget.">
        <Command text={`assay audit ${id} --model MODEL`} />
      </Section>
    </Can>
  );
}

export async function findingsPage(c: PageContext<"/evaluations/:id/findings">): Promise<View> {
  const { org } = c.var;
  const [evaluation, query] = [await findEvaluation(org, c.req.param("id")), queryOf(c, FindingsQuery)];
  const page = await listFindings(org, evaluation.id, query);
  const results = (
    <>
      <Section title="Kinds" id="kinds" hint={describeFlagged(page)}>
        <Table
          label="Kinds"
          rows={page.kinds}
          columns={[
            { head: "Kind", cell: ({ kind }) => KIND_NAMES[kind] },
            {
              head: "Trials",
              number: true,
              cell: ({ kind, trials }) => <Flagged of={evaluation.id} kind={kind} trials={trials} />,
            },
            { head: "Only model-labelled", number: true, cell: ({ model_labelled }) => model_labelled },
          ]}
        />
      </Section>
      <Section
        title={query.kind ? KIND_NAMES[query.kind] : "Findings"}
        id="findings"
        actions={query.kind && <Link to={`/evaluations/${evaluation.id}/findings`}>All findings</Link>}
      >
        <FindingsTable label="Findings" rows={page} />
      </Section>
      <AddJudge id={evaluation.id} />
    </>
  );
  return viewOf("Audit", crumbsOf(evaluation), page, null, results);
}
