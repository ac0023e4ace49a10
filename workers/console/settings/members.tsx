import { z } from "zod";
import { ACCOUNT_LIMITS } from "../../../core/accounts/limits.ts";
import { type Invitation, Invite, type Member } from "../../../core/accounts/org.ts";
import { mayGrant, Role } from "../../../core/accounts/roles.ts";
import { PageQuery } from "../../../core/pages.ts";
import { invite, listInvitations, revokeInvitation } from "../../features/accounts/invitations.ts";
import { listMembers, removeMember, setRole } from "../../features/orgs/members.ts";
import { detailsOf } from "../../platform/access/audit.ts";
import { publicOrigin } from "../../platform/access/origin.ts";
import {
  Badge,
  Button,
  Facts,
  Field,
  Fold,
  Form,
  Press,
  path,
  Section,
  Select,
  Status,
  Table,
  Time,
} from "../kit/index.ts";
import { parse, queryOf } from "../page/input.ts";
import { Pages } from "../page/pages.ts";
import { ALL } from "../projects/choice.tsx";
import { secretView, settingsView } from "./frame.tsx";

export const memberPages = new Pages();

const ROLES: Record<Role, string> = {
  owner: "Everything, and makes or removes owners.",
  admin: "Everything else: members, keys, credentials, runners, webhooks and billing.",
  member: "Uploads tasks, starts runs and sessions, and answers agents.",
  reviewer: "Reads, and reviews trials and tasks.",
  adjudicator: "Reads, reviews, and settles disagreements.",
};

function RoleForm({ member: { id, name, role }, roles }: { member: Member; roles: Role[] }) {
  return (
    <Form action={path`/settings/members/${id}/role`} inline>
      <div class="field">
        <select name="role" aria-label={`Role of ${name}`}>
          {roles.map((each) => (
            <option selected={each === role}>{each}</option>
          ))}
        </select>
      </div>
      <Button
        kind="normal"
        confirm={`Change the role of ${name}? Their keys and open invitations lose what the new role may not do.`}
      >
        Change
      </Button>
    </Form>
  );
}

function Invitations({ invitations, roles }: { invitations: Invitation[]; roles: Role[] }) {
  return (
    <Section
      title="Invitations"
      hint={`No mail is sent: you get a link to pass on. It lasts ${ACCOUNT_LIMITS.invitationDays} days, or until the same address is invited again.`}
    >
      <Form action="/settings/invitations" inline>
        <Field name="email" label="Email address" type="email" required size={30} placeholder="reviewer@example.com" />
        <Select name="role" label="Role" options={roles} value="member" />
        <Button>Invite</Button>
      </Form>
      <Table
        label="Invitations"
        rows={invitations.filter(({ status }) => status === "open" || status === "expired")}
        columns={[
          { head: "Email address", cell: ({ email }) => email },
          { head: "Role", cell: ({ role }) => role },
          { head: "Status", cell: ({ status }) => <Status of={status} /> },
          { head: "Invited by", cell: ({ invited_by }) => invited_by.name },
          { head: "Expires", cell: ({ expires_at }) => <Time at={expires_at} /> },
        ]}
        actions={({ id, email }) => (
          <Press
            action={path`/settings/invitations/${id}/revoke`}
            kind="danger"
            confirm={`Revoke the invitation of ${email}? Its link stops working.`}
          >
            Revoke
          </Press>
        )}
      />
    </Section>
  );
}

memberPages.page(["read"], "/settings/members", async (c) => {
  const { org, actor, role, scopes } = c.var;
  const [page, invitations] = await Promise.all([
    listMembers(org, queryOf(c, PageQuery)),
    scopes.includes("admin") ? listInvitations(org, ALL) : null,
  ]);
  const roles = Role.options.filter((each) => mayGrant(role, each));
  return settingsView(
    <>
      <Section title="Members">
        <Table
          label="Members"
          rows={page}
          columns={[
            {
              head: "Member",
              cell: ({ id, name, email }) => (
                <>
                  <strong>{name}</strong> {id === actor.id && <Badge>you</Badge>}
                  <small>{email}</small>
                </>
              ),
            },
            {
              head: "Role",
              cell: (member) =>
                roles.includes(member.role) ? <RoleForm member={member} roles={roles} /> : member.role,
            },
            { head: "Joined", cell: ({ joined_at }) => <Time at={joined_at} /> },
          ]}
          actions={({ id, email, role }) =>
            id !== actor.id &&
            roles.includes(role) && (
              <Press
                action={path`/settings/members/${id}/remove`}
                kind="danger"
                confirm={`Remove ${email}? Their keys are revoked.`}
              >
                Remove
              </Press>
            )
          }
        />
        <Fold title="What each role may do">
          <Facts of={ROLES} />
        </Fold>
      </Section>
      {invitations && <Invitations invitations={invitations.items} roles={roles} />}
    </>,
  );
});

memberPages.action(["admin"], "/settings/members/:id/role", "setRole", async (c, { values }) => {
  const member = await setRole(c.var, c.req.param("id"), parse(z.object({ role: Role }), values).role);
  return { notice: `${member.email} now has the role ${member.role}.`, details: detailsOf(member, ["email", "role"]) };
});

memberPages.action(["admin"], "/settings/members/:id/remove", "removeMember", async (c) => {
  const { email } = await removeMember(c.var, c.req.param("id"));
  return { notice: `Removed ${email}.`, details: { email } };
});

memberPages.action(["admin"], "/settings/invitations", "createInvitation", async (c, { values }) => {
  const { id, email, role, url } = await invite(c.var, publicOrigin(c.env, c.req.raw), parse(Invite, values));
  const advice = `Send this link to ${email}. It works once, and only for that address.`;
  return { view: secretView("Invitation", advice, url, "/settings/members"), target: id, details: { email, role } };
});

memberPages.action(["admin"], "/settings/invitations/:id/revoke", "revokeInvitation", async (c) => {
  const { email } = await revokeInvitation(c.var.org, c.req.param("id"));
  return { notice: `Revoked the invitation of ${email}.`, details: { email } };
});
