import { useMemo, useState } from "preact/hooks";
import { count, dateTime } from "../../format";
import { Button, Notice, QualityBadge, Segments, Table } from "../../kit";
import { Chart } from "./Chart";
import { type History, levelsOf, type Line, maxLevels, onLevels, type Point, type Range, useHistories } from "./history";
import "./trend.css";

const minute = 60e3;
const spans = { "5 min": 5 * minute, "1 h": 60 * minute, "8 h": 480 * minute, "1 day": 1440 * minute, "7 days": 10080 * minute };

const valueOf = (point: Point) => point.text ?? point.number?.toString();

function plan(lines: Line[], histories: (History | undefined)[]) {
  const levels = levelsOf(histories.flatMap((history) => history?.points ?? []));
  const series = lines.map(({ name, label, unit }, i) => {
    const points = histories[i]?.points ?? [];
    if (!levels) return { label: label ?? name, unit, points };
    // A state holds until another reading or a Stale mark ends it.
    const [last, now] = [points.at(-1), Math.min(histories[i]?.to ?? 0, Date.now())];
    const held = last && !last.quality && last.time < now ? [...points, { ...last, time: now }] : points;
    return { label: label ?? name, points: onLevels(held, levels) };
  });
  return { series, levels, gaps: histories.flatMap((history) => history?.gaps ?? []) };
}

/** The stored readings of up to four tags, of any streams, with a choice of range. */
export function Trend({ lines }: { lines: Line[] }) {
  const [range, setRange] = useState<Range>({ span: spans["5 min"] });
  const histories = useHistories(lines, range);
  // eslint-disable-next-line react-hooks/exhaustive-deps -- Other lines bring other histories.
  const { series, levels, gaps } = useMemo(() => plan(lines, histories), [histories]);
  const [first] = histories;
  const { from = 0, to = 0 } = first ?? {};
  const points = first?.points.filter((point) => point.time >= from && point.time <= to) ?? [];
  const numbers = points.flatMap((point) => point.number ?? []);
  const searching = !first || histories.some((history) => history?.state === "searching");
  const limited = histories.find((history) => history?.state === "limited");
  const summary = numbers.length ? `Lowest ${Math.min(...numbers)}, highest ${Math.max(...numbers)}` : points.length ? "" : "Nothing was stored in this time";
  const earlier = () => setRange({ span: range.span, to: to - range.span / 2 });
  const later = () => setRange({ span: range.span, to: to + range.span / 2 });

  return (
    <section class="trend" aria-label="Trend">
      <div class="row">
        <Segments
          label="Range"
          value={String(range.span)}
          choices={Object.entries(spans).map(([title, span]) => [String(span), title] as const)}
          onChange={(span) => setRange({ span: Number(span), to: range.to })}
        />
        <Button small icon="left" label="Earlier" busy={!to} onClick={earlier} />
        <Button small icon="right" label="Later" disabled={!range.to} busy={!to && Boolean(range.to)} onClick={later} />
        <Button small icon="play" pressed={!range.to} onClick={() => setRange({ span: range.span, to: range.to ? undefined : to })}>
          Live
        </Button>
        <span class="grow" />
        <span class="note">{searching ? `Reading the store${first?.searched ? `, back to ${dateTime(first.searched)}` : ""}…` : summary}</span>
      </div>
      <Notice tone="bad">{histories.find((history) => history?.error)?.error}</Notice>
      {limited && <Notice tone="warn">{`The store holds too much to read at once, so this goes back to ${dateTime(limited.searched)}. Go earlier with a shorter range.`}</Notice>}
      {(levels?.length ?? 0) <= maxLevels && (
        <div class="trend-plot">
          {to > 0 && (
            <Chart
              label={`From ${dateTime(from)} to ${dateTime(to)}. ${summary}`}
              {...{ series, levels, gaps, from, to }}
              onZoom={(from, to) => setRange({ span: Math.max(to - from, 1000), to })}
            />
          )}
        </div>
      )}
      <div class="trend-key note">
        <span class="trend-bad">Bad</span>
        <span class="trend-doubt">Uncertain or Stale</span>
        <span class="trend-gap">{gaps.length ? `${count(gaps.length, "gap")}: ${gaps.toSorted((a, b) => b.to - a.to)[0]?.reason}` : "Gap"}</span>
      </div>
      {levels && <Changes points={points} />}
    </section>
  );
}

function Changes({ points }: { points: Point[] }) {
  const changes = points.filter((point, i) => i === 0 || valueOf(point) !== valueOf(points[i - 1] ?? point) || point.quality !== points[i - 1]?.quality);
  return (
    <div class="card trend-changes">
      <Table label="Latest changes" headings={["Time", "Changed to", "Quality"]} tall>
        {changes
          .slice(-100)
          .reverse()
          .map((point) => (
            <tr key={point.time}>
              <td class="figure">{dateTime(point.time)}</td>
              <td class="wrap">{valueOf(point)}</td>
              <td>
                <QualityBadge quality={point.quality ?? "Good"} />
              </td>
            </tr>
          ))}
      </Table>
    </div>
  );
}
