import { clip, plural } from "../../../core/encoding/text.ts";
import type { Page } from "../../../core/pages.ts";
import { formatAmount } from "../../../core/reports/numbers.ts";
import { hasFailed, type Turn } from "../../../core/sessions/session.ts";
import { Empty, Link, path, Status, Table } from "../kit/index.ts";
import { costOf } from "./list.tsx";
import { CheckBadge } from "./verdict.tsx";

export function Turns({ page }: { page: Page<Turn> }) {
  return (
    <Table
      label="Turns"
      rows={page}
      empty={<Empty title="No prompt has been sent" />}
      columns={[
        {
          head: "Turn",
          cell: ({ session_id, number, title }) => (
            <Link to={path`/sessions/${session_id}/commands?turn=${number}`}>
              {number}: {clip(title, 60)}
            </Link>
          ),
          brief: ({ failure }) => failure && clip(failure.cause, 200),
        },
        { head: "Status", cell: ({ status }) => <Status of={status} /> },
        {
          head: "Contract",
          cell: (turn) => <CheckBadge verdict={turn.verdict} isUnfinished={hasFailed({ last_turn: turn })} />,
        },
        {
          head: "Changed",
          number: true,
          cell: ({ session_id, number, changed_files: files }) =>
            files ? <Link to={path`/sessions/${session_id}/diff?turn=${number}`}>{plural(files, "file")}</Link> : "-",
        },
        {
          head: "Time",
          number: true,
          cell: ({ duration_ms }) => (duration_ms === null ? "-" : formatAmount("duration_ms", duration_ms)),
        },
        { head: "Cost", number: true, cell: ({ usage }) => (usage.model_calls === 0 ? "-" : costOf(usage)) },
      ]}
    />
  );
}
