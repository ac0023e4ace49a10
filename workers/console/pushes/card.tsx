import { z } from "zod";
import { githubOf } from "../../../core/pushes/github.ts";
import { PUSH_LIMITS, type Push, PushRequest } from "../../../core/pushes/push.ts";
import { Button, Can, Command, Facts, Field, Fold, Form, Section, Select, Status, TextArea } from "../kit/index.ts";
import { type Input, parse } from "../page/input.ts";

/** Work that may be pushed. */
export interface Offer {
  remote: string;
  action: string;
  /** Does the same in a terminal. */
  command: string;
}

const KINDS = [
  { value: "pull_request", label: "A pull request" },
  { value: "draft", label: "A draft pull request" },
  { value: "branch", label: "Only a branch" },
];

export function pushRequestOf({ values: { kind, branch, base, message } }: Input): PushRequest {
  const chosen = parse(z.enum(["pull_request", "draft", "branch"]).default("branch"), kind);
  return parse(PushRequest, { ...(chosen !== "branch" && { [chosen]: true }), branch, base, message });
}

function PushForm({ offer: { remote, action }, hasPull }: { offer: Offer; hasPull: boolean }) {
  const github = hasPull ? null : githubOf(remote);
  return (
    <Form action={action}>
      {/* Any host may be a GitHub Enterprise Server, and most are not. */}
      {github && (
        <Select name="kind" label="Push as" options={KINDS} value={github.isKnown ? "pull_request" : "branch"} />
      )}
      <Fold title="Branch and message">
        <Field name="branch" label="Branch" hint="By default the last push's, or else the work's own." />
        {github && <Field name="base" label="Merge into" hint="By default, where the work started." />}
        <TextArea name="message" label="Commit message" rows={3} maxlength={PUSH_LIMITS.messageChars} />
      </Fold>
      <Button>{hasPull ? "Update the pull request" : "Push"}</Button>
    </Form>
  );
}

/** `offer` is a sentence where there is work that may not be pushed, and null where there is none. */
export function PushCard({
  push,
  head,
  offer,
}: {
  push: Push | null;
  head: string | null;
  offer: Offer | string | null;
}) {
  if (!push && offer === null) return null;
  const [pull, isBehind] = [push?.pull_request, push?.head !== head];
  const [open, obstacle] = typeof offer === "string" ? [null, offer] : [offer, null];
  const remote = push?.remote ?? open?.remote;
  const isGitHub = remote !== undefined && githubOf(remote) !== null;
  const isDue = push?.status !== "pending" && (isBehind || push?.status !== "pushed" || (isGitHub && !pull));
  return (
    <Section id="push" title={isGitHub ? "Pull request" : "Push"} actions={push && <Status of={push.status} />}>
      <Facts
        of={{
          "Pull request": pull && (
            <>
              <a href={pull.url} rel="noreferrer">
                #{pull.number}
              </a>{" "}
              <Status of={pull.state} />
            </>
          ),
          Remote: remote && <code>{remote}</code>,
          Branch: push && <code>{push.branch}</code>,
          Commit: push?.commit && <code title={push.commit}>{push.commit.slice(0, 8)}</code>,
        }}
      />
      {push?.detail && <p class="prose">{push.detail}</p>}
      {push && isBehind && <p class="muted">There is newer work, which has not been pushed.</p>}
      {obstacle && isBehind && <p class="prose muted">It cannot be pushed now. {obstacle}</p>}
      {open && isDue && (
        <Can scope="write">
          <PushForm offer={open} hasPull={Boolean(pull)} />
          {push && push.status !== "pushed" && (
            <>
              <p class="muted">On a local server, this command also lets the runner push there.</p>
              <Command text={open.command} />
            </>
          )}
        </Can>
      )}
    </Section>
  );
}
