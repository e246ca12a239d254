import { useState } from "preact/hooks";
import { count } from "../format";
import { Button, Card, SelectField, Table } from "../kit";
import { answer, type Column, type Ordering, type Preview } from "./model";
import { Typed } from "./Questions";

const words = (role: string) => role.replaceAll("_", " ");

/** What each column of the file is read as. */
export function Columns({ preview, needed, ...ordering }: Ordering & { preview: Preview; needed: boolean }) {
  const [shown, setShown] = useState(needed);
  const columns = preview.columns?.filter((c) => c.heading || c.samples.length > 0) ?? [];
  if (columns.length === 0) return null;
  const titleOf = (c: Column) => c.heading || `Column ${c.number}`;
  const assign = (column: Column, role: string) =>
    answer(ordering, { ...(column.role && { [`column.${column.role}`]: "none" }), ...(role && { [`column.${role}`]: String(column.number) }) });
  const unread = columns.filter((c) => !c.role);
  const lead = needed ? "No heading was recognised. Say at least which column has the address or the name." : unread.length ? `Not read: ${unread.slice(0, 6).map(titleOf).join(", ")}${unread.length > 6 ? ", …" : "."}` : undefined;
  const toggle = <Button onClick={() => setShown(!shown)}>{shown ? "Hide the columns" : "Change the columns"}</Button>;
  return (
    <Card flush title={`${columns.length - unread.length} of ${count(columns.length, "column")} read`} lead={lead} actions={toggle}>
      {shown && (
        <Table label="Columns" headings={["Column", "Has", "Read as"]}>
          {columns.map((c) => (
            <tr key={c.number}>
              <td class="wrap">{titleOf(c)}</td>
              <td class="wrap muted">{c.samples.join(" · ")}</td>
              <td class="import-role">
                {c.role.startsWith("x_") ? (
                  "Your own column"
                ) : (
                  <SelectField
                    label={`Read ${titleOf(c)} as`}
                    hideLabel
                    value={c.role}
                    choices={[["", "Not read"], ...preview.roles.map((role) => [role, words(role)] as const)]}
                    onChange={(role) => assign(c, role)}
                  />
                )}
              </td>
            </tr>
          ))}
        </Table>
      )}
    </Card>
  );
}

/** Lets the user say what the file's unknown units are. */
export function Units({ units, ...ordering }: Ordering & { units: string[] }) {
  const [shown, setShown] = useState(units.length <= 3);
  if (units.length === 0) return null;
  const toggle = <Button onClick={() => setShown(!shown)}>{shown ? "Hide the units" : "Say what they are"}</Button>;
  return (
    <Card flush title={`${count(units.length, "unit")} not known`} lead="Their tags are imported without a unit, unless you give one." actions={toggle}>
      {shown && (
        <Table label="Unknown units" headings={["In the file", "Means"]}>
          {units.map((text) => (
            <tr key={text}>
              <td class="wrap">{text}</td>
              <td>
                <Typed label={`The unit ${text}`} value={ordering.order.answers[`unit.${text}`] ?? ""} onGiven={(unit) => answer(ordering, { [`unit.${text}`]: unit })} />
              </td>
            </tr>
          ))}
        </Table>
      )}
    </Card>
  );
}
