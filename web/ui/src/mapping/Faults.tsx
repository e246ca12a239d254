import { count } from "../format";
import { useLoad } from "../hooks";
import { Badge, Button, Card, Empty, Loaded, Table } from "../kit";

/** A way in which a tag's sample fails the site's shapes. */
export interface Fault {
  tag: string;
  line?: number;
  message: string;
  warning?: boolean;
  others?: number;
}

export const sentenceOf = ({ message }: Fault) => message.charAt(0).toUpperCase() + message.slice(1);

/** How the samples of all the table's tags fare. */
export function Faults({ onTag }: { onTag(tag: string): void }) {
  const load = useLoad<{ tags: number; faults?: Fault[] }>("/faults");
  return (
    <Card flush title="Check of all tags" lead="A sample of each tag in the table, held against the shapes that say what good data looks like.">
      <Loaded load={load}>
        {({ tags, faults }) =>
          !faults ? (
            <Empty icon={tags ? "check" : "info"} title={tags ? `No fault in ${count(tags, "tag")}` : "The table has no tags yet"} />
          ) : (
            <Table tall label="Faults" headings={["Tag", "Line", "Level", "What is wrong", ""]}>
              {faults.map((fault, i) => (
                <tr key={i}>
                  <td class="wrap">
                    {fault.tag}
                    {fault.others && <div class="note">and {count(fault.others, "more tag")}</div>}
                  </td>
                  <td class="figure">{fault.line}</td>
                  <td>
                    <Badge tone={fault.warning ? "warn" : "bad"}>{fault.warning ? "Warning" : "Error"}</Badge>
                  </td>
                  <td class="wrap">{sentenceOf(fault)}</td>
                  <td class="actions">
                    <Button small label={`Preview ${fault.tag}`} onClick={() => onTag(fault.tag)}>
                      Preview
                    </Button>
                  </td>
                </tr>
              ))}
            </Table>
          )
        }
      </Loaded>
    </Card>
  );
}
