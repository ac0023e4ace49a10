import { z } from "zod";
import { CredentialKind, CredentialName, PutCredential } from "../../../core/credentials/credential.ts";
import { Problem } from "../../../core/problems.ts";
import { listCredentials, putCredential, removeCredential } from "../../features/credentials/store.ts";
import { Button, Can, Choices, Empty, Field, Form, Press, path, Section, Select, Table, Time } from "../kit/index.ts";
import { parse } from "../page/input.ts";
import { Pages } from "../page/pages.ts";
import { ALL } from "../projects/choice.tsx";
import { settingsView } from "./frame.tsx";

export const credentialPages = new Pages();

credentialPages.page(["read"], "/settings/credentials", async (c) => {
  const { items } = await listCredentials(c.var.org, ALL);
  return settingsView(
    <>
      <Section
        title="Credentials"
        hint="Model keys and git tokens. They are encrypted, cannot be read back, and never enter a sandbox."
      >
        <Table
          label="Credentials"
          rows={items}
          empty={
            <Empty title="No credentials yet">
              Until there is one, an agent's model uses the key in its runner's environment.
            </Empty>
          }
          columns={[
            { head: "Name", cell: ({ name }) => <strong>{name}</strong> },
            { head: "Kind", cell: ({ kind }) => kind },
            {
              head: "Sent only to",
              cell: ({ url, username, workspace }) => (
                <>
                  {url ? <code>{url}</code> : "The maker's API"}
                  {username && <small>as {username}</small>}
                  {workspace && <small>in {workspace}</small>}
                </>
              ),
            },
            { head: "Updated", cell: ({ updated_at }) => <Time at={updated_at} /> },
          ]}
          actions={({ name }) => (
            <Can scope="admin">
              <Press
                action={path`/settings/credentials/${name}/remove`}
                kind="danger"
                confirm={`Remove ${name}? Its key cannot be brought back, and runs that use it get none.`}
              >
                Remove
              </Press>
            </Can>
          )}
        />
      </Section>
      <Can scope="admin">
        <Section title="Add or replace one">
          <Form action="/settings/credentials">
            <div class="pair">
              <Select name="kind" label="Kind" options={CredentialKind.options} hint="The protocol that it is for." />
              <Field name="name" label="Name" hint="By default the kind, which evaluations use." />
            </div>
            <Field name="value" label="Key or token" type="password" required autocomplete="off" />
            <div class="pair">
              <Field name="url" label="URL" type="url" hint="A model's base URL, or the start of git URLs." />
              <Field name="username" label="User name" hint="For git." />
            </div>
            <Field name="workspace" label="Workspace" hint="For an Anthropic key that spans workspaces." />
            {items.length > 0 && (
              <Choices
                name="replace"
                label="If the name is taken"
                many
                options={[{ value: "true", label: "Replace that credential. Its key is lost." }]}
              />
            )}
            <Button>Store credential</Button>
          </Form>
        </Section>
      </Can>
    </>,
  );
});

credentialPages.action(["admin"], "/settings/credentials", "putCredential", async (c, { values }) => {
  const { name: given, replace, ...rest } = values;
  const credential = parse(PutCredential, rest);
  const { name } = parse(z.object({ name: CredentialName }), { name: given ?? credential.kind });
  const { items } = await listCredentials(c.var.org, ALL);
  if (!replace && items.some((each) => each.name === name))
    throw new Problem(
      "conflict",
      `There is a credential ${name} already. Tick this to replace it, or give another name.`,
      ["replace"],
    );
  await putCredential(c.var.org, name, credential);
  return { notice: `Stored ${name}.`, target: name, details: { name } };
});

credentialPages.action(["admin"], "/settings/credentials/:name/remove", "removeCredential", async (c) => ({
  notice: `Removed ${(await removeCredential(c.var.org, c.req.param("name"))).name}.`,
}));
