import { useState } from "preact/hooks";
import { send } from "../api";
import { count, dateTime } from "../format";
import { useAction } from "../hooks";
import { Button, Card, Code, Empty, Notice, SelectField } from "../kit";
import { href } from "../router";
import { type Derived, routeOf, type Tried } from "./model";
import { graphSummaryOf } from "./summary";
import { spans } from "./Trial";

/** A stream with a query, shapes or a graph pattern. It has no form, and can be tried. */
export function GraphStream({ stream: { name, settings } }: { stream: Derived }) {
  const [span, setSpan] = useState(String(spans[0]?.[1]));
  const [tried, setTried] = useState<Tried>();
  const action = useAction();
  const run = () => action.run(async () => setTried(await send<Tried>("POST", routeOf(name, "try"), { settings, span_ms: Number(span) })));
  return (
    <div class="stack">
      <div class="row streams-head">
        <h2 class="grow clip">{name}</h2>
        <Button href={href(["streams"])}>Back</Button>
      </div>
      <p class="note">{graphSummaryOf(settings)}. Edit it in the configuration's text, on the System page.</p>
      <div class="row end">
        <SelectField label="Try on" value={span} choices={spans.map(([title, span]) => [String(span), title] as const)} onChange={setSpan} />
        <Button icon="play" busy={action.busy} onClick={run}>
          Try it
        </Button>
      </div>
      <Notice tone="bad">{action.error}</Notice>
      {tried?.truncated && <Notice tone="warn">{`That is as much as a trial takes, so it ends at ${dateTime(tried.to)}. Choose a shorter time.`}</Notice>}
      {tried?.last_fault && <Notice tone="warn" title={`${count(tried.faults, "problem")}, the last of which was`}>{tried.last_fault}</Notice>}
      {!tried?.outputs && (
        <Empty icon="search" title={tried ? `No results from ${count(tried.readings, "reading")}` : "See what it yields"}>
          A trial runs the stream over what the gateway has stored. Nothing is stored or sent.
        </Empty>
      )}
      {tried?.outputs?.map(({ stream, messages, latest }) => (
        <Card key={stream} title={`${stream}: ${count(messages, "message")}`}>
          <div class="stack">
            {latest.map((text, i) => (
              <Code key={i} label={`Latest message ${i + 1} of ${stream}`}>
                {text}
              </Code>
            ))}
          </div>
        </Card>
      ))}
    </div>
  );
}
