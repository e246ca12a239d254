import { useEffect, useRef, useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { send } from "../api";
import { useAction, useEditor, useSettled } from "../hooks";
import { Button, Form, Notice, TextField, toast } from "../kit";
import { go, href } from "../router";
import { blank, formOf, placed, repeatedNames, settingsOf, valueAt, withValue } from "./form";
import { type Checked, type Derived, inputsOf, type Kind, kinds, type Listing, outputsOf, routeOf, type Settings } from "./model";
import { SectionCard, sentence, shows } from "./SectionCard";
import { sectionsOf } from "./sections";
import { SendTo } from "./SendTo";
import { Trial } from "./Trial";

const fine: Checked = { problems: [], warnings: [] };
/** Stands for the stream until it has a name. */
const unnamed = "new-stream";

function nameProblem(name: string, taken: string[]) {
  if (!/^[A-Za-z0-9][\w-]{0,63}$/.test(name)) return 'Give it a name of letters, digits, "-" and "_".';
  return taken.includes(name) ? "There is already a stream of this name." : undefined;
}

/** Has the gateway check settings once they stop changing. checkNow does not wait. */
function useCheck(name: string, settings: Settings, enabled: boolean) {
  const [checked, setChecked] = useState(fine);
  const asked = useSettled(JSON.stringify([name, settings]), 400);
  useEffect(() => {
    const [[name, settings], abort] = [JSON.parse(asked) as [string, Settings], new AbortController()];
    // A failure is reported by checkNow, when it matters.
    if (enabled) send<Checked>("POST", routeOf(name, "check"), { settings }, abort).then(setChecked, () => undefined);
    return () => abort.abort();
  }, [asked, enabled]);
  const checkNow = async () => {
    const now = enabled ? await send<Checked>("POST", routeOf(name, "check"), { settings }) : fine;
    setChecked(now);
    return now.problems.length === 0;
  };
  return { checked, checkNow };
}

/** What each sink reads with the ticks of this form. A tick follows the stream's name as that is typed. */
function useSinks(listing: Listing, name: string, before: string[], outputs: string[]) {
  const [ticks, setTicks] = useState<Record<string, Record<string, boolean>>>({});
  const idOf = (stream: string) => (stream === name ? "/" : stream === `${name}-late` ? "/late" : stream);
  const from = (sink: string, present: string[]) => {
    const offered = [...new Set([...present, ...listing.readable, ...outputs])].filter((stream) => outputs.includes(stream) || !before.includes(stream));
    return offered.filter((stream) => ticks[sink]?.[idOf(stream)] ?? present.includes(stream));
  };
  return {
    sinks: Object.fromEntries(Object.entries(listing.sinks).map(([sink, present]) => [sink, from(sink, present)])),
    onChange: (sink: string, stream: string, sent: boolean) => setTicks((old) => ({ ...old, [sink]: { ...old[sink], [idOf(stream)]: sent } })),
  };
}

export function Editor({ kind, existing, listing }: { kind: Kind; existing?: Derived; listing: Listing }) {
  const readOnly = !useAdmin();
  const [original] = useState(existing?.settings ?? {});
  const [form, setForm] = useState(existing ? formOf(original) : blank[kind]);
  const [typedName, setName] = useState(existing?.name ?? "");
  // Until the user asks for something, a field that is still empty is no mistake.
  const [asked, setAsked] = useState({ times: 0, toSave: false });
  const [edit, saving] = [useEditor(), useAction()];
  const frame = useRef<HTMLDivElement>(null);

  const nameError = existing ? undefined : nameProblem(typedName.trim(), listing.readable);
  const name = nameError ? unnamed : typedName.trim();
  const settings = settingsOf(form, original);
  const { checked, checkNow } = useCheck(name, settings, !readOnly);
  const [before, outputs] = [existing ? outputsOf(name, original) : [], outputsOf(name, settings)];
  const sending = useSinks(listing, name, before, outputs);

  const sections = sectionsOf(kind, form, listing.readable.filter((stream) => !before.includes(stream)));
  const found = [...checked.problems.map((problem) => placed(form, problem)), ...repeatedNames(form)];
  const problems = found.filter(({ key }) => asked.times > 0 || (sections.some((section) => shows(section, { key, text: "" })) && /\w/.test(JSON.stringify(valueAt(form, key)) ?? "")));
  const editing = { form, problems, readOnly, warnings: checked.warnings.map((warning) => placed(form, warning)), set: (key: string, value: unknown) => setForm((old) => withValue(old, key, value)) };
  const elsewhere = problems.filter((problem) => !sections.some((section) => shows(section, problem)));

  useEffect(() => {
    if (asked.times > 0) frame.current?.querySelector<HTMLElement>(":has(> .note.bad) :is(input, select)")?.focus();
  }, [asked]);
  const isRight = async (toSave: boolean) => {
    const right = (await checkNow()) && repeatedNames(form).length === 0;
    setAsked((old) => ({ times: old.times + 1, toSave: old.toSave || toSave }));
    return right;
  };
  const save = () =>
    saving.run(async () => {
      if (readOnly || !(await isRight(true)) || nameError) return;
      await edit(existing ? "PUT" : "POST", routeOf(name), { settings, sinks: sending.sinks });
      toast(`Saved ${name} in the draft`);
      go(["streams"]);
    });

  const labelOf = (stream: string) => (stream === name ? "The results" : stream === `${name}-late` ? "Readings that came too late" : `The route to ${stream}`);
  const offered = [...outputs.map((stream): [string, string] => [stream, labelOf(stream)]), ...inputsOf(settings).map((stream): [string, string] => [stream, `All of ${stream}`])];
  return (
    <Form onSubmit={save}>
      <div class="row streams-head">
        <h2 class="grow clip">{existing ? `${name} (${kinds[kind].title.toLowerCase()})` : `New ${kinds[kind].title.toLowerCase()}`}</h2>
        <Button href={href(["streams"])}>{readOnly ? "Back" : "Cancel"}</Button>
        {!readOnly && (
          <Button submit kind="primary" busy={saving.busy}>
            Save
          </Button>
        )}
        <Notice tone="bad">{saving.error ?? elsewhere.map((problem) => (problem.key ? `${problem.key}: ${problem.text}` : sentence([problem]))).join("\n")}</Notice>
      </div>
      <div class="streams-editor">
        <div ref={frame} class="card">
          {!existing && (
            <div class="streams-section">
              <TextField label="Name" autofocus value={typedName} placeholder="such as minute" error={typedName || asked.toSave ? nameError : undefined} onInput={setName} />
            </div>
          )}
          {sections.map((section) => (
            <SectionCard key={section.title} section={section} editing={editing} />
          ))}
          <SendTo {...sending} streams={offered} readOnly={readOnly} />
          {existing && existing.pending !== "add" && !readOnly && outputs.includes(`${name}-late`) && (
            <p class="streams-section note">A change of the window, formula, pattern, groups or time discards what is under way when you apply it. Stored results stay.</p>
          )}
        </div>
        <Trial kind={kind} name={name} settings={settings} isRight={() => isRight(false)} />
      </div>
    </Form>
  );
}
