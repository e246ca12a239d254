import { useEffect, useRef, useState } from "preact/hooks";
import { send } from "../api";
import { count, dateTime, number } from "../format";
import { useAction } from "../hooks";
import { Button, Empty, Notice, SelectField } from "../kit";
import { type Group, keysOf, type Kind, routeOf, type Settings, type Tried } from "./model";
import { Outcome } from "./Outcome";

const minute = 60e3;
export const spans = Object.entries({ "The last 10 minutes": 10 * minute, "The last hour": 60 * minute, "The last 8 hours": 480 * minute, "The last day": 1440 * minute, "All that is stored": 0 });

const markedIn = (group: Group) => group.lines.flatMap((line) => line.points.filter((point) => point.check)).length;

function titleOf(group: Group): string {
  const marked = markedIn(group);
  return group.name + (marked ? ` (${number(marked)} marked)` : group.lines.length ? "" : " (no results)");
}

interface Props {
  kind: Kind;
  name: string;
  settings: Settings;
  /** Shows any mistakes in the form. */
  isRight(): Promise<boolean>;
}

/** Runs the form over stored data. */
export function Trial({ kind, name, settings, isRight }: Props) {
  const [span, setSpan] = useState(String(60 * minute));
  const [last, setLast] = useState<{ asked: string; lasts: boolean; tried: Tried }>();
  const [chosen, choose] = useState("");
  const [action, abort] = [useAction(), useRef(new AbortController()).current];
  useEffect(() => () => abort.abort(), [abort]);
  const body = { settings, span_ms: Number(span) };
  const run = () =>
    action.run(async () => {
      const { type, after } = keysOf(settings.pattern);
      const lasts = type === "held" || (type === "absence" && !after);
      if (await isRight()) setLast({ asked: JSON.stringify(body), lasts, tried: await send<Tried>("POST", routeOf(name, "try"), body, abort) });
    });

  const tried = last?.tried;
  const group = tried?.groups.find((group) => group.name === chosen) ?? tried?.groups.find(markedIn) ?? tried?.groups[0];
  return (
    <section class="card streams-trial stack" aria-label="Trial">
      <div class="row end">
        <div class="grow">
          <SelectField label="Try on" value={span} choices={spans.map(([title, span]) => [String(span), title] as const)} onChange={setSpan} />
        </div>
        <Button icon="play" busy={action.busy} onClick={run}>
          Try it
        </Button>
      </div>
      <Notice tone="bad">{action.error}</Notice>
      {!tried && (
        <Empty icon="overview" title="See it before you save it">
          A trial runs this form over readings that the gateway has stored, and draws the results over them. Nothing is stored or sent.
        </Empty>
      )}
      {tried && (
        <p class="note" role="status">
          {count(tried.results, "result")} from {count(tried.readings, "reading")}
          {tried.late > 0 && `, of which ${number(tried.late)} came too late`}.{" "}
          {last.asked !== JSON.stringify(body) && <span class="streams-warning">The form has changed since; try it again.</span>}
        </p>
      )}
      {tried?.truncated && <Notice tone="warn">{`That is as much as a trial takes, so it ends at ${dateTime(tried.to)}. Choose fewer tags or a shorter time.`}</Notice>}
      {tried?.last_fault && <Notice tone="warn" title={`${count(tried.faults, "problem")}, the last of which was`}>{tried.last_fault}</Notice>}
      {tried && tried.dropped > 0 && <Notice tone="warn">{`${count(tried.dropped, "match", "matches")} under way had to be dropped. Allow more, under More.`}</Notice>}
      {tried && !group && (
        <Empty icon="search" title={tried.readings ? "No stored tag fits" : "Nothing was stored in this time"}>
          {tried.readings ? "Check the names in the form against the Profiles tab." : "Choose a longer time, or another stream to read."}
        </Empty>
      )}
      {tried && group && (
        <>
          <SelectField
            label={tried.selected > tried.groups.length ? `Show (${number(tried.groups.length)} of ${number(tried.selected)})` : "Show"}
            value={group.name}
            choices={tried.groups.map((group) => [group.name, titleOf(group)] as const)}
            onChange={choose}
          />
          <Outcome key={group.name} kind={kind} lasts={last.lasts} tried={tried} group={group} />
        </>
      )}
    </section>
  );
}
