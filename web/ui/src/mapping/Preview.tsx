import { useState } from "preact/hooks";
import { dateTime } from "../format";
import type { Load } from "../hooks";
import { Badge, Button, Card, Code, Loading, Notice, QualityBadge, Segments, TextField } from "../kit";
import { href, usePlace } from "../router";
import { type Fault, Faults, sentenceOf } from "./Faults";
import { Graph, type GraphNode } from "./Graph";
import { type Problem, useTrial } from "./trial";

export interface Previewed {
  problems?: Problem[];
  tag: string;
  choices?: string[];
  sample?: string;
  quality: string;
  time: string;
  missing?: string[];
  faults?: Fault[];
  sentence: string;
  graph?: GraphNode[];
  turtle: string;
  jsonld: string;
}

/** Shows the tag that ?tag= names, or else one of the gateway's choice. */
export function PreviewTab() {
  const [tag, setTag] = useState(usePlace().query.get("tag") ?? "");
  const show = (tag: string) => {
    setTag(tag);
    document.querySelector("main")?.scrollTo(0, 0);
  };
  return (
    <>
      <Preview tag={tag} onTag={setTag} load={useTrial<Previewed>("/preview", { tag })} />
      <Faults onTag={show} />
    </>
  );
}

const views = ["Picture", "Turtle", "JSON-LD"];

export function Preview({ tag, onTag, load, startWith = "Picture" }: { tag: string; onTag(tag: string): void; load: Load<Previewed>; startWith?: string }) {
  const [view, setView] = useState(startWith);
  const { data, error } = load;
  const actions = (
    <>
      <TextField label="Tag to preview" hideLabel type="search" placeholder="Find a tag" value={tag} suggestions={data?.choices ?? []} onInput={onTag} />
      <Button icon="refresh" label="Take the latest value" onClick={load.reload} />
    </>
  );
  return (
    <Card title="Preview" lead="What a value will say, once the draft is applied." actions={actions}>
      {error ? (
        <Notice tone="warn">{error}</Notice>
      ) : !data ? (
        <Loading />
      ) : data.problems ? (
        <p class="muted">The preview is back once the template has no errors.</p>
      ) : (
        <>
          <Sentence {...data} />
          {data.faults && <Notice tone={data.faults.every((fault) => fault.warning) ? "warn" : "bad"}>{data.faults.slice(0, 8).map(sentenceOf).join("\n")}</Notice>}
          <Segments label="Show it as" value={view} choices={views} onChange={setView} />
          {view === "Picture" && <Graph nodes={data.graph ?? []} />}
          {view === "Turtle" && <Code label="Turtle">{data.turtle}</Code>}
          {view === "JSON-LD" && (data.jsonld ? <Code label="JSON-LD">{data.jsonld}</Code> : <Notice>JSON-LD cannot hold this template's triple terms.</Notice>)}
        </>
      )}
    </Card>
  );
}

function Sentence({ sentence, sample, quality, time, tag, missing }: Previewed) {
  return (
    <div>
      <p class="mapping-sentence">{sentence}</p>
      <p class="row muted">
        {sample ? <Badge tone="warn">Sample</Badge> : <QualityBadge quality={quality} />}
        <span>{sample ?? `A real value of ${tag}, from ${dateTime(time)}.`}</span>
        {missing && <a href={href(["tags"], { q: tag })}>{`It has no ${missing.join(" and no ")}.`}</a>}
      </p>
    </div>
  );
}
