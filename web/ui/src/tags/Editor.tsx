import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { matching } from "./choices";
import type { Column } from "./columns";
import type { Spot } from "./selection";

/** How an edit ended: with a move of the cursor, by filling the selection, or by the focus going elsewhere. */
export type Ending = Spot | "fill" | "blur";

interface Props {
  column: Column;
  start: string;
  offered?: string[];
  /** text is absent if the edit is dropped. */
  onEnd(text: string | undefined, ending: Ending): void;
}

/** A field over a cell, with a list of what it might be given. */
export function Editor({ column, start, offered, onEnd }: Props) {
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState(start);
  const [chosen, setChosen] = useState(-1);
  const [upward, setUpward] = useState(false);
  const choices = matching(offered, text, 8);
  useLayoutEffect(() => {
    const [field, grid] = [input.current, input.current?.closest("[role=grid]")];
    field?.focus({ preventScroll: true });
    if (field && grid) setUpward(grid.getBoundingClientRect().bottom - field.getBoundingClientRect().bottom < 250);
  }, []);

  const keyDown = (event: KeyboardEvent) => {
    const result = choices[chosen] ?? input.current?.value.trim();
    const step = event.shiftKey ? -1 : 1;
    const arrow = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (event.key === "Enter") onEnd(result, event.ctrlKey || event.metaKey ? "fill" : { row: step, column: 0 });
    else if (event.key === "Tab") onEnd(result, { row: 0, column: step });
    else if (event.key === "Escape") onEnd(undefined, { row: 0, column: 0 });
    else if (arrow && choices.length) setChosen(((chosen + 1 + arrow + choices.length + 1) % (choices.length + 1)) - 1);
    else if (arrow) onEnd(result, { row: arrow, column: 0 });
    else return;
    event.preventDefault();
  };
  const pick = (value: string) => (event: Event) => {
    event.preventDefault();
    onEnd(value, { row: 0, column: 0 });
  };
  return (
    <div class="tags-editor">
      <input
        ref={input}
        role="combobox"
        value={text}
        autocomplete="off"
        spellcheck={false}
        aria-label={column.title}
        aria-autocomplete="list"
        aria-expanded={choices.length > 0}
        aria-controls="tags-choices"
        aria-activedescendant={choices[chosen] && `tags-choice-${chosen}`}
        onInput={(event) => {
          setText(event.currentTarget.value);
          setChosen(-1);
        }}
        onKeyDown={keyDown}
        onBlur={(event) => document.hasFocus() && onEnd(event.currentTarget.value.trim(), "blur")}
      />
      <div id="tags-choices" role="listbox" class={upward ? "tags-choices upward" : "tags-choices"} aria-label="Suggestions" hidden={!choices.length}>
        {choices.map((value, i) => (
          <div key={value} id={`tags-choice-${i}`} role="option" aria-selected={i === chosen} onMouseDown={pick(value)}>
            {value}
          </div>
        ))}
      </div>
    </div>
  );
}
