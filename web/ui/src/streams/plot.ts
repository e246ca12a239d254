// Turns the results of a trial into what a chart draws.
import type { Band, Series } from "../tags/trend/Chart";
import { levelsOf, maxLevels, onLevels, type Point } from "../tags/trend/history";
import type { Group, Kind, Result, Tried } from "./model";
import { functions } from "./sections";

type Line = Group["lines"][number];

/** The time that the trial read, and its results. If a device's clock is far out, only theirs. */
export function rangeOf(tried: Tried, group: Group) {
  const points = group.lines.flatMap((line) => line.points);
  const first = points.reduce((least, point) => Math.min(least, point.time - (point.span ?? 0)), Infinity);
  const last = points.reduce((most, point) => Math.max(most, point.time), -Infinity);
  const isElsewhere = points.length > 0 && (last < tried.from - 60e3 || first > tried.to + 60e3);
  const [from, to] = isElsewhere ? [first, last] : [Math.min(first, tried.from), Math.max(last, tried.to)];
  const span = Math.min(Math.max(to - from, 1000), 360 * 86400e3);
  return { span: span * 1.02, to: to + span * 0.01 };
}

export function labelOf(kind: Kind, { stream, name }: Line): string {
  if (kind === "filter" || kind === "checks") return `In ${stream}`;
  const last = name.slice(name.lastIndexOf("/") + 1);
  return kind === "window" && !name.includes("/time_in_state/") ? ((functions as Record<string, string>)[last] ?? last) : last;
}

/** Draws true and false as 1 and 0. */
const asNumbers = <P extends Point>(points: P[]) => points.map((point) => ({ ...point, number: point.number ?? { true: 1, false: 0 }[point.text ?? ""] }));

/** A level across each window, unless they overlap. */
function steps(results: Result[]): Point[] {
  const startOf = (result?: Result) => (result ? result.time - (result.span ?? 0) : Infinity);
  if (results.some((result, i) => startOf(results[i + 1]) < result.time)) return results;
  return results.flatMap((result, i) => [
    { time: startOf(result), number: result.number },
    { ...result, time: result.time - 0.5 },
    ...(startOf(results[i + 1]) > result.time ? [{ time: result.time }] : []),
  ]);
}

/** Whether results are another kind of value than the readings, and need a scale of their own. */
const isApart = (kind: Kind, { name }: Line) =>
  kind === "calculate" || (kind === "window" && (name.includes("/time_in_state/") || !/\/(avg|min|max|first|last|median|time_avg|p[\d.]+)$/.test(name)));

function seriesOf(kind: Kind, line: Line, levels?: string[]): Series {
  const right = isApart(kind, line);
  const points = (levels && !right ? onLevels(line.points, levels) : asNumbers(line.points)).sort((a, b) => a.time - b.time);
  const series = { label: labelOf(kind, line), unit: line.unit, points, right };
  if (kind === "window") return { ...series, points: steps(points), style: "bold" };
  return kind === "calculate" ? series : { ...series, style: "dots" };
}

/** The readings, and some lines over them. Texts are drawn as states, unless there are too many. */
export function chartOf(kind: Kind, readings: Point[], lines: Line[]) {
  const texts = levelsOf([readings, ...lines.flatMap((line) => (isApart(kind, line) ? [] : [line.points]))].flat());
  const levels = texts && texts.length <= maxLevels ? texts : undefined;
  const background: Series = { label: "Readings", points: levels ? onLevels(readings, levels) : asNumbers(readings), style: "faint" };
  return { levels, series: [background, ...lines.map((line) => seriesOf(kind, line, levels))] };
}

/** Each match from its beginning, to its end if it is one that lasts. */
export function bandsOf(group: Group, lasts: boolean, end: number): Band[] {
  return group.lines.flatMap(({ points }) =>
    points.flatMap(({ time, span = 0, text }, i) => (text === "true" ? [{ from: time - span, to: lasts ? (points[i + 1]?.time ?? end) : time }] : [])),
  );
}
