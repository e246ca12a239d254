import { useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { useLoad } from "../hooks";
import { Button, Card, Dialog, Empty, Loaded, Notice, Page, Table } from "../kit";
import { CertificatesDialog } from "./Certificates";
import { ConnectionForm } from "./ConnectionForm";
import { ConnectionRow, type Task } from "./ConnectionRow";
import "./connections.css";
import { Finder } from "./Finder";
import { type Connections, nounOf, type Side, type Type } from "./model";
import { RemoveDialog } from "./RemoveDialog";

type Open = { side: Side } & ({ task: "choose" } | { task: "add"; type: Type } | { task: Task; name: string });

const words = {
  sources: {
    title: "Sources",
    lead: "Where values come from.",
    none: "No source yet",
    next: "Connect to a PLC, a meter or a broker. You can test it and look at its values before anything is stored.",
  },
  sinks: {
    title: "Sinks",
    lead: "Where they are sent.",
    none: "No sink yet",
    next: "Values are kept on the gateway's disk in any case. A sink sends them on, and catches up after an outage.",
  },
};

export function ConnectionsPage() {
  const load = useLoad<Connections>("/connections", 5000);
  const types = useLoad<Record<Side, Type[]>>("/connections/types");
  return (
    <Page title="Connections">
      <Loaded load={types}>{(known) => <Loaded load={load}>{(all) => <Lists all={all} types={known} />}</Loaded>}</Loaded>
    </Page>
  );
}

function Lists({ all, types }: { all: Connections; types: Record<Side, Type[]> }) {
  const admin = useAdmin();
  const [open, setOpen] = useState<Open>();
  const typeOf = (side: Side, type: string): Type => types[side].find((t) => t.type === type) ?? { type, title: type || "No type", fields: [] };

  const dialog = (at: Open) => {
    const { side } = at;
    const close = () => setOpen(undefined);
    const find = (name: string) => setOpen({ side, task: "find", name });
    if (at.task === "choose") return <TypeChooser side={side} types={types[side]} onChoose={(type) => setOpen({ side, task: "add", type })} onClose={close} />;
    const taken = all[side].filter((c) => c.pending !== "remove").map((c) => c.name);
    if (at.task === "add") return <ConnectionForm side={side} type={at.type} taken={taken} onFind={find} onClose={close} />;
    const connection = all[side].find((c) => c.name === at.name);
    if (!connection) return null;
    const type = typeOf(side, connection.type);
    if (at.task === "edit") return <ConnectionForm side={side} type={type} existing={connection} taken={taken} onFind={find} onClose={close} />;
    if (at.task === "find") return <Finder source={connection} type={type} onClose={close} />;
    if (at.task === "certificates") return <CertificatesDialog source={connection.name} onClose={close} />;
    return <RemoveDialog side={side} connection={connection} onClose={close} />;
  };

  return (
    <>
      {all.problems.length > 0 && (
        <Notice tone="warn" title="The draft cannot be applied as it is">
          {all.problems.join("\n")}
        </Notice>
      )}
      {(["sources", "sinks"] as const).map((side) => {
        const add = admin && (
          <Button kind={side === "sources" && all.sources.length === 0 ? "primary" : undefined} icon="plus" onClick={() => setOpen({ side, task: "choose" })}>
            Add a {nounOf(side)}
          </Button>
        );
        return (
          <Card key={side} title={words[side].title} lead={words[side].lead} actions={add} flush>
            {all[side].length === 0 ? (
              <Empty icon={side === "sources" ? "connections" : "upload"} title={words[side].none}>
                {words[side].next}
              </Empty>
            ) : (
              <Table label={words[side].title} headings={["Name", "State", side === "sources" ? "Tags" : "Messages", ""]}>
                {all[side].map((c) => (
                  <ConnectionRow key={c.name} side={side} connection={c} type={typeOf(side, c.type)} onTask={(task) => setOpen({ side, task, name: c.name })} />
                ))}
              </Table>
            )}
          </Card>
        );
      })}
      {open && dialog(open)}
    </>
  );
}

function TypeChooser({ side, types, onChoose, onClose }: { side: Side; types: Type[]; onChoose(type: Type): void; onClose(): void }) {
  return (
    <Dialog title={`Add a ${nounOf(side)}`} onClose={onClose}>
      <div class="connections-types">
        {types.map((type) => (
          <button key={type.type} type="button" onClick={() => onChoose(type)}>
            <strong>{type.title}</strong> <span class="note">{type.about}</span>
          </button>
        ))}
      </div>
    </Dialog>
  );
}
