import { useEffect, useState } from "preact/hooks";
import { listen, messageOf, withQuery } from "../../api";

/** A tag of any stream. */
export interface Line {
  stream: string;
  name: string;
  /** In the legend; by default the name. */
  label?: string;
  unit?: string;
}

/** A stored reading. One with neither number nor text ends the line. */
export interface Point {
  /** In Unix milliseconds. */
  time: number;
  number?: number;
  text?: string;
  /** Absent if it is Good. */
  quality?: string;
}

export interface Gap {
  from: number;
  to: number;
  reason: string;
}

/** The last so many milliseconds, live, or a fixed time. */
export interface Range {
  span: number;
  to?: number;
}

interface Progress {
  from: number;
  to: number;
  searched: number;
  state: "searching" | "done" | "limited";
}

export interface History extends Progress {
  points: Point[];
  gaps: Gap[];
  error?: string;
}

type Update = Progress & { buckets?: { start: number; points: Point[] }[]; gaps?: Gap[] };

/** Texts are drawn as states while there are no more different ones than this. */
export const maxLevels = 10;

/** The states that some points have, if they are all texts. */
export function levelsOf(points: Point[]): string[] | undefined {
  const texts = [...new Set(points.flatMap((point) => point.text ?? []))].sort();
  if (texts.length === 0 || points.some((point) => point.number !== undefined)) return undefined;
  return texts.every((text) => text === "true" || text === "false") ? ["false", "true"] : texts;
}

/** Gives each point the number of its state. */
export const onLevels = (points: Point[], levels: string[]) => points.map((point) => ({ ...point, number: point.text === undefined ? undefined : levels.indexOf(point.text) }));

/** Follows one tag until the signal ends it, and starts afresh if the gateway goes away. */
async function follow({ stream, name }: Line, { span, to }: Range, signal: AbortSignal, heard: (history: History) => void) {
  let history: History = { from: 0, to: 0, searched: 0, state: "searching", points: [], gaps: [] };
  while (!signal.aborted) {
    const buckets = new Map<number, Point[]>();
    let gaps: Gap[] = [];
    try {
      const path = withQuery(`/streams/${encodeURIComponent(stream)}/trend`, { name, span_ms: Math.round(span), to_ms: to && Math.round(to) });
      await listen<Update>("GET", path, undefined, signal, (update) => {
        for (const { start, points } of update.buckets ?? []) buckets.set(start, points);
        for (const start of buckets.keys()) if (start < update.from - span) buckets.delete(start);
        gaps = [...gaps, ...(update.gaps ?? [])].filter((gap) => gap.to >= update.from);
        heard((history = { ...update, gaps, points: [...buckets].sort(([a], [b]) => a - b).flatMap(([, points]) => points) }));
      });
      if (to) return;
    } catch (error) {
      if (!signal.aborted) heard({ ...history, error: messageOf(error) });
    }
    await new Promise((resolve) => setTimeout(resolve, 2000));
  }
}

/** What the store has of some tags. A browser allows six connections, and each line takes one. */
export function useHistories(lines: Line[], range: Range): (History | undefined)[] {
  const [histories, setHistories] = useState<(History | undefined)[]>([]);
  const asked = JSON.stringify([lines.map(({ stream, name }) => ({ stream, name })), range]);
  useEffect(() => {
    const [lines, range] = JSON.parse(asked) as [Line[], Range];
    const abort = new AbortController();
    setHistories(lines.map(() => undefined));
    lines.forEach((line, i) => void follow(line, range, abort.signal, (history) => setHistories((old) => old.with(i, history))));
    return () => abort.abort();
  }, [asked]);
  return histories;
}
