import type { Trial } from "../../../core/evaluations/evaluation.ts";
import { formatBytes } from "../../../core/limits.ts";
import { formatNetwork } from "../../../core/reports/isolation.ts";
import { pathOfLine } from "../evidence/artifacts.ts";
import { Hosts } from "../kit/hosts.tsx";
import { Empty, Link, Section, Table } from "../kit/index.ts";

export function Network({ trial: { id, isolation, artifacts } }: { trial: Trial }) {
  if (!isolation?.network) return <Empty title="No record of the network" hint="No sandbox reported its hosts." />;
  const { hosts, unlisted_hosts, from_cache, unlisted_from_cache } = isolation.network;
  // After a regrade, this record is of its grader alone.
  const log = artifacts.some(({ name }) => name === "grader.hosts.log") ? "grader.hosts.log" : "hosts.log";
  const more = (count = 0) =>
    count > 0 && (
      <>
        {count} more are in <Link to={pathOfLine(id, log, 1)}>{log}</Link>.
      </>
    );
  return (
    <>
      <Section
        title="Hosts"
        hint={
          <>
            Network: {formatNetwork(isolation)}. {more(unlisted_hosts)}
          </>
        }
      >
        <Hosts label="Hosts" hosts={hosts} />
      </Section>
      {from_cache && (
        <Section title="From the cache of downloads" hint={more(unlisted_from_cache)}>
          <Table
            label="From the cache of downloads"
            rows={from_cache}
            columns={[
              { head: "File", cell: ({ url }) => <code>{url}</code> },
              { head: "Size", cell: ({ bytes }) => formatBytes(bytes), number: true },
              { head: "Digest", cell: ({ digest }) => <code>{digest.slice(0, 19)}</code> },
            ]}
            empty={<p>Nothing came from the cache.</p>}
          />
        </Section>
      )}
    </>
  );
}
