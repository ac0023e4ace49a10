import { UpdateOrg } from "../../../core/accounts/org.ts";
import { getOrg, updateOrg } from "../../features/orgs/details.ts";
import { leaveOrg } from "../../features/orgs/members.ts";
import { detailsOf } from "../../platform/access/audit.ts";
import { Button, Facts, Field, Form, Press, Section, Stats } from "../kit/index.ts";
import { parse } from "../page/input.ts";
import { Pages } from "../page/pages.ts";
import { settingsView } from "./frame.tsx";

export const generalPages = new Pages();

export const figure = (count: number) => count.toLocaleString("en-US");

generalPages.page(["read"], "/settings", async (c) => {
  const { id, slug, name, retention_days, quotas, usage } = await getOrg(c.var.org);
  const isAdmin = c.var.scopes.includes("admin");
  const outOf = (most: number | undefined) => (most === undefined ? "no limit" : `of ${figure(most)}`);
  return settingsView(
    <>
      <Section title="Org">
        <Facts
          of={{
            Name: isAdmin ? null : name,
            Slug: <code>{slug}</code>,
            Id: <code>{id}</code>,
            "Your role": c.var.role,
            "Artifacts are kept": isAdmin ? null : retention_days === null ? "for good" : `${retention_days} days`,
          }}
        />
        {isAdmin && (
          <Form action="/settings">
            <div class="pair">
              <Field name="name" label="Name" value={name} required maxlength={100} hint="Shown to members." />
              <Field
                name="retention_days"
                label="Days to keep artifacts"
                type="number"
                min={1}
                max={3650}
                value={String(retention_days ?? "")}
                data-confirm="Delete every artifact that is older than this, from now on? Logs, trajectories and files cannot be brought back. Scores stay."
                data-unless={String(retention_days)}
                hint="Older ones are deleted; scores stay. Blank keeps them."
              />
            </div>
            <Button>Save</Button>
          </Form>
        )}
      </Section>
      <Section title="Quotas" hint={quotas ? "The server's operator sets these." : "A local server has none."}>
        <Stats
          of={[
            {
              label: "Evaluations under way",
              value: figure(usage.active_evaluations),
              note: outOf(quotas?.active_evaluations),
            },
            { label: "Trials today (UTC)", value: figure(usage.trials_today), note: outOf(quotas?.trials_per_day) },
            { label: "Active sessions", value: figure(usage.active_sessions), note: outOf(quotas?.active_sessions) },
            { label: "Running loops", value: figure(usage.active_loops), note: outOf(quotas?.active_loops) },
            {
              label: "Live environments",
              value: figure(usage.active_environments),
              note: outOf(quotas?.active_environments),
            },
            ...(quotas
              ? [
                  { label: "Requests", value: figure(quotas.requests_per_minute), note: "allowed each minute" },
                  { label: "Uploads", value: `${figure(quotas.upload_mib_per_day)} MiB`, note: "allowed each day" },
                  {
                    label: "Runners' uploads",
                    value: `${figure(quotas.runner_upload_mib_per_day)} MiB`,
                    note: "allowed each day",
                  },
                ]
              : []),
          ]}
        />
      </Section>
      <Section title="Leave" hint="Your keys in this org stop at once. Its last owner cannot leave.">
        <Press
          action="/settings/leave"
          kind="danger"
          confirm={`Leave ${name}? Your keys in it stop at once, and only a new invitation lets you back in.`}
        >
          Leave this org
        </Press>
      </Section>
    </>,
  );
});

generalPages.action(["admin"], "/settings", "updateOrg", async (c, input) => {
  const changes = parse(UpdateOrg, { name: input.values.name, retention_days: input.number("retention_days") ?? null });
  const done = await updateOrg(c.var.org, changes);
  return { notice: "Saved.", target: done.id, details: detailsOf(done, ["name", "retention_days"]) };
});

generalPages.action(["write", "review"], "/settings/leave", "leaveOrg", async (c) => {
  const { id, email } = await leaveOrg(c.var);
  c.set("base", "");
  return { to: "/account", notice: "You have left the org.", target: id, details: { email } };
});
