import { useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { count, number } from "../format";
import { useEditor, useLoad } from "../hooks";
import { Badge, Button, Card, Confirm, Dialog, Empty, Loaded, Notice, Table } from "../kit";
import { href, usePlace } from "../router";
import { type StreamStatus, useStatus } from "../status";
import { Editor } from "./Editor";
import { GraphStream } from "./GraphStream";
import { type Derived, inputsOf, type Kind, kindOf, kinds, type Listing, outputsOf, routeOf } from "./model";
import { graphSummaryOf, summaryOf } from "./summary";

const allKinds = Object.keys(kinds) as Kind[];

/** The list at #/streams/derived, a stream at …/NAME, and a new one at …?new=KIND. */
export function DerivedTab() {
  const { steps, query } = usePlace();
  const name = steps[2];
  const added = allKinds.find((kind) => kind === query.get("new"));
  const load = useLoad<Listing>("/derived", (name ?? added) ? undefined : 3000);
  return (
    <Loaded load={load}>
      {(listing) => {
        if (added) return <Editor key={`?${added}`} kind={added} listing={listing} />;
        if (!name) return <List listing={listing} />;
        const existing = listing.streams.find((stream) => stream.name === name && stream.pending !== "remove");
        const kind = existing && kindOf(existing.settings);
        if (kind) return <Editor key={name} kind={kind} existing={existing} listing={listing} />;
        if (existing && graphSummaryOf(existing.settings)) return <GraphStream key={name} stream={existing} />;
        return (
          <Empty title={existing ? `There is no form for ${name}` : `There is no derived stream ${name}`} action={<Button href={href(["streams"])}>Go to the list</Button>}>
            {existing && "Edit it in the configuration's text, on the System page."}
          </Empty>
        );
      }}
    </Loaded>
  );
}

function Kinds() {
  return (
    <div class="streams-kinds">
      {allKinds.map((kind) => (
        <a key={kind} href={href(["streams", "derived"], { new: kind })}>
          <strong>{kinds[kind].title}</strong> <span class="note">{kinds[kind].about}</span>
        </a>
      ))}
    </div>
  );
}

function List({ listing }: { listing: Listing }) {
  const admin = useAdmin();
  const [adding, setAdding] = useState(false);
  const [removing, setRemoving] = useState<string>();
  const isEmpty = listing.streams.length === 0;
  const add = admin && !isEmpty && (
    <Button icon="plus" onClick={() => setAdding(true)}>
      Add a stream
    </Button>
  );
  return (
    <>
      {listing.problems.length > 0 && (
        <Notice tone="warn" title="The draft cannot be applied as it is">
          {listing.problems.join("\n")}
        </Notice>
      )}
      <Card title="Derived streams" lead="Each reads other streams, and stores its results like any readings." actions={add} flush={!isEmpty}>
        {isEmpty ? (
          <>
            <Empty icon="filter" title="No derived stream yet">
              {admin ? "Choose what the first one should do. You can try it on stored readings before you save it." : "An admin can add one here."}
            </Empty>
            {admin && <Kinds />}
          </>
        ) : (
          <Table label="Derived streams" headings={["Name", "State", "Results", "Late", "Sent to", ""]}>
            {listing.streams.map((stream) => (
              <Row key={stream.name} stream={stream} sinks={listing.sinks} onRemove={admin ? () => setRemoving(stream.name) : undefined} />
            ))}
          </Table>
        )}
      </Card>
      {adding && (
        <Dialog title="Add a stream" onClose={() => setAdding(false)}>
          <Kinds />
        </Dialog>
      )}
      {removing && <Remove name={removing} onClose={() => setRemoving(undefined)} />}
    </>
  );
}

function Remove({ name, onClose }: { name: string; onClose(): void }) {
  const edit = useEditor();
  return (
    <Confirm title={`Remove the stream ${name}?`} verb="Remove" danger onConfirm={() => edit("DELETE", routeOf(name))} onClose={onClose}>
      <p>The sinks will no longer read it, and its open windows and matches under way are discarded.</p>
      <p class="muted">Nothing changes until you apply the draft.</p>
    </Confirm>
  );
}

const pendings = { add: "Not applied yet", change: "Changed in the draft", remove: "Removed in the draft" };

function State({ pending, status }: { pending?: Derived["pending"]; status?: StreamStatus }) {
  const { error, faults = 0, dropped = 0 } = status ?? {};
  return (
    <>
      <div class="row">
        {status?.derived && <Badge tone={error ? "bad" : faults + dropped > 0 ? "warn" : "good"}>{error ? "Stopped" : "Running"}</Badge>}
        {pending && <Badge tone="info">{pendings[pending]}</Badge>}
      </div>
      {error && <div class="note bad">{error}</div>}
      {faults > 0 && <div class="note">{`${count(faults, "problem")}; the last: ${status?.last_fault}`}</div>}
      {dropped > 0 && <div class="note">{count(dropped, "match", "matches")} under way dropped</div>}
    </>
  );
}

function Row({ stream: { name, settings, pending }, sinks, onRemove }: { stream: Derived; sinks: Listing["sinks"]; onRemove?(): void }) {
  const status = useStatus().data?.streams[name];
  const [kind, outputs, isKept] = [kindOf(settings), outputsOf(name, settings), pending !== "remove"];
  const readers = Object.keys(sinks).filter((sink) => sinks[sink]?.some((stream) => outputs.includes(stream)));
  const what = kind ? [kinds[kind].title, summaryOf(kind, settings)].filter(Boolean).join(": ") : graphSummaryOf(settings);
  return (
    <tr>
      <td class="wrap">
        <strong>{isKept && what ? <a href={href(["streams", "derived", name])}>{name}</a> : name}</strong>
        {isKept && <span class="note"> from {inputsOf(settings).join(", ")}</span>}
        {isKept && <div class="note">{what}</div>}
      </td>
      <td class="wrap">
        <State pending={pending} status={status} />
      </td>
      <td class="figure">{status?.derived ? number(status.results ?? 0) : "–"}</td>
      <td class="figure">{status?.late ? <Badge tone="warn">{number(status.late)}</Badge> : status?.derived && outputs.includes(`${name}-late`) ? 0 : "–"}</td>
      <td>{readers.join(", ") || <span class="muted">No sink</span>}</td>
      <td class="actions">
        {isKept && kind && onRemove && <Button small icon="edit" label={`Edit ${name}`} href={href(["streams", "derived", name])} />}
        {isKept && onRemove && <Button small icon="trash" label={`Remove ${name}`} onClick={onRemove} />}
      </td>
    </tr>
  );
}
