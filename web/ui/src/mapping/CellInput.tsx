import { Button, SelectField } from "../kit";
import { confirmed, isSuggested, type Suggestions } from "./suggestions";
import { titleOf } from "./trial";

/** The lists that CellInputs offer: once for a table, as there are hundreds of units. */
export function CellLists({ suggestions }: { suggestions: Suggestions }) {
  return (
    <>
      {Object.entries(suggestions).map(([column, texts]) => (
        <datalist key={column} id={`mapping-list-${column}`}>
          {texts.slice(0, 1000).map((text) => (
            <option key={text} value={text} />
          ))}
        </datalist>
      ))}
    </>
  );
}

/** A cell of a table of signals. A suggestion is marked, and has a button that confirms it. */
export function CellInput(p: { label: string; column: string; value: string; invalid?: boolean; onInput(text: string): void }) {
  const suggested = (p.column === "unit" || p.column === "property") && isSuggested(p.value);
  const confirm = (event: Event) => {
    (event.currentTarget as HTMLElement).querySelector("input")?.focus(); // The button is about to go.
  };
  return (
    <div class={`mapping-cell mapping-${p.column} ${suggested ? "mapping-suggested" : ""}`} onClick={confirm}>
      <input
        class={p.column === "address" ? "input mono" : "input"}
        aria-label={p.label}
        aria-invalid={p.invalid || undefined}
        list={["unit", "property", "datatype", "byte_order", "convert_to"].includes(p.column) ? `mapping-list-${p.column}` : undefined}
        autocomplete="off"
        spellcheck={false}
        value={p.value}
        onInput={(event) => p.onInput(event.currentTarget.value)}
      />
      {suggested && <Button small kind="quiet" icon="check" label={`Confirm ${p.label.charAt(0).toLowerCase()}${p.label.slice(1)}`} onClick={() => p.onInput(confirmed(p.value))} />}
    </div>
  );
}

export function AddColumn({ choices, onAdd }: { choices: string[]; onAdd(column: string): void }) {
  const listed = [["", "Set another column…"] as const, ...choices.map((column) => [column, titleOf(column)] as const)];
  return <SelectField label="Set another column" hideLabel value="" choices={listed} onChange={(column) => column && onAdd(column)} />;
}
