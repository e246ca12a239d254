import { useState } from "preact/hooks";
import { send } from "../api";
import { count, number } from "../format";
import { Button, Card, Confirm, Empty, Notice, SelectField, Table, TextField, toast } from "../kit";
import { href } from "../router";
import type { Status } from "../status";
import { periods, startOf } from "./shared";

export function Replay({ status }: { status: Status }) {
  return (
    <>
      <Orphans status={status} />
      {Object.keys(status.sinks).length > 0 ? (
        <>
          <ReplayForm status={status} />
          <Books status={status} />
        </>
      ) : (
        <Card>
          <Empty icon="connections" title="There is no sink to replay to" action={<Button href={href(["connections"])}>Go to Connections</Button>}>
            A new sink gets all that the store still has, unless you choose otherwise.
          </Empty>
        </Card>
      )}
    </>
  );
}

function ReplayForm({ status }: { status: Status }) {
  const sinks = Object.keys(status.sinks);
  const [chosen, setChosen] = useState<{ sink?: string; stream: string }>({ stream: "" });
  const [period, setPeriod] = useState("3600");
  const [from, setFrom] = useState("");
  const [asking, setAsking] = useState(false);
  const sink = chosen.sink ?? sinks[0] ?? "";
  const streams = [["", "All of its streams"] as const, ...Object.keys(status.sinks[sink]?.streams ?? {})];
  const replay = async () => {
    await send("POST", `/sinks/${encodeURIComponent(sink)}/replay`, { stream: chosen.stream, from: startOf(period, from, status.now) });
    toast(`Replaying to ${sink}`);
  };
  return (
    <Card title="Send stored data again" lead="For when the far side has lost something. Each message keeps its ID, so that copies can be told.">
      <div class="columns">
        <SelectField label="Sink" value={sink} choices={sinks} onChange={(name) => setChosen({ sink: name, stream: "" })} />
        <SelectField label="Stream" value={chosen.stream} choices={streams} onChange={(stream) => setChosen({ sink, stream })} />
        <SelectField label="Period" value={period} choices={periods} onChange={setPeriod} />
        {period === "given" && <TextField label="From" type="datetime-local" hint="In this browser's time zone." value={from} onInput={setFrom} />}
      </div>
      <div class="row">
        <Button kind="primary" icon="refresh" disabled={period === "given" && !from} onClick={() => setAsking(true)}>
          Replay
        </Button>
      </div>
      {asking && (
        <Confirm title={`Replay to ${sink}?`} verb="Replay" onConfirm={replay} onClose={() => setAsking(false)}>
          <p>This starts at once, and uses the uplink as any backlog does.</p>
        </Confirm>
      )}
    </Card>
  );
}

const states = ["stored", "delivered", "waiting", "dead_lettered", "dropped", "skipped", "damaged"] as const;

function Books({ status }: { status: Status }) {
  return (
    <Card flush title="The books" lead="For each sink, every stored message is in exactly one of these states.">
      <Table label="The books" headings={["Sink", "Stream", "Stored", "Delivered", "Waiting", "Dead", "Dropped", "Skipped", "Damaged"]}>
        {Object.entries(status.sinks).flatMap(([sink, { streams }]) =>
          Object.entries(streams).map(([stream, books]) => (
            <tr key={`${sink}/${stream}`}>
              <td>{sink}</td>
              <td>{stream}</td>
              {states.map((state) => (
                <td key={state} class="figure">
                  {number(books[state])}
                </td>
              ))}
            </tr>
          )),
        )}
      </Table>
    </Card>
  );
}

function Orphans({ status }: { status: Status }) {
  const [doomed, setDoomed] = useState<string>();
  return (
    <>
      {status.orphans?.map(({ sink, stream, waiting }) => (
        <Notice key={`${sink}/${stream}`} tone="warn" action={<Button onClick={() => setDoomed(sink)}>Give up the backlog</Button>}>
          The store keeps {count(waiting, "message")} of {stream} for the sink {sink}, which no longer reads it.
        </Notice>
      ))}
      {doomed && (
        <Confirm
          title={`Give up the backlog of ${doomed}?`}
          verb="Give it up"
          danger
          onConfirm={() => send("POST", `/sinks/${encodeURIComponent(doomed)}/forget`)}
          onClose={() => setDoomed(undefined)}
        >
          <p>Its messages are deleted when their room is needed, and that sink never gets them.</p>
        </Confirm>
      )}
    </>
  );
}
