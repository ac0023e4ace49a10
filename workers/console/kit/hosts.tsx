import { formatHost } from "../../../core/reports/isolation.ts";
import type { HostReached } from "../../../core/trials/hosts.ts";
import { Badge } from "./blocks.tsx";
import { Table } from "./table.tsx";

/** Those that were refused come first. */
export function Hosts({ label, hosts }: { label: string; hosts: HostReached[] }) {
  return (
    <Table
      label={label}
      rows={hosts.toSorted((a, b) => b.outcome.localeCompare(a.outcome))}
      columns={[
        { head: "Host", cell: (each) => <code>{formatHost(each)}</code> },
        { head: "Phase", cell: ({ phase }) => phase },
        {
          head: "Outcome",
          cell: ({ outcome }) => <Badge tone={outcome === "allowed" ? "good" : "bad"}>{outcome}</Badge>,
          note: (each) => each.outcome === "refused" && each.reason,
        },
        { head: "Count", cell: ({ count }) => count, number: true },
      ]}
      empty={<p>No host was asked for.</p>}
    />
  );
}
