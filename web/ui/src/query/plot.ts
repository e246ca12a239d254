// Finds the picture in a result: lines if it has times, and otherwise bars.
import type { Series } from "../tags/trend/Chart";
import type { Answer, Cell } from "./model";

export interface Bar {
  label: string;
  number: number;
  text: string;
}

/** left counts the lines or bars that there is no room for. */
export type Plot = { left: number } & ({ lines: Series[]; from: number; to: number } | { bars: Bar[] });

const [maxLines, maxBars] = [4, 40];

const isPlottable = (cell?: Cell) => cell?.kind === "number" && Number.isFinite(Number(cell.text));

/** The columns that hold a number in some row. */
export const numberColumns = ({ columns, rows }: Answer) => columns.filter((_, i) => rows.some((row) => isPlottable(row[i])));

export function plotOf(answer: Answer, column: string): Plot {
  const value = answer.columns.indexOf(column);
  const rows = answer.rows.filter((row) => isPlottable(row[value]));
  const places = answer.columns.map((_, i) => i);
  const time = places.find((i) => rows.every((row) => row[i]?.kind === "time" && !Number.isNaN(Date.parse(row[i].text ?? ""))));
  const texts = places.filter((i) => rows.some((row) => row[i]?.text) && rows.every((row) => !row[i]?.kind || row[i].kind === "name"));
  const labelOf = (row: Cell[], i?: number) => (i === undefined ? "" : (row[i]?.text ?? ""));

  // A column that differs in every row, such as the reading's own name, would leave each line one point.
  const by = texts.find((i) => new Set(rows.map((row) => labelOf(row, i))).size < rows.length && rows.some((row) => labelOf(row, i) !== labelOf(rows[0] ?? [], i)));
  const isList = texts[0] !== undefined && !rows[0]?.[texts[0]]?.kind && new Set(rows.map((row) => labelOf(row, texts[0]))).size === rows.length;
  if (time === undefined || isList) {
    const bars = rows.map((row, n) => ({ label: labelOf(row, texts[0]) || `Row ${n + 1}`, number: Number(row[value]?.text), text: shown(row[value]) }));
    return { bars: bars.slice(0, maxBars), left: Math.max(bars.length - maxBars, 0) };
  }
  const lines = new Map<string, Series>();
  let [from, to] = [Infinity, -Infinity];
  for (const row of rows) {
    const [label, at] = [labelOf(row, by) || column, Date.parse(labelOf(row, time))];
    if (!lines.has(label)) lines.set(label, { label, points: [] });
    lines.get(label)?.points.push({ time: at, number: Number(row[value]?.text) });
    [from, to] = [Math.min(from, at), Math.max(to, at)];
  }
  return { lines: [...lines.values()].slice(0, maxLines), from, to: Math.max(to, from + 1000), left: Math.max(lines.size - maxLines, 0) };
}

/** A number with an exponent is written out, and any other keeps each of its digits. */
export const shown = (cell?: Cell) => (isPlottable(cell) && /e/i.test(cell?.text ?? "") ? String(Number(cell?.text)) : (cell?.text ?? ""));
