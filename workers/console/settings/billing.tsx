import { PageQuery } from "../../../core/pages.ts";
import { formatAmount } from "../../../core/reports/numbers.ts";
import { ENDED_STATUSES, obstacleIn } from "../../features/billing/schemas.ts";
import { currentSubscription, openPortal, startCheckout } from "../../features/billing/subscriptions.ts";
import { listUsage, usageThisMonth } from "../../features/billing/usage.ts";
import { publicOrigin } from "../../platform/access/origin.ts";
import { Empty, Facts, Link, Notice, Press, path, Section, Stats, Status, Table, Time } from "../kit/index.ts";
import { queryOf } from "../page/input.ts";
import { Pages } from "../page/pages.ts";
import { settingsView } from "./frame.tsx";
import { figure } from "./general.tsx";

export const billingPages = new Pages();

billingPages.page(["admin"], "/settings/billing", async (c) => {
  const [{ org }, obstacle] = [c.var, obstacleIn(c.env)];
  const [subscription, month, page] = await Promise.all([
    currentSubscription(org),
    usageThisMonth(org, new Date()),
    listUsage(org, queryOf(c, PageQuery)),
  ]);
  const isSubscribed = subscription !== null && !ENDED_STATUSES.includes(subscription.status);
  const buttons = (
    <>
      {subscription && <Press action="/settings/billing/portal">Manage at Stripe</Press>}
      {!isSubscribed && (
        <Press action="/settings/billing/checkout" kind="primary">
          Subscribe
        </Press>
      )}
    </>
  );
  return settingsView(
    <>
      <Section
        title="Subscription"
        hint={obstacle === null && "Stripe is in test mode: no card is charged."}
        actions={obstacle === null && buttons}
      >
        {obstacle !== null && <Notice>{obstacle}</Notice>}
        {subscription && (
          <Facts
            of={{
              Status: <Status of={subscription.status} />,
              Price: subscription.price && <code>{subscription.price}</code>,
              [isSubscribed && !subscription.cancel_at_period_end ? "Renews" : "Period ends"]:
                subscription.current_period_end && <Time at={subscription.current_period_end} />,
              Ends: isSubscribed && subscription.cancel_at ? <Time at={subscription.cancel_at} /> : null,
            }}
          />
        )}
        {obstacle === null && !subscription && <p>This org has no subscription.</p>}
      </Section>
      <Section title="This month" hint={`Since ${month.since.slice(0, 10)}, in UTC.`}>
        <Stats
          of={[
            { label: "Scored trials", value: figure(month.scored_trials), note: "metered" },
            { label: "No verdict", value: figure(month.no_verdict_trials), note: "never metered" },
            { label: "Evaluations", value: figure(month.evaluations) },
            { label: "Time in trials", value: formatAmount("duration_ms", month.duration_ms) },
          ]}
        />
      </Section>
      <Section title="Usage">
        <Table
          label="Usage"
          rows={page}
          empty={<Empty title="No usage yet">Each evaluation is listed once it has ended.</Empty>}
          columns={[
            {
              head: "Evaluation",
              cell: ({ evaluation_id }) => (
                <Link to={path`/evaluations/${evaluation_id}`}>
                  <code>{evaluation_id}</code>
                </Link>
              ),
            },
            { head: "Finished", cell: ({ finished_at }) => <Time at={finished_at} /> },
            { head: "Scored", number: true, cell: ({ scored_trials }) => figure(scored_trials) },
            { head: "No verdict", number: true, cell: ({ no_verdict_trials }) => figure(no_verdict_trials) },
            { head: "Time", number: true, cell: ({ duration_ms }) => formatAmount("duration_ms", duration_ms) },
            { head: "Billing", cell: ({ report }) => <Status of={report === "none" ? "not billed" : report} /> },
          ]}
        />
      </Section>
    </>,
  );
});

for (const [name, audit, open] of [
  ["checkout", "startCheckout", startCheckout],
  ["portal", "openBillingPortal", openPortal],
] as const) {
  // A link, since the policy lets no form lead to another site, and Stripe's page may be on the operator's own domain.
  billingPages.action(["admin"], `/settings/billing/${name}`, audit, async (c) => {
    const url = await open(c.var.org, `${publicOrigin(c.env, c.req.raw)}${c.var.base}/settings/billing`);
    const body = (
      <Empty title="Your page at Stripe is ready">
        <p>Stripe sends you back here when you are done.</p>
        <div class="row">
          <a class="button primary" href={url} rel="noreferrer">
            Continue to Stripe
          </a>
        </div>
      </Empty>
    );
    return { view: settingsView(body) };
  });
}
