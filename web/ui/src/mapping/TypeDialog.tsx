import { useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { count } from "../format";
import { useAction, useEditor } from "../hooks";
import { Button, Dialog, Notice, Table, TextField } from "../kit";
import { AddColumn, CellInput, CellLists } from "./CellInput";
import { confirmed, isSuggested, useSuggestions } from "./suggestions";
import { columns, filled, type Problem, problemAt, type Sample, titleOf, useTrial } from "./trial";

type Cells = Record<string, string>;

export interface EquipmentType {
  name: string;
  signals: Record<string, Cells | null> | null;
  instances: number;
  tags: number;
}

interface Expansion {
  problems?: Problem[];
  instances: number;
  tags: number;
  samples: Sample[];
}

interface Line {
  id: number;
  name: string;
  cells: Cells;
}

const settable = ["address", "member", ...columns];
const marked = ["unit", "property"];
const order = new Intl.Collator("en", { numeric: true });

function linesOf(type?: EquipmentType): Line[] {
  const lines = Object.entries(type?.signals ?? { "": null }).map(([name, cells], id) => ({ id, name, cells: cells ?? {} }));
  return lines.sort((a, b) => order.compare(a.cells.address ?? "", b.cells.address ?? ""));
}

/** Edits a type's signals, or makes a new type. */
export function TypeDialog({ type, onClose }: { type?: EquipmentType; onClose(): void }) {
  const admin = useAdmin();
  const [name, setName] = useState(type?.name ?? "");
  const [lines, setLines] = useState(() => linesOf(type));
  const [shown, setShown] = useState(() => [...new Set(["address", ...marked, ...lines.flatMap((line) => Object.keys(line.cells))])]);
  const suggestions = useSuggestions();
  const names = lines.map((line) => line.name.trim());
  const signals = Object.fromEntries(lines.filter((line) => line.name.trim()).map((line) => [line.name.trim(), filled(line.cells)]));
  const trial = useTrial<Expansion>("/equipment/try", { name: name.trim(), was: type?.name, signals });
  const edit = useEditor();
  const action = useAction();
  const save = async () => {
    const work = async () => {
      const twice = names.find((text, i) => text && names.indexOf(text) < i);
      if (twice) throw new Error(`Two signals are named ${twice}.`);
      if (lines.some((line) => !line.name.trim() && Object.keys(filled(line.cells)).length)) throw new Error("Every signal needs a name.");
      await edit("PUT", `/equipment/${encodeURIComponent(name.trim())}`, { was: type?.name, signals });
    };
    if (admin && (await action.run(work))) onClose();
  };
  const change = (line: Line, part: Partial<Line>) => setLines(lines.map((other) => (other === line ? { ...line, ...part } : other)));
  const confirm = (cells: Cells) => Object.fromEntries(Object.entries(cells).map(([column, text]) => [column, marked.includes(column) ? confirmed(text) : text]));
  const problems = trial.data?.problems ?? [];
  const wrongCells = problems.filter((p) => p.key?.startsWith("signals.")).map((p) => `${p.key?.slice("signals.".length).replace(/\.(\w+)$/, ", $1")}: ${p.message}`);
  const first = trial.data?.samples[0];
  const actions = (
    <>
      <span class="grow muted" role="status">
        {trial.data && `${count(trial.data.instances, "instance")}, ${count(trial.data.tags, "tag")}`}
        {first && `, such as ${first.cells?.name ? `${first.cells.name} at ` : ""}${first.address}`}
      </span>
      <Button onClick={onClose}>Cancel</Button>
      {admin && (
        <Button submit kind="primary" busy={action.busy}>
          Save the type
        </Button>
      )}
    </>
  );
  return (
    <Dialog wide title={type ? `Signals of ${type.name}` : "Add an equipment type"} actions={actions} onSubmit={save} onClose={onClose}>
      <div class="columns">
        <TextField label="Name of the type" required disabled={!admin} value={name} error={name ? problemAt(problems, "name") : undefined} onInput={setName} />
        <p class="note">
          <code>{"{address}"}</code> stands for an instance's address, as in <code>{"{address}/hr:0"}</code> or <code>{"{address}.Speed"}</code>, and{" "}
          <code>{"{address+4}"}</code> adds an offset to it. A unit or property that ends in ? is a suggestion.
        </p>
      </div>
      <fieldset class="mapping-signals mapping-scrolled" disabled={!admin}>
        <Table label="Signals" headings={["Signal", ...shown.map(titleOf), ""]}>
          {lines.map((line, i) => {
            const known = line.name.trim() || `signal ${i + 1}`;
            return (
              <tr key={line.id}>
                <td>
                  <CellInput label={`Name of signal ${i + 1}`} column="signal" value={line.name} onInput={(name) => change(line, { name })} />
                </td>
                {shown.map((column) => (
                  <td key={column}>
                    <CellInput
                      label={`${titleOf(column)} of ${known}`}
                      column={column}
                      value={line.cells[column] ?? ""}
                      invalid={problemAt(problems, `signals.${known}.${column}`) !== undefined}
                      onInput={(text) => change(line, { cells: { ...line.cells, [column]: text } })}
                    />
                  </td>
                ))}
                <td class="actions">
                  <Button small kind="quiet" icon="trash" label={`Remove ${known}`} onClick={() => setLines(lines.filter((other) => other !== line))} />
                </td>
              </tr>
            );
          })}
        </Table>
      </fieldset>
      <Notice tone="bad">{wrongCells.slice(0, 3).join("\n") || (action.error ?? trial.error)}</Notice>
      {admin && (
        <div class="row">
          <Button icon="plus" onClick={() => setLines([...lines, { id: Math.max(0, ...lines.map((line) => line.id)) + 1, name: "", cells: {} }])}>
            Add a signal
          </Button>
          <AddColumn choices={settable.filter((column) => !shown.includes(column))} onAdd={(column) => setShown([...shown, column])} />
          {lines.some((line) => marked.some((column) => isSuggested(line.cells[column] ?? ""))) && (
            <Button icon="check" onClick={() => setLines(lines.map((line) => ({ ...line, cells: confirm(line.cells) })))}>
              Confirm all suggestions
            </Button>
          )}
        </div>
      )}
      <CellLists suggestions={suggestions} />
    </Dialog>
  );
}
