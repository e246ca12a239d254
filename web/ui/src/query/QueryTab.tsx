import { useEffect, useRef, useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { messageOf, send } from "../api";
import { Cell, useCell } from "../cell";
import { count } from "../format";
import { useLoad } from "../hooks";
import { Button, Card, CodeEditor, Loaded, Loading, Notice, SelectField, TextField } from "../kit";
import { dialectOf, type Vocabulary } from "../mapping/dialect";
import { type Problem, useTrial } from "../mapping/trial";
import { KeepDialog } from "./KeepDialog";
import type { Answer, Checked, Example, Guide, Scope } from "./model";
import "./query.css";
import { Results } from "./Results";

const periods = [
  ["", "The latest values"],
  ["1m", "The last minute"],
  ["5m", "The last 5 minutes"],
  ["1h", "The last hour"],
  ["8h", "The last 8 hours"],
  ["24h", "The last 24 hours"],
  ["168h", "The last 7 days"],
] as const;

const keywords = `SELECT DISTINCT ASK DESCRIBE FROM NAMED OPTIONAL FILTER UNION MINUS NOT EXISTS IN VALUES GRAPH SERVICE SILENT GROUP BY HAVING ORDER ASC DESC LIMIT
  OFFSET COUNT SUM AVG MIN MAX SAMPLE GROUP_CONCAT REGISTER RSTREAM ISTREAM DSTREAM WINDOW ON RANGE STEP`;

interface Work {
  query: string;
  from: string;
  stream: string;
  tags: string;
}

/** What is being written outlasts a visit to another page. */
const work = new Cell<Work | undefined>(undefined);
const workOf = (example?: Example): Work => ({ query: example?.query ?? "", from: example?.from ?? "", stream: "", tags: "" });

function scopeOf({ from, stream, tags }: Work): Scope {
  const names = tags.split(",").flatMap((name) => name.trim() || []);
  return { from, streams: stream ? [stream] : undefined, tags: names.length ? names : undefined };
}

const none: Problem[] = [];

export function QueryTab() {
  const guide = useLoad<Guide>("/query");
  const words = useLoad<Vocabulary>("/template");
  return <Loaded load={guide}>{(guide) => <Loaded load={words}>{(words) => <Desk guide={guide} vocabulary={{ ...words, variables: [] }} />}</Loaded>}</Loaded>;
}

/** Runs one query at a time, and gives it up when another starts or the page is left. */
function useRun() {
  const [state, setState] = useState<{ busy?: boolean; answer?: Answer; error?: string }>({});
  const running = useRef<AbortController>(null);
  useEffect(() => () => running.current?.abort(), []);
  const run = (asked: Work) => {
    running.current?.abort();
    const { signal } = (running.current = new AbortController());
    setState({ busy: true });
    send<Answer>("POST", "/query", { query: asked.query, ...scopeOf(asked) }, { signal }).then(
      (answer) => setState({ answer }),
      (error: unknown) => signal.aborted || setState({ error: messageOf(error) }),
    );
  };
  const stop = () => {
    running.current?.abort();
    setState({});
  };
  return { ...state, run, stop };
}

function Desk({ guide, vocabulary }: { guide: Guide; vocabulary: Vocabulary }) {
  const admin = useAdmin();
  const now = useCell(work) ?? workOf(guide.examples[0]);
  const change = (part: Partial<Work>) => work.set({ ...(work.value ?? workOf(guide.examples[0])), ...part });
  const checked = useTrial<Checked>("/query/check", { query: now.query });
  const problems = now.query.trim() ? checked.data?.problems : undefined;
  const { busy, answer, error, run, stop } = useRun();
  const [view, setView] = useState("Table");
  const [keeping, setKeeping] = useState(false);
  const example = guide.examples.find(({ query }) => query === now.query);
  const choose = (title: string) => {
    const chosen = workOf(guide.examples.find((e) => e.title === title));
    work.set(chosen);
    run(chosen);
  };
  const unfit = !now.query.trim() || (checked.fresh && problems !== undefined);
  const start = () => unfit || run(work.value ?? now);
  const runByKey = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    start();
  };
  const examples = [...(example ? [] : [["", "Choose an example"] as const]), ...guide.examples.map((e) => e.title)];
  return (
    <>
      <Card
        title="Query"
        lead="Ask a question across tags, in SPARQL."
        actions={<SelectField hideLabel label="Example" value={example?.title ?? ""} choices={examples} onChange={choose} />}
      >
        <div class="query-editor" onKeyDownCapture={runByKey}>
          <CodeEditor label="Query text" text={now.query} dialect={dialectOf(vocabulary, () => work.value?.query ?? "", keywords)} problems={checked.fresh ? (problems ?? none) : undefined} onInput={(query) => change({ query })} />
        </div>
        {problems && (
          <Notice tone="bad" title={`The query has ${count(problems.length, "error")}`}>
            {problems.slice(0, 4).map((p) => `Line ${p.line}: ${p.message}`).join("\n")}
          </Notice>
        )}
        <div class="row end query-scope">
          <SelectField label="Look at" value={now.from} choices={periods} disabled={checked.data?.windowed} onChange={(from) => change({ from })} />
          <SelectField label="Stream" value={now.stream} choices={[["", "From sources"], ...guide.streams]} disabled={checked.data?.windowed} onChange={(stream) => change({ stream })} />
          <TextField label="Tags" placeholder="All, or press/*" value={now.tags} onInput={(tags) => change({ tags })} />
          <span class="grow" />
          {admin && (
            <Button disabled={unfit} onClick={() => setKeeping(true)}>
              Keep it running
            </Button>
          )}
          <Button kind="primary" icon="play" label="Run (Ctrl+Enter)" disabled={unfit} busy={busy} onClick={start}>
            Run
          </Button>
        </div>
      </Card>
      {busy && (
        <Card>
          <Loading>
            Running… <Button small onClick={stop}>Stop</Button>
          </Loading>
        </Card>
      )}
      {error && !problems && (
        <Notice tone="bad" title="The query failed">
          {error}
        </Notice>
      )}
      {answer && <Results answer={answer} view={view} onView={setView} />}
      {keeping && <KeepDialog query={now.query} scope={scopeOf(now)} windowed={checked.data?.windowed} onClose={() => setKeeping(false)} />}
    </>
  );
}
