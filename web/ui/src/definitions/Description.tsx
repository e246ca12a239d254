import { count } from "../format";
import { Code, Table } from "../kit";
import type { Stream } from "./model";

/** A stream's declared columns beside those that it has had. */
export function Description({ stream }: { stream: Stream }) {
  const [declared, seen] = [stream.columns ?? [], stream.inferred ?? []];
  const names = [...new Set([...declared, ...seen].map((c) => c.name))];
  const settings = Object.entries(stream.settings ?? {});
  const cell = (text?: string) => <td class="wrap">{text ? <code>{text}</code> : <span class="muted">–</span>}</td>;
  return (
    <>
      <p class="muted">
        {declared.length ? "Only the declared columns are read. " : "No columns are declared, so every value is read. "}
        {stream.sampled ? `The seen types are those of the latest ${count(stream.sampled, "message")}.` : "Nothing has arrived yet."}
      </p>
      {names.length > 0 && (
        <Table label={`Columns of ${stream.name}`} headings={["Column", "Declared", "Default", "Seen"]}>
          {names.map((name) => {
            const column = declared.find((c) => c.name === name);
            return (
              <tr key={name}>
                <td class="wrap">{name}</td>
                {cell(column?.type)}
                {cell(column?.default)}
                {cell(seen.find((c) => c.name === name)?.type)}
              </tr>
            );
          })}
        </Table>
      )}
      {stream.statement && <Code label={`Statement of ${stream.name}`}>{stream.statement}</Code>}
      {settings.length > 0 && <p class="note">Connection: {settings.map(([key, value]) => `${key} ${value}`).join(", ")}</p>}
    </>
  );
}
