import { useRef, useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { count } from "../format";
import { useAction, useEditor, useLoad } from "../hooks";
import { Badge, Button, Card, CodeEditor, Loaded, Notice, SelectField, TextField, toast } from "../kit";
import { dialectOf, type Vocabulary } from "./dialect";
import { Preview, type Previewed } from "./Preview";
import { type Problem, useTrial } from "./trial";

interface Template {
  name: string;
  text?: string;
}

interface Templates extends Vocabulary {
  current: Template;
  builtins: Template[];
}

const descriptions: Record<string, string> = {
  sosa: "SOSA, compact",
  "sosa-qudt": "SOSA with a QUDT result",
  saref: "SAREF 4.1",
  saref3: "SAREF 3",
};

export function TemplateTab() {
  const load = useLoad<Templates>("/template");
  return <Loaded load={load}>{(templates) => <Workbench {...templates} />}</Loaded>;
}

function Workbench({ current, builtins, ...vocabulary }: Templates) {
  const admin = useAdmin();
  const isBuiltin = (name: string) => builtins.some((b) => b.name === name);
  const [base, setBase] = useState(current);
  const [text, setText] = useState(current.text ?? "");
  const written = useRef(text);
  written.current = text;
  const [file, setFile] = useState(isBuiltin(current.name) ? "plant.rq" : current.name);
  const [tag, setTag] = useState("");
  const preview = useTrial<Previewed>("/preview", { tag, template: text });
  const problems = preview.data?.problems;
  const edit = useEditor();
  const action = useAction();
  const known = isBuiltin(current.name) ? builtins : [current, ...builtins];
  const own = !isBuiltin(base.name) || text !== base.text;
  const chosen = own ? { name: file.trim(), text } : base;
  const inUse = chosen.name === current.name && chosen.text === current.text;
  const choose = (name: string) => {
    const template = known.find((t) => t.name === name) ?? current;
    setBase(template);
    setText(template.text ?? "");
  };
  const save = async () => {
    if (await action.run(() => edit("PUT", "/template", chosen))) {
      setBase(chosen);
      toast(`The draft uses the template ${chosen.name}.`);
    }
  };
  const choices = known.map((t) => [t.name, descriptions[t.name] ? `${t.name}: ${descriptions[t.name]}` : t.name] as const);
  return (
    <>
      <Card title="Template" lead="The shape in which values are sent, as RDF. The default suits most sites; change it if those who get the data ask you to.">
        <div class="row end">
          <SelectField label="Start from" value={base.name} choices={choices} onChange={choose} />
          {admin && own && <TextField mono label="Save as" value={file} onInput={setFile} />}
          <span class="grow" />
          {inUse && <Badge tone="good">In use</Badge>}
          {admin && (
            <Button kind="primary" disabled={inUse || problems !== undefined} busy={action.busy} onClick={save}>
              {own ? "Save and use" : "Use this template"}
            </Button>
          )}
        </div>
        <Notice tone="bad">{action.error}</Notice>
        <CodeEditor label="Template text" text={text} onInput={setText} dialect={dialectOf(vocabulary, () => written.current)} problems={preview.fresh ? (problems ?? none) : undefined} />
        {problems ? (
          <Notice tone="bad" title={`The template has ${count(problems.length, "error")}`}>
            {problems.slice(0, 4).map((p) => `Line ${p.line}: ${p.message}`).join("\n")}
          </Notice>
        ) : (
          <p class="note">Type ? for a variable, or a prefix such as sosa: for a term. Ctrl+Space lists them all, and Tab leaves the editor. To work out a term, end with WHERE {"{ BIND (… AS ?name) }"}.</p>
        )}
      </Card>
      <Preview tag={tag} onTag={setTag} load={preview} startWith="Turtle" />
    </>
  );
}

const none: Problem[] = [];
