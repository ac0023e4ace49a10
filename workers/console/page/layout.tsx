import type { Child, PropsWithChildren } from "hono/jsx";
import type { Membership } from "../../../core/accounts/account.ts";
import { ASSETS } from "../assets/assets.ts";
import { DraftNotices, Link, Notice, useVisit } from "../kit/index.ts";

/** What a page's function returns. */
export interface View {
  title: string;
  body: Child;
  /** Beside the title. */
  badge?: Child;
  /** Under the title. */
  lead?: Child;
  /** The pages above this one, as labels and paths within the org. */
  crumbs?: [label: string, to: string][];
  actions?: Child;
  /** Something on it is under way. The browser refreshes every page of an org, and this one often. */
  live?: boolean;
  /** It is never refreshed: it shows something once, or is costly to draw and cannot change. */
  fixed?: boolean;
}

export interface Member {
  id: string;
  name: string;
  orgs: Membership[];
  /** A local server stops when nobody is looking. */
  isLocal: boolean;
}

/** Each entry is a label, a path, and other paths that belong to it. */
const SECTIONS: Record<string, [string, string, ...string[]][]> = {
  Results: [
    ["Evaluations", "/evaluations", "/trials"],
    ["Experiments", "/experiments"],
    ["Compare", "/compare"],
    ["Protocol board", "/results/protocol"],
    ["Reviews", "/reviews"],
  ],
  Run: [
    ["Lab", "/lab", "/environments"],
    ["Benchmarks", "/benchmarks"],
    ["Suites", "/suites"],
    ["Rollouts", "/rollouts"],
    ["Sweeps", "/sweeps"],
  ],
  Library: [
    ["Projects", "/projects"],
    ["Tasks", "/tasks"],
  ],
  Agents: [
    ["Sessions", "/sessions"],
    ["Loops", "/loops"],
  ],
  "": [
    ["Get started", "/start"],
    ["Settings", "/settings"],
  ],
};

function Brand() {
  return (
    <a class="brand" href={useVisit().base || "/"}>
      <img src={ASSETS.icon.path} alt="" width={22} height={22} />
      Assay
    </a>
  );
}

function Side({ name, orgs }: Member) {
  const { base, url } = useVisit();
  const current = orgs.find(({ slug }) => base === `/app/${slug}`);
  const isAt = (to: string) => `${url.pathname}/`.startsWith(`${base}${to}/`);
  return (
    <header class="side">
      <Brand />
      <details class="menu">
        <summary>
          <span>{current?.name}</span>
        </summary>
        <div>
          <p>
            {name} · {current?.role}
          </p>
          {orgs.map((org) => (
            <a href={`/app/${org.slug}`} aria-current={org === current ? "true" : undefined}>
              {org.name}
            </a>
          ))}
          <hr />
          <a href="/account">Account and orgs</a>
          <a href="/api/v1/docs">API reference</a>
          <form method="post" action="/sign-out">
            <button type="submit">Sign out</button>
          </form>
        </div>
      </details>
      <nav class="sections" aria-label="Sections">
        {Object.entries(SECTIONS).map(([group, entries]) => (
          <div>
            {group && <p>{group}</p>}
            {entries.map(([label, ...paths]) => (
              <a href={base + paths[0]} aria-current={paths.some(isAt) ? "page" : undefined}>
                {label}
              </a>
            ))}
          </div>
        ))}
      </nav>
    </header>
  );
}

export function Heading({ title, badge, lead, crumbs, actions }: View) {
  return (
    <div class="heading" id="heading">
      <div>
        {crumbs && (
          <nav class="crumbs" aria-label="Breadcrumbs">
            {crumbs.map(([label, to]) => (
              <Link to={to}>{label}</Link>
            ))}
          </nav>
        )}
        <div class="row">
          <h1>{title}</h1>
          {badge}
        </div>
        {lead && <div class="muted">{lead}</div>}
      </div>
      {actions && <div class="row">{actions}</div>}
    </div>
  );
}

/** With no member, it is one card in the middle of the window. */
export function Layout({ view, member, children }: PropsWithChildren<{ view: View; member: Member | undefined }>) {
  const { base, url, refusal } = useVisit();
  const isRefreshed = member !== undefined && !view.fixed;
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${view.title} · Assay`}</title>
        <link rel="icon" href={ASSETS.icon.path} />
        <link rel="stylesheet" href={ASSETS.style.path} />
        <script type="module" src={ASSETS.script.path} />
        {isRefreshed && <script type="module" src={ASSETS.live.path} />}
      </head>
      <body
        class={member ? "frame" : "door"}
        data-viewing={member?.isLocal ? `${base}/viewing` : undefined}
        data-viewer={member?.id}
        data-page={url.pathname + url.search}
        data-refused={refusal?.action}
      >
        {member && (
          <a class="skip" href="#main">
            Skip to the content
          </a>
        )}
        {member ? (
          <Side {...member} />
        ) : (
          <header>
            <Brand />
          </header>
        )}
        <main
          id="main"
          tabindex={-1}
          data-live={isRefreshed ? url.pathname + url.search : undefined}
          data-pace={view.live ? "busy" : "quiet"}
        >
          {children}
        </main>
        <div id="offline" class="trouble" hidden>
          <Notice tone="warn">This page cannot be refreshed. Trying again.</Notice>
        </div>
        <div id="outdated" class="trouble" hidden>
          <Notice tone="warn">
            This page has changed, and has no place now for what you typed. Copy it before you reload.
          </Notice>
        </div>
        {member && <DraftNotices />}
      </body>
    </html>
  );
}
