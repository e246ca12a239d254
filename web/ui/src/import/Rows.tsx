import { number } from "../format";
import { Badge, Card, Empty, Pager, Segments, Table, type Tone } from "../kit";
import type { Preview, Row } from "./model";

export interface Page {
  show: string;
  offset: number;
}

const kinds = [["all", "All"], ["taken", "Taken"], ["noted", "To check"], ["duplicate", "Duplicate"], ["unmatched", "Unmatched"], ["skipped", "Skipped"]] as const;
const tones: Record<Row["status"], Tone> = { taken: "good", duplicate: "plain", unmatched: "warn", skipped: "plain" };

function readAs({ datatype, byte_order: order, scale, offset, unit }: Record<string, string> = {}): string {
  return [datatype, order, scale && `× ${scale}`, offset && `+ ${offset}`, unit?.endsWith("?") ? `${unit.slice(0, -1)} (suggested)` : unit].filter(Boolean).join(" ");
}

/** Accounts for every row of the file. */
export function Rows({ preview, page, onPage }: { preview: Preview; page: Page; onPage(page: Page): void }) {
  const { counts, rows = [] } = preview;
  const choices = kinds
    .filter(([kind]) => kind !== "noted" || counts.noted)
    .map(([kind, text]) => [kind === "all" ? "" : kind, `${text} ${number(counts[kind] ?? 0)}`] as const);
  return (
    <Card flush title="Rows" actions={<Segments label="Show" value={page.show} choices={choices} onChange={(show) => onPage({ show, offset: 0 })} />}>
      {rows.length === 0 ? (
        <Empty title="There is no such row" />
      ) : (
        <Table tall label="Rows of the file" headings={["Line", "Result", "Name", "Address", "Read as"]}>
          {rows.map((row, i) => (
            <tr key={i}>
              <td class="figure muted">{row.line}</td>
              <td>
                <Badge tone={tones[row.status]}>{row.status}</Badge>
              </td>
              <td class="wrap">
                {row.name}
                <div class="note">{row.reasons?.join("; ")}</div>
              </td>
              <td class="wrap mono">{row.address}</td>
              <td class="wrap muted">{readAs(row.cells)}</td>
            </tr>
          ))}
        </Table>
      )}
      <Pager offset={page.offset} size={100} total={counts[page.show || "all"] ?? 0} onChange={(offset) => onPage({ ...page, offset })} />
    </Card>
  );
}
