import type { ProjectDetails } from "../../../core/accounts/project.ts";
import { LIMITS } from "../../../core/limits.ts";
import { findProject, listProjects } from "../../features/projects/projects.ts";
import { useVisit } from "../kit/index.ts";
import type { PageContext } from "../page/pages.ts";

export const ALL = { limit: LIMITS.pageSize };

/** The project that `?project=` names, and a menu of the others if there are any. */
export async function chosenProject(c: PageContext) {
  const { org } = c.var;
  const [project, { items }] = await Promise.all([
    findProject(org, c.req.query("project") || undefined),
    listProjects(org, ALL),
  ]);
  const hasOthers = items.some(({ id }) => id !== project.id);
  return { project, picker: hasOthers && <Picker current={project} projects={items} /> };
}

function Picker({ current, projects }: { current: { id: string; name: string }; projects: ProjectDetails[] }) {
  const { url } = useVisit();
  const kind = url.searchParams.get("kind");
  // A suite belongs to one project. Left blank, it is the other's default.
  const kept = { ...(kind && { kind }), ...(url.searchParams.has("suite") && { suite: "" }) };
  const queryOf = (project: string) => new URLSearchParams({ project, ...kept }).toString();
  return (
    <details class="menu picker">
      <summary>
        <span>Project: {current.name}</span>
      </summary>
      <div>
        {projects.map(({ id, slug, name }) => (
          <a href={`${url.pathname}?${queryOf(slug)}`} aria-current={id === current.id ? "true" : undefined}>
            {name}
          </a>
        ))}
      </div>
    </details>
  );
}
