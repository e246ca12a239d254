import { count } from "../format";
import { Badge, Card, Checkbox, Notice, Table, type Tone } from "../kit";
import type { Difference, Ordering } from "./model";

const kinds: Record<string, [Tone, string]> = { added: ["good", "new"], changed: ["info", "differs"], removed: ["warn", "not in the file"] };

/** How a file differs from the tags that its source has already. */
export function Differences({ difference, order, change }: Ordering & { difference: Difference }) {
  const { changes, columns, missing } = difference;
  if (!changes) return <Notice tone="good">The source has all of these tags already, just as the file has them.</Notice>;
  const take = (column: string, taken: boolean) => change({ keep: taken ? order.keep.filter((c) => c !== column) : [...order.keep, column] });
  return (
    <Card title="Compared with the tags that are there" lead="What you filled in yourself stays, where the file says nothing. Up to 100 of each kind are listed.">
      {Object.entries(columns).map(([column, n]) => (
        <Checkbox
          key={column}
          label={`Take the file's ${column.replaceAll("_", " ")} for ${count(n, "tag")}${column === "name" ? ". A new name makes it a new tag for those who get the data" : ""}`}
          checked={!order.keep.includes(column)}
          onChange={(taken) => take(column, taken)}
        />
      ))}
      {missing > 0 && <Checkbox label={`Delete the ${count(missing, "tag")} that the file does not have`} checked={order.remove} onChange={(remove) => change({ remove })} />}
      <Table tall label="Differences" headings={["Tag", "Address", "Change", "Column", "Now", "In the file"]}>
        {changes.map((c, i) => (
          <tr key={i}>
            <td class="wrap">{c.name}</td>
            <td class="wrap mono">{c.address}</td>
            <td>
              <Badge tone={kinds[c.kind]?.[0]}>{kinds[c.kind]?.[1]}</Badge>
            </td>
            <td>{c.column}</td>
            <td class="muted">{c.old}</td>
            <td>{c.new}</td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
