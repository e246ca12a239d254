import { useRef, useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { send } from "../api";
import { count } from "../format";
import { useLoad } from "../hooks";
import { Badge, Button, Card, Confirm, Dialog, Empty, Loaded, Table } from "../kit";
import { Description } from "./Description";
import { quoteName, sample, type Stream } from "./model";
import { Schemas } from "./Schemas";
import { Statements } from "./Statements";

export function DefinitionsTab() {
  const admin = useAdmin();
  const load = useLoad<{ streams: Stream[] }>("/definitions", 5000);
  const [text, setText] = useState("");
  const [shown, setShown] = useState<string>();
  const [dropping, setDropping] = useState<Stream>();
  const editor = useRef<HTMLDivElement>(null);
  const write = (statement: string) => {
    setText(statement);
    editor.current?.scrollIntoView({ block: "nearest" });
  };
  const drop = async (s: Stream) => {
    await send("POST", "/sql", { statements: `DROP STREAM ${quoteName(s.name)}` });
    load.reload();
  };
  return (
    <>
      {admin && (
        <div ref={editor}>
          <Statements text={text} onInput={setText} onRun={load.reload} />
        </div>
      )}
      <Loaded load={load}>
        {({ streams }) =>
          streams.length === 0 ? (
            <Card>
              <Empty icon="data" title="No definitions yet" action={admin && <Button onClick={() => write(sample)}>Start from an example</Button>}>
                A CREATE STREAM statement reads a topic into a stream of its own, and says which columns its payloads have.
              </Empty>
            </Card>
          ) : (
            <Card flush title={count(streams.length, "definition")}>
              <Table label="Definitions" headings={["Stream", "Reads", "Format", "State", ""]}>
                {streams.map((s) => (
                  <tr key={s.name}>
                    <td class="wrap">
                      <strong>{s.name}</strong>
                      <div class="note">{[s.file ?? "in memory", s.version && `version ${s.version}`].filter(Boolean).join(", ")}</div>
                    </td>
                    <td class="wrap">
                      <code>{s.datasource}</code>
                      <div class="note">{s.type}</div>
                    </td>
                    <td>{s.format}</td>
                    <td>{s.running ? <Badge tone={s.temporary ? "info" : "good"}>{s.temporary ? "Temporary" : "In use"}</Badge> : <Badge tone="warn">Not applied</Badge>}</td>
                    <td class="actions">
                      <Button small label={`Columns of ${s.name}`} onClick={() => setShown(s.name)}>
                        Columns
                      </Button>
                      {admin && (
                        <>
                          <Button small kind="quiet" icon="edit" label={`Edit ${s.name}`} disabled={s.temporary} onClick={() => write((s.statement ?? "").replace("CREATE", "REPLACE"))} />
                          <Button small kind="quiet" icon="trash" label={`Drop ${s.name}`} onClick={() => setDropping(s)} />
                        </>
                      )}
                    </td>
                  </tr>
                ))}
              </Table>
            </Card>
          )
        }
      </Loaded>
      <Schemas />
      {shown && <Columns name={shown} onClose={() => setShown(undefined)} />}
      {dropping && (
        <Confirm danger title={`Drop ${dropping.name}?`} verb="Drop" onConfirm={() => drop(dropping)} onClose={() => setDropping(undefined)}>
          <p>{dropping.file ? `Its statement leaves ${dropping.file}, and it stops once you apply the draft.` : "It stops at once, and what it has read is discarded."}</p>
        </Confirm>
      )}
    </>
  );
}

function Columns({ name, onClose }: { name: string; onClose(): void }) {
  const load = useLoad<Stream>(`/definitions/${encodeURIComponent(name)}`, 3000);
  return (
    <Dialog wide title={`Columns of ${name}`} onClose={onClose}>
      <Loaded load={load}>{(stream) => <Description stream={stream} />}</Loaded>
    </Dialog>
  );
}
