import { useState } from "preact/hooks";
import { apiUrl, withQuery } from "../api";
import { dateTime } from "../format";
import { useLoad, useSettled } from "../hooks";
import { Badge, Button, Card, Empty, Loaded, Segments, Table, TextField } from "../kit";

interface Entry {
  time: string;
  user?: string;
  address?: string;
  action: string;
  request: string;
  detail?: string;
  status: number;
  refused?: boolean;
}

const limit = 200;
const kinds = [
  ["all", "Everything"],
  ["refused", "Refused"],
] as const;

export function AuditLog() {
  const [text, setText] = useState("");
  const [kind, setKind] = useState("all");
  const query = { q: useSettled(text), refused: kind === "refused" };
  const entries = useLoad<Entry[]>(withQuery("/audit", { ...query, limit }), 5000);
  const actions = (
    <>
      <TextField label="Search the audit log" hideLabel type="search" placeholder="Search" value={text} onInput={setText} />
      <Segments label="Show" choices={kinds} value={kind} onChange={setKind} />
      <Button icon="download" label="Download as JSON" download href={apiUrl(withQuery("/audit", { ...query, limit: 10_000 }))} />
    </>
  );
  return (
    <Card title="Audit log" lead="Logins and changes, newest first." actions={actions} flush>
      <Loaded load={entries}>
        {(list) =>
          list.length ? (
            <>
              <Table label="Audit log" headings={["Time", "Who", "What", "Outcome"]}>
                {list.map((entry, i) => (
                  <Row key={i} entry={entry} />
                ))}
              </Table>
              {list.length === limit && <p class="note access-more">These are the latest {limit}. Search or download to see older ones.</p>}
            </>
          ) : (
            <Empty icon="search" title={query.q ? "Nothing matches" : query.refused ? "Nothing was refused" : "Nothing has been recorded yet"} />
          )
        }
      </Loaded>
    </Card>
  );
}

function Row({ entry }: { entry: Entry }) {
  const [tone, outcome] = entry.refused ? (["bad", "Refused"] as const) : entry.status >= 400 ? (["warn", "Failed"] as const) : (["good", "Done"] as const);
  return (
    <tr>
      <td class="figure">{dateTime(entry.time)}</td>
      <td class="wrap">
        {entry.user ?? <span class="muted">{entry.address ? "Unknown" : "Command line"}</span>}
        <div class="note">{entry.address}</div>
      </td>
      <td class="wrap">
        {entry.action}
        <div class="note">{entry.detail ?? entry.request}</div>
      </td>
      <td>
        <Badge tone={tone}>{outcome}</Badge>
      </td>
    </tr>
  );
}
