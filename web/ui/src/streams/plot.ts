// Turns the results of a trial into what a chart draws.
import type { Band, Series } from "../tags/trend/Chart";
import type { Point } from "../tags/trend/history";
import type { Group, Kind, Result, Tried } from "./model";
import { functions } from "./sections";

type Line = Group["lines"][number];

/** The time that the trial read, and its results. If a device's clock is far out, only theirs. */
export function rangeOf(tried: Tried, group: Group) {
  const points = group.lines.flatMap((line) => line.points);
  const first = points.reduce((least, point) => Math.min(least, point.time - (point.span ?? 0)), Infinity);
  const last = points.reduce((most, point) => Math.max(most, point.time), -Infinity);
  const isApart = points.length > 0 && (last < tried.from - 60e3 || first > tried.to + 60e3);
  const [from, to] = isApart ? [first, last] : [Math.min(first, tried.from), Math.max(last, tried.to)];
  const span = Math.min(Math.max(to - from, 1000), 360 * 86400e3);
  return { span: span * 1.02, to: to + span * 0.01 };
}

export function labelOf(kind: Kind, { stream, name }: Line): string {
  if (kind === "filter" || kind === "checks") return `In ${stream}`;
  const last = name.slice(name.lastIndexOf("/") + 1);
  return kind === "window" && !name.includes("/time_in_state/") ? ((functions as Record<string, string>)[last] ?? last) : last;
}

/** Draws true and false as 1 and 0. */
export const asNumbers = <P extends Point>(points: P[]) => points.map((point) => ({ ...point, number: point.number ?? { true: 1, false: 0 }[point.text ?? ""] }));

/** A level across each window, unless they overlap. */
function levels(results: Result[]): Point[] {
  const startOf = (result?: Result) => (result ? result.time - (result.span ?? 0) : Infinity);
  if (results.some((result, i) => startOf(results[i + 1]) < result.time)) return results;
  return results.flatMap((result, i) => [
    { time: startOf(result), number: result.number },
    { ...result, time: result.time - 0.5 },
    ...(startOf(results[i + 1]) > result.time ? [{ time: result.time }] : []),
  ]);
}

/** Whether a window's function gives one of the readings' own kind of value. */
const isLikeReadings = (line: Line) => !line.name.includes("/time_in_state/") && /\/(avg|min|max|first|last|median|time_avg|p[\d.]+)$/.test(line.name);

export function seriesOf(kind: Kind, line: Line): Series {
  const points = asNumbers(line.points).sort((a, b) => a.time - b.time);
  const series = { label: labelOf(kind, line), unit: line.unit, points };
  if (kind === "window") return { ...series, points: levels(points), style: "bold", right: !isLikeReadings(line) };
  return kind === "calculate" ? { ...series, right: true } : { ...series, style: "dots" };
}

/** Each match from its beginning, to its end if it is one that lasts. */
export function bandsOf(group: Group, lasts: boolean, end: number): Band[] {
  return group.lines.flatMap(({ points }) =>
    points.flatMap(({ time, span = 0, text }, i) => (text === "true" ? [{ from: time - span, to: lasts ? (points[i + 1]?.time ?? end) : time }] : [])),
  );
}
