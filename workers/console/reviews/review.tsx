import type { Child } from "hono/jsx";
import { MEANINGS, QUESTIONS } from "../../../core/reviews/describe.ts";
import type { ReviewSubject } from "../../../core/reviews/review.ts";
import { REVIEW_LIMITS, type Review, ReviewVerdict } from "../../../core/reviews/review.ts";
import { readInstructions } from "../../../core/tasks/formats/read.ts";
import { getTrial } from "../../features/evaluations/trials.ts";
import { findProject } from "../../features/projects/projects.ts";
import { findVersion, withFiles } from "../../features/tasks/files.ts";
import type { Org } from "../../platform/org.ts";
import { changes, grading } from "../evidence/evidence.tsx";
import { Button, ButtonLink, Choices, Code, Form, Notice, Press, Section, TextArea, Time } from "../kit/index.ts";
import type { View } from "../page/layout.tsx";
import { kindOf, OpinionCard, reviewPath, Standing, trialPath, VERDICT_LABELS, versionPath } from "./parts.tsx";

async function instructions(org: Org, { project, task, task_version_id, unsigned }: ReviewSubject): Promise<Child> {
  if (unsigned)
    return <Notice tone="warn">This trial was imported, and is unsigned. Its trajectory has its instruction.</Notice>;
  const version = await findVersion(org, await findProject(org, project), task, task_version_id);
  const steps = await withFiles(org, version, readInstructions);
  const text = steps.map(({ name, instruction }) => (name === null ? instruction : `[${name}]\n${instruction}`));
  return (
    <Section title="Instruction">
      <Code label="Instruction" text={text.join("\n\n")} />
    </Section>
  );
}

/** Enough to judge most reviews without leaving the page. */
async function evidenceOf(org: Org, subject: ReviewSubject): Promise<Child[]> {
  const { evaluation_id, id } = subject;
  if (evaluation_id === null) return [await instructions(org, subject)];
  const { trial } = await getTrial(org, evaluation_id, id);
  return Promise.all([instructions(org, subject), changes(org, trial), grading(org, trial)]);
}

function VerdictForm({ review }: { review: Review }) {
  const { kind } = review.subject;
  const isRuling = review.you.can === "adjudicate";
  const options = ReviewVerdict.options.map((value) => ({
    value,
    label: VERDICT_LABELS[value],
    hint: MEANINGS[kind][value],
  }));
  const hint = isRuling ? "Your verdict settles the review." : "It is final, and sealed until both are in.";
  return (
    <div class="card">
      <Section title={isRuling ? "Adjudicate" : "Your verdict"} hint={hint}>
        <Form action={`${reviewPath(review)}/${isRuling ? "adjudication" : "verdicts"}`}>
          <Choices name="verdict" label={QUESTIONS[kind]} options={options} required />
          <TextArea name="rationale" label="Rationale" required maxlength={REVIEW_LIMITS.rationaleChars} />
          <Button>{isRuling ? "Settle the review" : "Submit verdict"}</Button>
        </Form>
      </Section>
    </div>
  );
}

function Verdicts({ review }: { review: Review }) {
  const { verdicts, submitted, adjudication, status, you, subject } = review;
  const sealed = status === "open" ? "It shows once both are in." : "It stays so, since the review was cancelled.";
  const isSettled = review.outcome !== null;
  return (
    <div class="stack">
      {submitted > 0 && (
        <Section title="Verdicts" hint={QUESTIONS[subject.kind]}>
          {verdicts.map((opinion) => (
            <OpinionCard opinion={opinion} part={submitted === 2 ? "reviewer" : "only you see this"} />
          ))}
          {submitted > verdicts.length && (
            <div class="empty sealed">
              <strong>One verdict is sealed</strong>
              {sealed}
            </div>
          )}
          {adjudication && <OpinionCard opinion={adjudication} part="adjudicator" />}
        </Section>
      )}
      {you.can && <VerdictForm review={review} />}
      {!you.can && !isSettled && <Notice tone="plain">{you.why_not}</Notice>}
      {subject.kind === "trial" && isSettled && <p class="muted">The signed score stays as it was.</p>}
    </div>
  );
}

export async function reviewView(org: Org, review: Review): Promise<View> {
  const { subject, note, requested_by, created_at, you } = review;
  return {
    title: `Review of ${subject.task}`,
    crumbs: [["Reviews", "/reviews"]],
    badge: <Standing review={review} />,
    lead: (
      <>
        {kindOf(subject)}, sent by {requested_by.name} <Time at={created_at} />
      </>
    ),
    actions: (
      <>
        {subject.kind === "trial" && <ButtonLink to={trialPath(subject)}>Open the trial</ButtonLink>}
        {!subject.unsigned && <ButtonLink to={versionPath(subject)}>Open the task</ButtonLink>}
        {you.can_cancel && (
          <Press
            action={`${reviewPath(review)}/cancel`}
            kind="danger"
            confirm="Cancel this review? A verdict that it has stays sealed."
          >
            Cancel review
          </Press>
        )}
      </>
    ),
    body: (
      <div class="review">
        <div class="stack">
          {note && (
            <Section title="Note for the reviewers">
              <p class="prose">{note}</p>
            </Section>
          )}
          {await evidenceOf(org, subject)}
        </div>
        <Verdicts review={review} />
      </div>
    ),
  };
}
