import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../kit";
import { Control } from "./Control";
import { valueAt } from "./form";
import { type Checked, inputsOf, listOf, type Problem, type Settings } from "./model";
import type { Input, Rows, Section } from "./sections";

/** A form as it stands. */
export interface Editing extends Checked {
  form: Settings;
  readOnly: boolean;
  set(key: string, value: unknown): void;
}

const isAt = (key: string, problem: Problem) => (problem.key + ".").startsWith(key + ".");
const inputsIn = ({ inputs, rows }: Section) => [...inputs, ...(rows?.rows.flat() ?? [])];

/** Whether a section has a place to show a problem. */
export function shows(section: Section, problem: Problem): boolean {
  const { rows } = section;
  return inputsIn(section).some((input) => isAt(input.key, problem)) || Boolean(rows?.rows.some((_, i) => problem.key === `${rows.key}.${i}`));
}

export function sentence(problems: Problem[]): string | undefined {
  const text = problems.map((p) => p.text.replace(/^is /, "this is ").replace(/^(must|needs|has|says|names|cannot|applies|does|writes) /, "it $1 ")).join("; ");
  return text ? text.charAt(0).toUpperCase() + text.slice(1) : undefined;
}

/** Starts open if a field in it has a value, and opens when one has a problem. */
function Fold({ title, inputs, editing, children }: { title: string; inputs: Input[]; editing: Editing; children: ComponentChildren }) {
  const [open, setOpen] = useState(inputs.some(({ key }) => key !== "aggregate" && valueAt(editing.form, key) !== undefined));
  const isWrong = editing.problems.some((problem) => inputs.some(({ key }) => key !== "aggregate" && isAt(key, problem)));
  return (
    <details class="streams-fold" open={open || isWrong} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{title}</summary>
      <div class="stack">{children}</div>
    </details>
  );
}

function Controls({ inputs, editing }: { inputs: Input[]; editing: Editing }) {
  const { form, problems, warnings, set } = editing;
  const grid = (some: Input[]) => (
    <fieldset class="streams-fields" disabled={editing.readOnly} role="presentation">
      {some.map((input) => {
        const at = (all: Problem[]) => sentence(all.filter((problem) => isAt(input.key, problem)));
        return <Control key={input.key} input={input} value={valueAt(form, input.key)} from={inputsOf(form)} error={at(problems)} warning={at(warnings)} onChange={(value) => set(input.key, value)} />;
      })}
    </fieldset>
  );
  const [usual, others] = [inputs.filter((input) => !input.more), inputs.filter((input) => input.more)];
  return (
    <>
      {usual.length > 0 && grid(usual)}
      {others.length > 0 && (
        <Fold title="More" inputs={others} editing={editing}>
          {grid(others)}
        </Fold>
      )}
    </>
  );
}

function RowList({ rows: { key, noun, blank, least, rows }, editing }: { rows: Rows; editing: Editing }) {
  const items = listOf(valueAt(editing.form, key));
  const swap = (i: number) => editing.set(key, items.with(i - 1, items[i]).with(i, items[i - 1]));
  return (
    <>
      {rows.map((inputs, i) => {
        const title = `${noun} ${i + 1}`;
        const error = sentence(editing.problems.filter((problem) => problem.key === `${key}.${i}` && !inputs.some((input) => input.key === problem.key)));
        return (
          <div key={i} class="streams-row stack" role="group" aria-label={title}>
            <div class="row">
              <span class="grow note">{title}</span>
              {!editing.readOnly && i > 0 && <Button small kind="quiet" icon="up" label={`Move ${title} up`} onClick={() => swap(i)} />}
              {!editing.readOnly && rows.length > least && <Button small kind="quiet" icon="trash" label={`Remove ${title}`} onClick={() => editing.set(key, items.toSpliced(i, 1))} />}
            </div>
            <Controls inputs={inputs} editing={editing} />
            {error && <div class="note bad">{error}</div>}
          </div>
        );
      })}
      {!editing.readOnly && (
        <div>
          <Button small icon="plus" onClick={() => editing.set(key, [...items, blank])}>
            Add a {noun}
          </Button>
        </div>
      )}
    </>
  );
}

export function SectionCard({ section, editing }: { section: Section; editing: Editing }) {
  const { title, lead, rows, inputs, folded } = section;
  const body = (
    <>
      {lead && <p class="note">{lead}</p>}
      <Controls inputs={inputs.slice(0, rows ? 1 : undefined)} editing={editing} />
      {rows && <RowList rows={rows} editing={editing} />}
      {rows && <Controls inputs={inputs.slice(1)} editing={editing} />}
    </>
  );
  return (
    <section class="streams-section stack" aria-label={title}>
      {folded ? (
        <Fold title={title} inputs={inputsIn(section)} editing={editing}>
          {body}
        </Fold>
      ) : (
        <>
          <h3>{title}</h3>
          {body}
        </>
      )}
    </section>
  );
}
