import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { apiUrl, withQuery } from "../api";
import { count } from "../format";
import { Button, Checkbox, Dialog, Notice, SelectField, Table, TextField, toast } from "../kit";
import { type Choices, matching } from "./choices";
import { columnFor, type Layout, titleOf } from "./columns";
import { keyHelp } from "./keys";
import type { Sheet } from "./sheet";
import type { Change, Changed, Query } from "./types";

interface Props {
  sheet: Sheet;
  layout: Layout;
  onClose(): void;
}

/** A form that makes one change, and stays open if that is refused. */
function ChangeDialog(p: Props & { title: string; verb: string; change: Change; onDone(answer: Changed): void; children: ComponentChildren }) {
  const [error, setError] = useState<string>();
  const submit = async () => {
    const answer = await p.sheet.change(p.change);
    setError(p.sheet.editError);
    p.sheet.editError = undefined;
    if (!answer) return;
    p.onClose();
    p.onDone(answer);
  };
  const actions = (
    <>
      <Button onClick={p.onClose}>Cancel</Button>
      <Button submit kind="primary" busy={p.sheet.saving > 0}>
        {p.verb}
      </Button>
    </>
  );
  return (
    <Dialog title={p.title} actions={actions} onSubmit={submit} onClose={p.onClose}>
      {p.children}
      <Notice tone="bad">{error}</Notice>
    </Dialog>
  );
}

export function SetColumn(p: Props & { choices: Choices }) {
  const { selection } = p.sheet;
  const [ids] = useState(() => selection.ids);
  const atCursor = p.layout.columns[selection.focus.column];
  const offered = p.layout.offered.filter((name) => ids.length === 1 || (name !== "name" && name !== "address"));
  const [column, setColumn] = useState(atCursor && offered.includes(atCursor.name) ? atCursor.name : "asset");
  const [text, setText] = useState("");
  const suggestions = matching(p.choices[column], text, 50);
  const done = () => {
    p.layout.show([column], true);
    toast(`${titleOf(column)} is set for ${count(ids.length, "tag")}`);
  };
  return (
    <ChangeDialog {...p} title={`Set a column for ${count(ids.length, "tag")}`} verb="Set" change={{ edits: [{ ids, cells: { [column]: text.trim() } }] }} onDone={done}>
      <SelectField label="Column" value={column} choices={offered.map((name) => [name, titleOf(name)] as const)} onChange={setColumn} />
      <TextField label="Value" value={text} onInput={setText} suggestions={suggestions} autofocus hint="Leave it empty to clear the column." />
    </ChangeDialog>
  );
}

const addressHints: Record<string, string> = {
  opcua: "A node, such as nsu=urn:plant;s=Oven.Temp",
  sparkplug: "A metric, such as group/node/device#metric",
  mqtt: "A topic and a field, such as plant/oven#/temp",
  modbus: "A register counted from 0, such as hr:0, ir:70 or 7/hr:0 for unit 7",
};

export function AddTag(p: Props & { source: string; typeOf(source: string): string }) {
  const sources = p.sheet.listing?.sources ?? [];
  const [source, setSource] = useState(p.source || (sources[0] ?? ""));
  const [address, setAddress] = useState("");
  const [name, setName] = useState("");
  const done = ({ put, undo }: Changed) => {
    p.sheet.selection.moveTo({ row: p.sheet.ids.indexOf(put?.[0] ?? ""), column: 1 });
    if (!undo) toast("That tag is already in the table");
    setTimeout(() => document.querySelector<HTMLElement>(".tags-grid")?.focus());
  };
  return (
    <ChangeDialog {...p} title="Add a tag" verb="Add" change={{ put: [{ source, address, ...(name && { name }) }] }} onDone={done}>
      <SelectField label="Source" value={source} choices={sources} onChange={setSource} />
      <TextField label="Address" value={address} onInput={setAddress} required mono autofocus hint={addressHints[p.typeOf(source)]} />
      <TextField label="Name" value={name} onInput={setName} hint="Such as oven1/temp. Without one, it is made from the source and the address." />
      <p class="note">To add many, copy them from a spreadsheet with their headings, and paste them into the grid.</p>
    </ChangeDialog>
  );
}

export function ChooseColumns({ layout, onClose }: Props) {
  const [own, setOwn] = useState("");
  const name = columnFor(/^x[_ ]/i.test(own) ? own : `x_${own}`, []);
  const add = () => {
    if (name) layout.show([name], true);
    if (name) setOwn("");
  };
  return (
    <Dialog title="Columns" actions={<Button onClick={onClose}>Done</Button>} onSubmit={add} onClose={onClose}>
      <div class="tags-columns" role="group" aria-label="Columns in view">
        {layout.offered.map((name) => (
          <Checkbox
            key={name}
            label={titleOf(name)}
            checked={layout.columns.some((column) => column.name === name)}
            disabled={name === "name"}
            onChange={(shown) => layout.show([name], shown)}
          />
        ))}
      </div>
      <div class="row end">
        <div class="grow">
          <TextField label="A column of your own" value={own} onInput={setOwn} placeholder="x_cabinet" error={own && !name ? "Use letters, digits and _." : undefined} />
        </div>
        <Button submit icon="plus" disabled={!name}>
          Add column
        </Button>
      </div>
    </Dialog>
  );
}

export function Export({ query, onClose }: { query: Query; onClose(): void }) {
  const link = (format: string) => apiUrl(withQuery("/tags/export", { ...query, format }));
  const actions = (
    <>
      <Button icon="download" href={link("csv")} download>
        CSV
      </Button>
      <Button icon="download" kind="primary" href={link("xlsx")} download>
        Excel workbook
      </Button>
    </>
  );
  return (
    <Dialog title="Export tags" actions={actions} onClose={onClose}>
      <p>
        The file has a row for {query.q || query.filter || query.source ? "each tag that matches the search and the filters" : "every tag"}, with the changes that are not
        applied yet. Cells that come from a rule, an equipment type or the device stay empty.
      </p>
      <p class="muted">Fill it in, and bring it back on the Import page. Choose the workbook for Excel, which turns a CSV file's 007 into 7 and its 1/2 into a date.</p>
    </Dialog>
  );
}

export function Keys({ onClose }: { onClose(): void }) {
  return (
    <Dialog title="Keys in the grid" wide onClose={onClose}>
      <Table label="Keys" headings={["Keys", "What they do"]}>
        {keyHelp.map(([keys, does]) => (
          <tr key={keys}>
            <td>{keys}</td>
            <td>{does}</td>
          </tr>
        ))}
      </Table>
    </Dialog>
  );
}
