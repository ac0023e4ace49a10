import type { Child } from "hono/jsx";
import { ButtonLink, Command, Notice, Tabs, useVisit } from "../kit/index.ts";
import type { View } from "../page/layout.tsx";
import { SHOWN_FOR } from "../page/shown.ts";

const FOR_ALL = {
  "": "General",
  "/members": "Members",
  "/keys": "Keys",
  "/credentials": "Credentials",
  "/runners": "Runners",
};
const FOR_ADMINS = { "/webhooks": "Webhooks", "/billing": "Billing", "/audit": "Audit log" };

/** An action that answers with a page has a longer path, and stays on its tab. */
function SettingsTabs() {
  const { base, url, scopes } = useVisit();
  const [, section] = url.pathname.slice(`${base}/settings`.length).split("/");
  const at = section ? `/${section}` : "";
  const tabs = Object.entries({ ...FOR_ALL, ...(scopes.includes("admin") && FOR_ADMINS) });
  return (
    <Tabs label="Settings" tabs={tabs.map(([to, label]) => ({ label, to: `/settings${to}`, current: to === at }))} />
  );
}

export function settingsView(body: Child): View {
  return { title: "Settings", body: [<SettingsTabs />, body] };
}

/** For an action's `view`, so the secret is in no address, cookie or cache. */
export function secretView(title: string, advice: string, secret: string, back: string): View {
  return {
    title,
    crumbs: [["Settings", "/settings"]],
    body: (
      <>
        <Notice tone="good" title={`Copy it now. After ${SHOWN_FOR} it cannot be shown again.`}>
          <p>{advice}</p>
          <Command text={secret} />
        </Notice>
        <div class="row">
          <ButtonLink to={back} kind="primary">
            Done
          </ButtonLink>
        </div>
      </>
    ),
  };
}
