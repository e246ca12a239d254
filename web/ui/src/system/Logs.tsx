import { useState } from "preact/hooks";
import { dateTime } from "../format";
import { useLoad } from "../hooks";
import { Badge, Card, Empty, Loaded, Segments, Table, TextField, type Tone } from "../kit";

interface Line {
  time: string;
  level: string;
  message: string;
  fields?: string;
}

const maxShown = 300;
const tones: Record<string, Tone> = { warn: "warn", error: "bad" };
const levels = [["info warn error", "All"], ["warn error", "Warnings and errors"], ["error", "Errors"]] as const;

export function Logs() {
  const log = useLoad<Line[]>("/logs", 3000);
  const [wanted, setWanted] = useState<string>(levels[0][0]);
  const [search, setSearch] = useState("");
  const matches = (line: Line) => wanted.includes(line.level) && `${line.message} ${line.fields}`.toLowerCase().includes(search.toLowerCase());
  return (
    <>
      <div class="row">
        <TextField label="Search the log" hideLabel type="search" placeholder="Search the log" value={search} onInput={setSearch} />
        <Segments label="Level" value={wanted} choices={levels} onChange={setWanted} />
      </div>
      <Loaded load={log}>
        {(all) => {
          const lines = all.filter(matches).reverse().slice(0, maxShown);
          return (
            <Card flush>
              {lines.length === 0 ? (
                <Empty icon="search" title="No line matches" />
              ) : (
                <Table label="Log" headings={["Time", "Level", "Message"]}>
                  {lines.map((line) => (
                    <tr key={line.time + line.message}>
                      <td class="figure">{dateTime(line.time)}</td>
                      <td>
                        <Badge tone={tones[line.level]}>{line.level}</Badge>
                      </td>
                      <td class="wrap">
                        {line.message} <span class="mono muted">{line.fields}</span>
                      </td>
                    </tr>
                  ))}
                </Table>
              )}
            </Card>
          );
        }}
      </Loaded>
      <p class="note">The newest {maxShown} lines that match, of the last 2,000 since the gateway started. Under systemd, the journal has the rest.</p>
    </>
  );
}
