import { useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { send, withQuery } from "../api";
import { bytes, count, dateTime } from "../format";
import { useAction, useLoad } from "../hooks";
import { Button, Card, Code, Confirm, Dialog, Empty, Loaded, Notice, Pager, Table, toast } from "../kit";

interface Letter {
  number: number;
  time: string;
  reason: string;
  source?: string;
  address?: string;
  sink?: string;
  size: number;
  truncated?: boolean;
  /** In Base64. */
  payload?: string;
  failure?: string;
}

type Chosen = { numbers: number[] } | { all: true };

export function Letters() {
  const admin = useAdmin();
  const [offset, setOffset] = useState(0);
  const load = useLoad<{ total: number; letters: Letter[] }>(withQuery("/dead-letters", { offset }), 5000);
  const [opened, setOpened] = useState<number>();
  const [doomed, setDoomed] = useState<Chosen>();
  const action = useAction();
  const retry = (chosen: Chosen) =>
    action.run(async () => {
      const { succeeded, failed, failures } = await send<{ succeeded: number; failed: number; failures?: Letter[] }>("POST", "/dead-letters/retry", chosen);
      load.reload();
      if (succeeded > 0) toast(`${count(succeeded, "dead letter")} went through`);
      if (failed > 0) throw new Error(`${count(failed, "dead letter")} failed again, and ${failed === 1 ? "is" : "are"} still kept: ${failures?.[0]?.failure}`);
    });
  const actions = admin && (
    <>
      <Button icon="refresh" busy={action.busy} onClick={() => retry({ all: true })}>
        Retry all
      </Button>
      <Button icon="trash" kind="danger" onClick={() => setDoomed({ all: true })}>
        Delete all
      </Button>
    </>
  );
  const row = (letter: Letter) => (
    <tr key={letter.number}>
      <td class="figure muted">{dateTime(letter.time)}</td>
      <td class="wrap">
        {letter.sink ? `To ${letter.sink}` : `From ${letter.source}`}
        <div class="mono muted">{letter.address}</div>
      </td>
      <td class="wrap">{letter.reason}</td>
      <td class="actions">
        <Button small onClick={() => setOpened(letter.number)}>
          Payload
        </Button>
        {admin && <Button small icon="refresh" label="Retry" onClick={() => retry({ numbers: [letter.number] })} />}
        {admin && <Button small icon="trash" label="Delete" onClick={() => setDoomed({ numbers: [letter.number] })} />}
      </td>
    </tr>
  );
  return (
    <>
      <Notice tone="bad">{action.error}</Notice>
      <Loaded load={load}>
        {({ total, letters }) =>
          total === 0 ? (
            <Card>
              <Empty icon="check" title="No dead letters">
                A payload that a source cannot read, or a message that a sink refuses, is kept here so that nothing is lost.
              </Empty>
            </Card>
          ) : (
            <Card flush title={count(total, "dead letter")} lead="Mend the cause under Connections, apply, and then retry." actions={actions}>
              <Table label="Dead letters" headings={["Time", "Where", "Why", ""]}>
                {letters.map(row)}
              </Table>
              <Pager offset={offset} size={100} total={total} onChange={setOffset} />
            </Card>
          )
        }
      </Loaded>
      {opened !== undefined && <Payload number={opened} onClose={() => setOpened(undefined)} />}
      {doomed && (
        <Confirm
          title={"all" in doomed ? "Delete all dead letters?" : "Delete this dead letter?"}
          verb="Delete"
          danger
          onConfirm={() => send("POST", "/dead-letters/purge", doomed).then(load.reload)}
          onClose={() => setDoomed(undefined)}
        >
          <p>What is deleted cannot be retried.</p>
        </Confirm>
      )}
    </>
  );
}

/** A payload as text, or else in hexadecimal. */
function readable(base64: string): string {
  const data = Uint8Array.from(atob(base64), (c) => c.charCodeAt(0));
  try {
    if (!data.includes(0)) return new TextDecoder("utf-8", { fatal: true }).decode(data, { stream: true });
  } catch {
    // It is no text.
  }
  return Array.from(data, (byte, i) => byte.toString(16).padStart(2, "0") + (i % 32 === 31 ? "\n" : " ")).join("");
}

function Payload({ number, onClose }: { number: number; onClose(): void }) {
  return (
    <Dialog wide title={`Dead letter ${number}`} onClose={onClose}>
      <Loaded load={useLoad<Letter>(`/dead-letters/${number}`)}>
        {(letter) => (
          <>
            <Notice tone="warn">{letter.reason}</Notice>
            <Code label="Payload">{readable(letter.payload ?? "")}</Code>
            <p class="note">{letter.truncated ? `Only its first ${bytes(letter.size)} were kept.` : bytes(letter.size)}</p>
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
