import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { dateTime } from "../../format";
import type { Gap, Point } from "./history";

export interface Series {
  label: string;
  unit?: string;
  points: Point[];
  /** A faint one is the background of the others, and takes none of their colours. */
  style?: "faint" | "bold" | "dots";
  /** Puts it on a second scale. */
  right?: boolean;
}

/** A time to highlight. */
export interface Band {
  from: number;
  to: number;
}

interface Props {
  /** Says in words what the picture shows. */
  label: string;
  series: Series[];
  gaps: Gap[];
  bands?: Band[];
  from: number;
  to: number;
  /** The names of the levels 0, 1, … on the first scale, for a chart of states, which is drawn in steps. */
  levels?: string[];
  onZoom?(from: number, to: number): void;
}

const [height, strokes] = [240, ["--accent", "--warn", "--good", "--text"]];

/** A canvas needs a colour as it is now, and not as light-dark(). */
function colour(within: HTMLElement, variable: string): string {
  within.style.outlineColor = `var(${variable})`;
  return getComputedStyle(within).outlineColor;
}

function tick(time: number, step: number): string {
  const text = dateTime(time);
  if (step >= 86400e3) return text.slice(5, 10);
  if (step < 1000) return `${text.slice(14)}.${String(time % 1000).padStart(3, "0")}`;
  return step >= 6 * 3600e3 ? text.slice(5, 16) : text.slice(11, step < 60e3 ? 19 : 16);
}

/** Shades the gaps and bands, and marks each reading that is not Good. */
function mark(plot: uPlot, { series, gaps, bands = [] }: Props, paint: (variable: string) => string) {
  const { ctx, bbox } = plot;
  const x = (time: number) => plot.valToPos(time, "x", true);
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  ctx.globalAlpha = 0.22;
  for (const [variable, times] of [["--muted", gaps], ["--accent", bands]] as const) {
    ctx.fillStyle = paint(variable);
    for (const { from, to } of times) ctx.fillRect(x(from), bbox.top, Math.max(x(to) - x(from), 2), bbox.height);
  }
  ctx.globalAlpha = 1;
  const [bad, warn, size] = [paint("--bad"), paint("--warn"), 3.5 * devicePixelRatio];
  for (const { time, number, quality, right } of series.flatMap(({ points, right }) => points.flatMap((point) => (point.quality ? [{ ...point, right }] : [])))) {
    const y = number === undefined ? bbox.top + bbox.height - size : plot.valToPos(number, right ? "right" : "y", true);
    ctx.fillStyle = quality === "Bad" ? bad : warn;
    ctx.beginPath();
    if (quality === "Bad") ctx.rect(x(time) - size, y - size, 2 * size, 2 * size);
    else ctx.arc(x(time), y, size, 0, 2 * Math.PI);
    ctx.fill();
  }
  ctx.restore();
}

/** A series as uPlot takes it: broken within each gap, and with one value for each time. */
function table({ points }: Series, gaps: Gap[]): uPlot.AlignedData {
  const values = new Map(points.map(({ time, number }) => [time, number ?? null]));
  for (const { from, to } of gaps) if (!points.some(({ time }) => time > from && time < to)) values.set((from + to) / 2, null);
  const times = [...values.keys()].sort((a, b) => a - b);
  return [times, times.map((time) => values.get(time))];
}

/** Draws series over time. */
export function Chart(props: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const latest = useRef(props);
  latest.current = props;
  const [plot, setPlot] = useState<uPlot>();
  const shape = JSON.stringify([props.series.map(({ label, unit, style, right }) => [label, unit, style, right]), props.levels]);

  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return;
    const { series, levels } = latest.current;
    const paint = (variable: string) => colour(element, variable);
    const axis = { stroke: () => paint("--muted"), grid: { stroke: () => paint("--line"), width: 1 }, ticks: { show: false }, font: "12px system-ui, sans-serif" };
    const level = (value: number) => levels?.[value] ?? String(value);
    const valueAxis = (levels?: string[]): uPlot.Axis => ({
      ...axis,
      size: (_plot, texts) => Math.max(...(texts ?? []).map((text) => text.length), 3) * 7 + 16,
      splits: levels && (() => levels.map((_, i) => i)),
      values: (_plot, values) => values.map((value) => (levels ? level(value).slice(0, 22) : String(Number(value.toPrecision(12))))),
    });
    const [coloured, hasRight] = [series.filter(({ style }) => style !== "faint"), series.some(({ right }) => right)];
    const options: uPlot.Options = {
      width: element.clientWidth || 800,
      height,
      ms: 1,
      padding: [10, hasRight ? 0 : 24, 0, 0],
      cursor: { y: false, drag: { x: true, y: false, setScale: false } },
      scales: { x: { range: () => [latest.current.from, latest.current.to] }, y: levels ? { range: [-0.3, levels.length - 0.7] } : {} },
      axes: [
        { ...axis, space: 90, size: 30, values: (_plot, times, _axis, _space, step) => times.map((time) => tick(time, step)) },
        valueAxis(levels),
        ...(hasRight ? [{ ...valueAxis(), scale: "right", side: 1, grid: { show: false } }] : []),
      ],
      series: [
        { label: "Time", value: (_plot, time) => (time === null ? "–" : dateTime(time)) },
        ...series.map((one): uPlot.Series => {
          const { label, unit = "", style, right } = one;
          const stroke = () => paint(strokes[coloured.indexOf(one) % strokes.length] ?? "--muted");
          return {
            label: right ? `${label} (right)` : label,
            scale: right ? "right" : "y",
            width: style === "faint" ? 1 : style === "bold" ? 2.5 : 1.5,
            stroke,
            paths: style === "dots" ? () => null : right ? undefined : levels && uPlot.paths.stepped?.({ align: 1 }),
            points: { size: 4, fill: stroke, ...(style && style !== "faint" && { show: style === "dots" }) },
            value: (_plot, value) => (value === null || value === undefined ? "–" : `${right ? value : level(value)} ${unit}`),
          };
        }),
      ],
      hooks: {
        draw: [(plot) => mark(plot, latest.current, paint)],
        setSelect: [
          (plot) => {
            const { left, width } = plot.select;
            if (width > 8) latest.current.onZoom?.(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
            plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
          },
        ],
      },
    };
    const plot = new uPlot(options, [[], ...series.map(() => [])], element);
    const observer = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height }));
    const [scheme, repaint] = [matchMedia("(prefers-color-scheme: dark)"), () => plot.redraw()];
    observer.observe(element);
    scheme.addEventListener("change", repaint);
    setPlot(plot);
    return () => {
      observer.disconnect();
      scheme.removeEventListener("change", repaint);
      plot.destroy();
    };
  }, [shape]);

  const { series, gaps } = props;
  useEffect(() => {
    if (plot?.root.isConnected) plot.setData(uPlot.join(series.map((one) => table(one, gaps))));
  }, [plot, series, gaps]);
  return <div ref={frame} class="trend-chart" role="img" aria-label={props.label} />;
}
