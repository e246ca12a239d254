import { useMemo, useState } from "preact/hooks";
import { send } from "../api";
import { count } from "../format";
import { useAction } from "../hooks";
import { Button, Card, CodeEditor, Dialog, Notice, TextField } from "../kit";
import { useTrial } from "../mapping/trial";
import { Description } from "./Description";
import { dialect, placeOf, type Result } from "./model";

/** The editor, which checks what is typed and runs it. */
export function Statements({ text, onInput, onRun }: { text: string; onInput(text: string): void; onRun(): void }) {
  const blank = text.trim() === "";
  const verdict = useTrial<{ problems?: string[] }>("/sql/check", { statements: blank ? "SHOW SCHEMAS" : text });
  const problems = useMemo(() => (verdict.data?.problems ?? []).map(placeOf), [verdict.data]);
  const marks = useMemo(() => problems.filter((p) => p.line), [problems]);
  const [outcome, setOutcome] = useState<{ results: Result[] }>();
  const [section, setSection] = useState<string>();
  const action = useAction();
  const run = () =>
    action.run(async () => {
      setOutcome(undefined);
      const answer = await send<{ results: Result[] }>("POST", "/sql", { statements: text });
      setOutcome(answer);
      if (answer.results.some((r) => r.message)) onInput("");
      onRun();
    });
  const lacking = problems.map((p) => /url: is required.* under sql\.conf\.([\w-]+\.[\w-]+)$/.exec(p.message)?.[1]).find(Boolean);
  const button = (
    <Button kind="primary" icon="play" disabled={blank || (verdict.fresh && problems.length > 0)} busy={action.busy} onClick={run}>
      Run
    </Button>
  );
  return (
    <Card title="Statements" lead="Create, replace, drop or describe a stream. Changes go to the draft; a temporary stream starts at once." actions={button}>
      <CodeEditor short label="Statement text" text={text} onInput={onInput} dialect={dialect} problems={verdict.fresh ? marks : undefined} />
      {problems.length > 0 && !blank ? (
        <Notice tone="bad" title={count(problems.length, "problem")} action={lacking && <Button onClick={() => setSection(lacking)}>Give the address</Button>}>
          {problems.slice(0, 4).map((p) => (p.line ? `Line ${p.line}, column ${p.column}: ${p.message}` : p.message)).join("\n")}
        </Notice>
      ) : (
        <p class="note">Ctrl+Space lists the words and properties, and Tab leaves the editor.</p>
      )}
      <Notice tone="bad">{action.error ?? verdict.error}</Notice>
      {outcome?.results.map((result, i) => (blank || !result.message) && <Outcome key={i} result={result} />)}
      <Notice tone="warn">{blank && outcome?.results.at(-1)?.warnings?.map((text) => text.replace(/^.*?column \d+: /, "")).join("\n")}</Notice>
      {section && <Address section={section} onClose={() => setSection(undefined)} />}
    </Card>
  );
}

function Outcome({ result: { message, streams, schemas, stream } }: { result: Result }) {
  if (stream) return <Description stream={stream} />;
  if (message) return <Notice tone="good">{message}</Notice>;
  const names = (streams ?? schemas ?? []).map((each) => each.name);
  return <Notice title={count(names.length, streams ? "stream" : "schema")}>{names.join(", ")}</Notice>;
}

/** Makes the section of settings that a statement lacks, such as mqtt.default. */
function Address({ section, onClose }: { section: string; onClose(): void }) {
  const [values, setValues] = useState({ url: "", username: "", password: "" });
  const action = useAction();
  const value = Object.fromEntries(Object.entries(values).filter(([, text]) => text));
  const save = async () => (await action.run(() => send("PUT", `/draft/config/sql/conf/${section.replace(".", "/")}`, { value }))) && onClose();
  const field = (key: keyof typeof values) => ({ value: values[key], onInput: (text: string) => setValues({ ...values, [key]: text }) });
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button submit kind="primary" busy={action.busy}>
        Save
      </Button>
    </>
  );
  return (
    <Dialog title="Where statements connect" actions={actions} onSubmit={save} onClose={onClose}>
      <TextField mono required autofocus label="Address" hint="For MQTT, such as mqtt://192.168.0.10:1883. Every statement without a CONF_KEY uses it." {...field("url")} />
      <TextField label="User name" hint="Only if the server asks for a login." {...field("username")} />
      <TextField type="password" autocomplete="new-password" label="Password" {...field("password")} />
      <Notice tone="bad">{action.error}</Notice>
    </Dialog>
  );
}
