import { useState } from "preact/hooks";
import { Button, SelectField } from "../kit";
import type { Settings } from "./model";
import { pointerTo } from "./Payload";

const parts = [
  { key: "name", label: "Name", usual: /^(id|name|tag|key|n)$/i },
  { key: "value", label: "Value", usual: /^(v|val|value)$/i },
  { key: "time", label: "Time", usual: /^(t|ts|time|timestamp)$/i },
  { key: "quality", label: "Quality", usual: /^(q|quality)$/i },
];

/** Asks which field of a record is which, starting from their usual names. */
export function RecordsForm({ path, record, busy, onSave }: { path: string; record: Settings; busy: boolean; onSave(records: Settings): unknown }) {
  const names = Object.keys(record);
  const [chosen, setChosen] = useState(Object.fromEntries(parts.map(({ key, usual }) => [key, names.find((name) => usual.test(name)) ?? ""])));
  const pointers = Object.entries(chosen).flatMap(([key, name]) => (name ? [[key, pointerTo(name)] as const] : []));
  return (
    <fieldset class="connections-rows">
      <legend>Which field of a record is which?</legend>
      <div class="connections-row">
        {parts.map(({ key, label }) => (
          <SelectField key={key} label={label} value={chosen[key] ?? ""} choices={[["", "none"], ...names]} onChange={(name) => setChosen({ ...chosen, [key]: name })} />
        ))}
        <Button kind="primary" busy={busy} onClick={() => onSave({ path, ...Object.fromEntries(pointers) })}>
          Read as records
        </Button>
      </div>
    </fieldset>
  );
}
