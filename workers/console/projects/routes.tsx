import { ArchiveQuery, CreateProject, UpdateProject } from "../../../core/accounts/project.ts";
import { clip } from "../../../core/encoding/text.ts";
import { DEFAULT_PROJECT } from "../../../core/evaluations/requests.ts";
import { PageQuery } from "../../../core/pages.ts";
import { createProject, findProject, listProjects, updateProject } from "../../features/projects/projects.ts";
import { detailsOf } from "../../platform/access/audit.ts";
import {
  Badge,
  Button,
  ButtonLink,
  Can,
  Empty,
  Facts,
  Field,
  Form,
  Link,
  Press,
  path,
  Section,
  Table,
  Tabs,
  TextArea,
  Time,
} from "../kit/index.ts";
import { parse, queryOf } from "../page/input.ts";
import { Pages } from "../page/pages.ts";

export const projectPages = new Pages();

projectPages.page(["read"], "/projects", async (c) => {
  const query = queryOf(c, PageQuery.extend(ArchiveQuery.shape));
  const archived = query.archived === "true";
  const page = await listProjects(c.var.org, query, archived);
  return {
    title: "Projects",
    lead: "A project holds tasks and suites. Two projects may each have a task of the same name.",
    body: (
      <>
        <Tabs
          label="Projects"
          tabs={[
            { label: "Open", to: "/projects", current: !archived },
            { label: "Archived", to: "/projects?archived=true", current: archived },
          ]}
        />
        <Table
          label="Projects"
          rows={page}
          empty={
            <Empty title="No archived projects">An archived project keeps its results, and can be restored.</Empty>
          }
          columns={[
            {
              head: "Project",
              cell: ({ slug, name }) => <Link to={path`/projects/${slug}`}>{name}</Link>,
              note: ({ slug, name }) => name !== slug && slug,
            },
            { head: "Description", cell: ({ description }) => <p class="brief">{clip(description, 200)}</p> },
            { head: "Created", cell: ({ created_at }) => <Time at={created_at} /> },
            {
              head: "Tasks",
              quiet: true,
              number: true,
              cell: ({ slug }) => <Link to={path`/tasks?project=${slug}`}>Tasks</Link>,
            },
          ]}
        />
        {!archived && (
          <Can scope="write">
            <Section title="New project">
              <Form action="/projects">
                <div class="pair">
                  <Field
                    name="slug"
                    label="Slug"
                    required
                    placeholder="payments"
                    hint="Names it in commands, and never changes."
                  />
                  <Field name="name" label="Name" maxlength={100} hint="By default, the slug." />
                </div>
                <TextArea name="description" label="Description" rows={2} maxlength={2000} />
                <Button>Create project</Button>
              </Form>
            </Section>
          </Can>
        )}
      </>
    ),
  };
});

projectPages.action(["write"], "/projects", "createProject", async (c, { values }) => {
  const { id, slug, name } = await createProject(c.var.org, parse(CreateProject, values));
  return { to: path`/tasks?project=${slug}`, notice: `Created the project ${name}.`, target: id };
});

projectPages.page(["read"], "/projects/:slug", async (c) => {
  const { slug, name, description, createdAt, archivedAt } = await findProject(c.var.org, c.req.param("slug"));
  const at = path`/projects/${slug}`;
  const isOpen = archivedAt === null;
  return {
    title: name,
    badge: !isOpen && <Badge>archived</Badge>,
    crumbs: [["Projects", "/projects"]],
    lead: description && <p class="prose">{description}</p>,
    actions: (
      <>
        <ButtonLink to={path`/tasks?project=${slug}`}>Tasks</ButtonLink>
        <ButtonLink to={path`/suites?project=${slug}`}>Suites</ButtonLink>
      </>
    ),
    body: (
      <>
        <Facts
          of={{
            Slug: <code>{slug}</code>,
            Created: <Time at={createdAt} />,
            Archived: isOpen ? null : <Time at={archivedAt} />,
          }}
        />
        <Can scope="write">
          <Section title="Edit">
            <Form action={at}>
              <Field name="name" label="Name" value={name} required maxlength={100} />
              <TextArea name="description" label="Description" value={description} rows={3} maxlength={2000} />
              <Button>Save</Button>
            </Form>
          </Section>
          {slug !== DEFAULT_PROJECT && (
            <Section
              title={isOpen ? "Archive" : "Restore"}
              hint="An archived project can be read, but takes no new tasks or runs."
            >
              <Press
                action={`${at}/archive`}
                kind={isOpen ? "danger" : "normal"}
                confirm={isOpen ? `Archive ${name}? It takes no new tasks or runs until it is restored.` : undefined}
                values={{ archived: String(isOpen) }}
              >
                {isOpen ? "Archive project" : "Restore project"}
              </Press>
            </Section>
          )}
        </Can>
      </>
    ),
  };
});

projectPages.action(["write"], "/projects/:slug", "updateProject", async (c, { values }) => {
  const changes = parse(UpdateProject, { name: values.name, description: values.description ?? "" });
  const { id } = await updateProject(c.var.org, c.req.param("slug"), changes);
  return { notice: "Saved.", target: id, details: detailsOf(changes, ["name"]) };
});

projectPages.action(["write"], "/projects/:slug/archive", "updateProject", async (c, { values }) => {
  const archived = values.archived !== "false";
  const { id, name } = await updateProject(c.var.org, c.req.param("slug"), { archived });
  return {
    notice: `${archived ? "Archived" : "Restored"} ${name}.`,
    target: id,
    details: { archived: String(archived) },
  };
});
