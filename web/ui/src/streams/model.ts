// What the routes under /derived take and give.
import { isKeys } from "../connections/settings";
import type { Point } from "../tags/trend/history";

export type Settings = Record<string, unknown>;

export interface Derived {
  name: string;
  settings: Settings;
  pending?: "add" | "change" | "remove";
}

export interface Listing {
  streams: Derived[];
  readable: string[];
  sinks: Record<string, string[]>;
  problems: string[];
}

export interface Problem {
  key: string;
  text: string;
}

export interface Checked {
  problems: Problem[];
  warnings: Problem[];
}

export type Names = Record<"tags" | "assets" | "properties" | "inputs", string[]>;

export interface Result extends Point {
  span?: number;
  check?: string;
}

export interface Group {
  name: string;
  inputs: { stream: string; name: string }[];
  lines: { stream: string; name: string; unit?: string; points: Result[] }[];
}

export interface Tried {
  from: number;
  to: number;
  truncated: boolean;
  readings: number;
  results: number;
  late: number;
  dropped: number;
  faults: number;
  last_fault?: string;
  groups: Group[];
  selected: number;
  outputs?: { stream: string; messages: number; latest: string[] }[];
}

export const kinds = {
  window: { title: "Window", about: "Sum tags up by the minute, the shift or the batch, to send less." },
  filter: { title: "Filter or route", about: "Keep some tags or readings, or deal them out to several streams." },
  checks: { title: "Data-quality rules", about: "Mark readings that are out of range, jump, stand still or stop." },
  calculate: { title: "Calculated tags", about: "Work a tag out from others, such as power from volts and amps." },
  pattern: { title: "Pattern", about: "Notice a condition that lasts, a sequence, a repetition or an absence." },
};

export type Kind = keyof typeof kinds;

const filterKeys = ["from", "select", "where", "route", "checks", "template"];

/** Undefined for a stream that no form here is for. */
export function kindOf(settings: Settings): Kind | undefined {
  if (Object.keys(settings).every((key) => filterKeys.includes(key))) return settings.checks && !settings.route ? "checks" : "filter";
  if ((settings.window && !settings.aggregate) || keysOf(settings.pattern).type === "graph") return undefined;
  return (["window", "calculate", "pattern"] as const).find((kind) => settings[kind]);
}

export const routeOf = (name: string, more = "") => `/derived/${encodeURIComponent(name)}${more && "/" + more}`;

/** A list, or a single item that stands in its place. */
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : value === undefined || value === null ? [] : [value]);
export const textOf = (value: unknown) => (typeof value === "string" ? value : "");
export const textsOf = (value: unknown) => listOf(value).map(textOf).filter(Boolean);
export const keysOf = (value: unknown): Settings => (isKeys(value) ? value : {});

export const inputsOf = (settings: Settings) => (textsOf(settings.from).length ? textsOf(settings.from) : ["plant"]);

/** The streams that a derived one writes, with its own first. */
export function outputsOf(name: string, settings: Settings): string[] {
  const late = (settings.window ?? settings.calculate ?? settings.pattern ?? settings.query) ? [`${name}-late`] : [];
  const checked = settings.shapes ? [`${name}-reports`, ...(settings.on_fail === "route" ? [`${name}-invalid`] : [])] : [];
  return [...new Set([name, ...listOf(settings.route).flatMap((route) => textsOf(keysOf(route).to)), ...late, ...checked])];
}
