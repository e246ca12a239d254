import { useEffect, useRef, useState } from "preact/hooks";
import { send } from "../api";
import { useAction, useEditor } from "../hooks";
import { Button, Dialog, Notice, TextField, toast } from "../kit";
import { type Connection, nounOf, type Option, type Problem, routeOf, type Side, type Trial, type Type } from "./model";
import { OptionField } from "./OptionField";
import { type Input, inputOf, valueAt, valueOf, withValue } from "./settings";
import { TestSteps } from "./TestSteps";

interface Props {
  side: Side;
  type: Type;
  existing?: Connection;
  /** The names in use. */
  taken: string[];
  onFind(name: string): void;
  onClose(): void;
}

/** The field at which a problem shows: its own, the list that it is in, or the first below it. */
function fieldOf({ key }: Problem, fields: Option[]) {
  const below = fields.filter((f) => f.key.startsWith(key + "."));
  return fields.find((f) => (key + ".").startsWith(f.key + ".")) ?? below.find((f) => f.short) ?? below[0];
}

function nameProblem(name: string, taken: string[], side: Side) {
  if (!/^[A-Za-z0-9][\w-]{0,63}$/.test(name)) return 'Give it a name of letters, digits, "-" and "_".';
  return taken.includes(name) ? `There is already a ${nounOf(side)} of this name.` : undefined;
}

export function ConnectionForm({ side, type, existing, taken, onFind, onClose }: Props) {
  const { fields } = type;
  // These follow the draft, so that a field that was left alone keeps what someone else gave it.
  const original = existing?.settings ?? { type: type.type };
  const [typedName, setName] = useState(existing?.name ?? "");
  const [edits, setEdits] = useState<Record<string, Input>>({});
  const [nameError, setNameError] = useState<string>();
  const [problems, setProblems] = useState<Problem[]>([]);
  const [trial, setTrial] = useState<Trial>();
  const [more, setMore] = useState(false);
  const [edit, saving, testing] = [useEditor(), useAction(), useAction()];
  const body = useRef<HTMLDivElement>(null);
  const test = useRef<AbortController>(null);

  const name = typedName.trim();
  const settings = fields.reduce((all, f) => (f.key in edits ? withValue(all, f.key, valueOf(f, edits[f.key] ?? ""), fields) : all), original);
  const inputAt = (f: Option) => edits[f.key] ?? inputOf(f, valueAt(original, f.key, fields));
  const findNext = !existing && type.finder;

  useEffect(() => () => test.current?.abort(), []);
  const [reports, setReports] = useState(0);
  useEffect(() => body.current?.querySelector<HTMLElement>(":has(.note.bad):is(.field, .connections-rows) :is(input, select, textarea)")?.focus(), [reports]);

  /** Shows what is wrong, and reports whether all is well. */
  const report = (found: Problem[]) => {
    setProblems(found);
    setReports((n) => n + 1);
    if (found.some((p) => fieldOf(p, fields) && !fieldOf(p, fields)?.usual)) setMore(true);
    return found.length === 0;
  };
  const named = () => {
    const problem = existing ? undefined : nameProblem(name, taken, side);
    setNameError(problem);
    setReports((n) => n + 1);
    return !problem;
  };
  /** A test says nothing about settings that have changed since. */
  const forgetTest = () => {
    test.current?.abort();
    setTrial(undefined);
  };
  const runTest = () => {
    forgetTest();
    const { signal } = (test.current = new AbortController());
    return testing.run(async () => {
      try {
        const result = named() && (await send<Trial>("POST", routeOf(side, name, "test"), { settings }, { signal }));
        if (result && report(result.problems)) setTrial(result);
      } catch (error) {
        if (!signal.aborted) throw error;
      }
    });
  };
  const save = () =>
    saving.run(async () => {
      if (!named() || !report((await send<{ problems: Problem[] }>("POST", routeOf(side, name, "check"), { settings })).problems)) return;
      await edit(existing ? "PUT" : "POST", routeOf(side, name), { settings });
      if (findNext) return onFind(name);
      toast(`Saved ${name} in the draft`);
      onClose();
    });

  const control = (field: Option) => {
    const own = problems.filter((p) => fieldOf(p, fields) === field);
    const input = (value: Input) => {
      setEdits((old) => ({ ...old, [field.key]: value }));
      setProblems((old) => old.filter((p) => !own.includes(p)));
      forgetTest();
    };
    const error = own.map((p) => p.text.replace(/^is /, "This is ").replace(/^(must|needs|has|takes|cannot|belongs) /, "It $1 ")).join("; ");
    return <OptionField key={field.key} field={field} value={inputAt(field)} error={error || undefined} onInput={input} />;
  };
  const others = fields.filter((f) => !f.usual);
  const given = others.filter((f) => inputAt(f).length > 0).length;
  const actions = (
    <>
      <Button icon="play" busy={testing.busy} onClick={runTest}>
        Test
      </Button>
      <span class="grow" />
      <Button onClick={onClose}>Cancel</Button>
      <Button submit kind="primary" busy={saving.busy}>
        {findNext ? "Save and find tags" : "Save"}
      </Button>
    </>
  );
  return (
    <Dialog wide title={existing ? `${name} (${type.title})` : `New ${type.title} ${nounOf(side)}`} actions={actions} onSubmit={save} onClose={onClose}>
      <Notice tone="bad">{saving.error ?? problems.flatMap((p) => (fieldOf(p, fields) ? [] : [p.key ? `${p.key}: ${p.text}` : p.text])).join("\n")}</Notice>
      <div ref={body} class="connections-form">
        <div class="stack">
          <div class="connections-fields">
            {!existing && (
              <TextField
                label="Name"
                autofocus
                value={typedName}
                placeholder={side === "sources" ? "such as press1" : "such as cloud"}
                error={nameError}
                onInput={(text) => {
                  setName(text);
                  setNameError(undefined);
                  forgetTest();
                }}
              />
            )}
            {fields.filter((f) => f.usual).map(control)}
          </div>
          <details open={more} onToggle={(event) => setMore(event.currentTarget.open)}>
            <summary>More{given > 0 && <span class="note"> ({given} set)</span>}</summary>
            {more &&
              [...new Set(others.map((f) => f.group))].map((group) => (
                <fieldset key={group} class="connections-group">
                  <legend>{group}</legend>
                  <div class="connections-fields">{others.filter((f) => f.group === group).map(control)}</div>
                </fieldset>
              ))}
          </details>
        </div>
        <TestSteps trial={trial} action={testing} source={name} settings={settings} onAgain={runTest} />
      </div>
    </Dialog>
  );
}
