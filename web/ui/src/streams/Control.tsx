import { useId, useState } from "preact/hooks";
import { withQuery } from "../api";
import { useLoad, useSettled } from "../hooks";
import { Button, Checkbox, SelectField, TextField } from "../kit";
import { type Names, textOf, textsOf } from "./model";
import type { Input } from "./sections";

interface Props {
  input: Input;
  value: unknown;
  /** The streams whose names are offered. */
  from: string[];
  error?: string;
  warning?: string;
  onChange(value: unknown): void;
}

const variables = ["value", "good", "quality", "check", "status", "tag", "label", "asset", "property", "unit", "source", "time"];

/** One field of a stream's form. */
export function Control(props: Props) {
  const { input, value, error, warning, onChange } = props;
  const shared = { label: input.label, error, hint: warning ? <span class="streams-warning">{warning}</span> : input.hint };
  const control = () => {
    switch (input.is) {
      case "flag":
        return (
          <>
            <Checkbox label={input.label} checked={value === "true"} onChange={(on) => onChange(on ? "true" : undefined)} />
            {error && <div class="note bad">{error}</div>}
          </>
        );
      case "choice": {
        // The first choice is the default, which a file may also spell out.
        const values = (input.choices ?? []).map((choice) => choice[0]);
        return <SelectField {...shared} choices={input.choices ?? []} value={values.find((known) => known === value) ?? values[0] ?? ""} onChange={onChange} />;
      }
      case "ticks":
        return <Ticks {...props} />;
      case "list":
        return <List {...props} {...shared} />;
      default:
        return <Offering {...props} {...shared} text={textOf(value)} onInput={onChange} />;
    }
  };
  return <div class={input.half ? undefined : "streams-wide"}>{control()}</div>;
}

type Labelled = Props & Pick<Parameters<typeof TextField>[0], "label" | "hint">;

/** A text field that offers names while it has the focus. In an expression they complete its last word. */
function Offering({ input, from, text, onInput, label, hint, error }: Labelled & { text: string; onInput(text: string): void }) {
  const [focused, setFocused] = useState(false);
  const isFormula = input.is === "expression" || input.is === "condition";
  const word = isFormula ? (/[\p{L}\p{N}_]*$/u.exec(text)?.[0] ?? "") : text;
  const offer = input.is === "expression" ? "inputs" : input.is === "condition" ? variables : input.offer;
  const q = useSettled(word);
  const { data } = useLoad<Names>(focused && typeof offer === "string" ? withQuery("/derived/names", { from, q }) : null);
  let names = typeof offer === "string" ? (data?.[offer] ?? []) : offer;
  if (isFormula) {
    const spell = (name: string) => (/^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) ? name : `tag(${JSON.stringify(name)})`);
    const all = [...(names ?? []), ...(word && data ? data.tags : [])].filter((name) => !/^\d+$/.test(word) && name.toLowerCase().includes(word.toLowerCase()));
    names = all.map((name) => text.slice(0, text.length - word.length) + spell(name));
  }
  return (
    <div onFocusIn={() => setFocused(true)} onFocusOut={() => setFocused(false)}>
      <TextField {...{ label, hint, error, onInput }} value={text} mono={isFormula} placeholder={input.placeholder} suggestions={names && [...new Set(names)]} />
    </div>
  );
}

/** Takes what is typed into the list on Enter, on a pick, or on leaving the field. */
function List(props: Labelled) {
  const [text, setText] = useState("");
  const items = textsOf(props.value);
  const take = (event: Event) => {
    const typed = event.target instanceof HTMLInputElement ? event.target.value.trim() : "";
    if (!typed) return;
    event.preventDefault();
    props.onChange([...new Set([...items, typed])]);
    setText("");
  };
  return (
    <div class="streams-list" onChange={take} onKeyDown={(event) => event.key === "Enter" && take(event)}>
      <Offering {...props} input={items.length ? { ...props.input, placeholder: "add another" } : props.input} text={text} onInput={setText} />
      {items.length > 0 && (
        <ul aria-label={`Chosen: ${props.label}`}>
          {items.map((item) => (
            <li key={item}>
              <span>{item}</span>
              <Button small kind="quiet" icon="close" label={`Remove ${item}`} onClick={() => props.onChange(items.filter((other) => other !== item))} />
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

/** Some of a few choices, and any other that the list has. */
function Ticks({ input, value, error, onChange }: Props) {
  const id = useId();
  const items = textsOf(value);
  const choices = new Map(input.choices?.map((choice) => [choice[0], choice[1]]));
  for (const item of items) if (!choices.has(item)) choices.set(item, item);
  const note = error ?? input.hint;
  return (
    <fieldset class="streams-ticks" aria-describedby={note && id}>
      <legend>{input.label}</legend>
      {[...choices].map(([choice, label]) => (
        <Checkbox key={choice} label={label} checked={items.includes(choice)} onChange={(on) => onChange(on ? [...items, choice] : items.filter((item) => item !== choice))} />
      ))}
      {note && (
        <div id={id} class={error ? "streams-wide note bad" : "streams-wide note"}>
          {note}
        </div>
      )}
    </fieldset>
  );
}
