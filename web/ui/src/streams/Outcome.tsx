import { useMemo, useState } from "preact/hooks";
import { count, dateTime } from "../format";
import { Button, Checkbox, Notice, QualityBadge, SelectField, Table } from "../kit";
import { Chart } from "../tags/trend/Chart";
import { type Range, useHistories } from "../tags/trend/history";
import "../tags/trend/trend.css";
import { figure } from "./figure";
import type { Group, Kind, Result, Tried } from "./model";
import { bandsOf, chartOf, labelOf, rangeOf } from "./plot";

/** A chart has this many colours. */
const maxLines = 4;
const maxRows = 50;

const checks: Record<string, string> = { outOfRange: "out of range", tooFast: "too fast", flatLine: "flat line" };

interface Props {
  kind: Kind;
  /** Whether a match goes on until another result ends it. */
  lasts: boolean;
  tried: Tried;
  group: Group;
}

/** The results of one tag or group, over the readings of one of its inputs. */
export function Outcome({ kind, lasts, tried, group }: Props) {
  const [inputName, setInput] = useState("");
  const [zoom, setZoom] = useState<Range & { of: Tried }>();
  const [ticked, setTicked] = useState<string[]>();
  const input = group.inputs.find(({ name }) => name === inputName) ?? group.inputs[0];
  const whole = useMemo(() => rangeOf(tried, group), [tried, group]);
  const { span, to = 0 } = zoom?.of === tried ? zoom : whole;
  const [history] = useHistories(input && to > 0 ? [input] : [], { span, to });

  const labels = group.lines.map((line) => labelOf(kind, line));
  const shown = (labels.length > maxLines ? ticked : undefined)?.filter((label) => labels.includes(label)) ?? labels.slice(0, maxLines);
  const drawn = JSON.stringify(shown);
  const chart = useMemo(() => {
    const lines = kind === "pattern" ? [] : group.lines.filter((line) => (JSON.parse(drawn) as string[]).includes(labelOf(kind, line)));
    return chartOf(kind, history?.points ?? [], lines);
  }, [kind, group, history, drawn]);
  const gaps = useMemo(() => history?.gaps ?? [], [history]);
  const bands = kind === "pattern" ? bandsOf(group, lasts, tried.to) : undefined;
  const results = useMemo(() => group.lines.flatMap((line) => line.points.map((point) => ({ ...point, line }))).sort((a, b) => b.time - a.time), [group]);
  const marked = kind === "checks" ? results.filter((result) => result.check) : results;
  const valueOf = (result: Result) => (kind === "pattern" ? (result.text === "true" ? "Matched" : "Ended") : (result.text ?? figure(result.number)));

  return (
    <>
      {group.inputs.length > 1 && <SelectField label="Over the readings of" value={input?.name ?? ""} choices={group.inputs.map(({ name }) => name)} onChange={setInput} />}
      {labels.length > maxLines && (
        <div class="row" role="group" aria-label="Lines to draw">
          {labels.map((label) => {
            const isShown = shown.includes(label);
            const tick = (on: boolean) => setTicked(on ? [...shown, label] : shown.filter((other) => other !== label));
            return <Checkbox key={label} label={label} checked={isShown} disabled={!isShown && shown.length >= maxLines} onChange={tick} />;
          })}
        </div>
      )}
      <Notice tone="bad">{history?.error}</Notice>
      <div class="streams-plot" aria-busy={!history || history.state === "searching"}>
        <Chart
          label={`${count(results.length, "result")} over the readings of ${input?.name}, from ${dateTime(to - span)} to ${dateTime(to)}`}
          {...{ ...chart, gaps, bands, to }}
          from={to - span}
          onZoom={(from, to) => setZoom({ span: Math.max(to - from, 1000), to, of: tried })}
        />
      </div>
      <div class="row">
        <span class="grow note">
          {bands && `${count(bands.length, "match", "matches")}, shaded. `}
          {kind === "checks" && `${count(marked.length, "reading")} marked. `}
          Drag across the chart to zoom in.
        </span>
        {zoom?.of === tried && (
          <Button small onClick={() => setZoom(undefined)}>
            Zoom out
          </Button>
        )}
      </div>
      {marked.length > 0 && (
        <div class="card streams-results">
          <Table label="Latest results" headings={["Time", "Result", "Quality"]} tall>
            {marked.slice(0, maxRows).map((result, i) => (
              <tr key={i}>
                <td class="figure">{dateTime(result.time)}</td>
                <td>
                  {kind !== "pattern" && kind !== "checks" && <span class="muted">{labelOf(kind, result.line)} </span>}
                  {valueOf(result)} {result.number !== undefined && result.line.unit}
                  {result.check && <span class="muted"> {checks[result.check] ?? result.check}</span>}
                </td>
                <td>
                  <QualityBadge quality={result.quality ?? "Good"} />
                </td>
              </tr>
            ))}
          </Table>
        </div>
      )}
    </>
  );
}
