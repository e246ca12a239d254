import { FileField } from "../changes/FileField";
import { Button, type Choice, SelectField, TextField } from "../kit";
import type { Option } from "./model";
import type { Input, Row } from "./settings";

interface Props<T> {
  field: Option;
  value: T;
  error?: string;
  onInput(value: T): void;
}

const yesOrNo: Record<string, string> = { true: "yes", false: "no" };
const hints: Record<string, string> = { list: "One on each line.", map: "A name, a colon and a value on each line." };

export function OptionField({ field, value, error, onInput }: Props<Input>) {
  if (typeof value !== "string") return <RowsField field={field} value={value} error={error} onInput={onInput} />;
  const shared = { label: field.label, hint: field.hint, error, value };
  if (field.kind === "file") return <FileField {...shared} hint={error ? <span class="note bad">{error}</span> : field.hint} onInput={onInput} />;
  const choices = field.kind === "boolean" ? ["true", "false"] : field.choices;
  if (choices) {
    const say = (text: string) => (field.kind === "boolean" && yesOrNo[text]) || text;
    // What the file says is always on offer, even a ${NAME} or the default itself.
    const others = [...new Set([...choices.filter((c) => c !== field.default), value])].filter(Boolean);
    const all: Choice[] = [["", field.default ? `${say(field.default)} (default)` : "default"], ...others.map((c) => [c, say(c)] as const)];
    return <SelectField {...shared} choices={all} onChange={onInput} />;
  }
  if (field.kind === "secret") return <TextField {...shared} type="password" autocomplete="new-password" onInput={onInput} />;
  const rows = field.kind === "text" ? 1 : Math.min(Math.max(value.split("\n").length, 2), 8);
  const hint = field.hint ?? hints[field.kind];
  return <TextField {...shared} hint={hint} rows={rows} placeholder={field.example ? `such as ${field.example}` : field.default} onInput={onInput} />;
}

/** A list of like things, such as the fields of a binary payload. */
function RowsField({ field, value, error, onInput }: Props<Row[]>) {
  return (
    <fieldset class="connections-rows">
      <legend>{field.label}</legend>
      {value.map((row, i) => (
        <div key={i} class="connections-row">
          {field.columns?.map((column) => (
            <TextField
              key={column}
              label={`${column} ${i + 1}`}
              hideLabel
              placeholder={column}
              value={row[column] ?? ""}
              onInput={(text) => onInput(value.with(i, { ...row, [column]: text }))}
            />
          ))}
          <Button kind="quiet" icon="trash" label={`Remove row ${i + 1}`} onClick={() => onInput(value.toSpliced(i, 1))} />
        </div>
      ))}
      <div class="row">
        <Button small icon="plus" onClick={() => onInput([...value, {}])}>
          Add a row
        </Button>
        <span class={error ? "note bad" : "note"}>{error ?? field.hint}</span>
      </div>
    </fieldset>
  );
}
