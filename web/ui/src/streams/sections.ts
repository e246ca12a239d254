// The fields of each kind of stream.
import type { Choice } from "../kit";
import { keysByType, typeOf, valueAt } from "./form";
import { type Kind, listOf, type Names, type Settings } from "./model";

export interface Input {
  key: string;
  label: string;
  /** Text by default. An expression names tags, and a condition the parts of one reading. */
  is?: "list" | "flag" | "ticks" | "choice" | "expression" | "condition";
  choices?: readonly Choice[];
  offer?: keyof Names | string[];
  placeholder?: string;
  hint?: string;
  half?: boolean;
  /** Shown only under More. */
  more?: boolean;
}

/** A list in the form, to which the user adds. */
export interface Rows {
  key: string;
  noun: string;
  blank: unknown;
  least: number;
  rows: Input[][];
}

export interface Section {
  title: string;
  lead?: string;
  rows?: Rows;
  /** The first comes before the rows. */
  inputs: Input[];
  /** It starts closed, unless it has a value. */
  folded?: boolean;
}

const half = (key: string, label: string, placeholder?: string, rest?: Partial<Input>): Input => ({ key, label, placeholder, half: true, ...rest });
const more = (inputs: Input[]) => inputs.map((input) => ({ ...input, more: true }));

function rows(form: Settings, key: string, noun: string, least: number, row: (at: string, i: number) => Input[], blank: unknown = {}): Rows {
  return { key, noun, least, blank, rows: listOf(valueAt(form, key)).map((_, i) => row(`${key}.${i}`, i)) };
}

const selector = (at: string): Input[] => [
  { key: `${at}.tags`, label: "Tags", is: "list", offer: "tags", placeholder: "all, or such as oven*/temp" },
  { key: `${at}.assets`, label: "Assets", is: "list", offer: "assets", placeholder: "all" },
  { key: `${at}.properties`, label: "Properties", is: "list", offer: "properties", placeholder: "all" },
  { key: `${at}.sources`, label: "Sources", is: "list", placeholder: "all" },
];

const qualities = ["Good", "Uncertain", "Bad", "Stale"].map((name) => [name.toLowerCase(), name] as const);

function filter(at: string, usual: string[]): Input[] {
  const all: Input[] = [
    ...selector(`${at}select`),
    { key: `${at}where`, label: "Only readings where", is: "condition", placeholder: "such as value > 200" },
    { key: `${at}select.quality`, label: "Only these qualities", is: "ticks", choices: qualities },
  ];
  return all.map((input) => ({ ...input, more: !usual.some((key) => input.key.endsWith(key)) }));
}

export const functions = {
  avg: "Average",
  min: "Lowest",
  max: "Highest",
  count: "Count",
  sum: "Sum",
  first: "First",
  last: "Last",
  range: "Range",
  stddev: "Standard deviation",
  median: "Median",
  p95: "95th percentile",
  p99: "99th percentile",
  time_avg: "Time-weighted average",
  increase: "Counter increase",
  time_in_state: "Time in each state",
  rate: "Readings a second",
  bad_share: "Share of bad readings",
};

const windowTypes = [
  ["tumbling", "One after another (tumbling)"],
  ["sliding", "Overlapping (sliding)"],
  ["session", "Until a pause (session)"],
  ["count", "Every so many readings (count)"],
  ["landmark", "All so far (landmark)"],
] as const;

function windowSection(form: Settings): Section {
  const type = typeOf(form, "window");
  const size = { session: "Longest", count: "How many", landmark: "Start afresh every" }[type];
  const own: Record<string, Input> = {
    size: half("window.size", size ?? "Length", { session: "no limit", count: "such as 100", landmark: "never" }[type] ?? "such as 1m"),
    step: half("window.step", "A result every", "such as 10s"),
    gap: half("window.gap", "Pause that ends it", "such as 30s"),
    of: half("window.of", "Counted in", "", { is: "choice", choices: [["", "Readings"], ["messages", "Messages"], ["triples", "Triples"]] }),
    shifts: { key: "window.shifts", label: "Shifts start at", is: "list", placeholder: "such as 06:00", hint: "In place of a length.", more: true },
    offset: half("window.offset", "Moved by", "such as 6h", { more: true }),
    fill: half("window.fill", "Fill a silence for", "such as 1d", { more: true }),
  };
  const inputs: Input[] = [
    { key: "window.type", label: "Type", is: "choice", choices: windowTypes },
    ...(keysByType.window[type] ?? []).flatMap((key) => own[key] ?? []),
    { key: "aggregate", label: "Work out", is: "ticks", choices: Object.entries(functions) },
    ...more([
      { key: "aggregate", label: "All functions", is: "list", placeholder: "such as p99.9" },
      half("window.zone", "Time zone", "UTC", { offer: Intl.supportedValuesOf("timeZone") }),
      half("rollover", "Counters wrap at", "such as 65536"),
      half("window.start", "Not before", "2026-01-01 06:00"),
      half("window.end", "Not after", "2026-01-02 06:00"),
    ]),
  ];
  return { title: "Window", inputs };
}

const patternTypes = [
  ["held", "A condition that lasts"],
  ["sequence", "One thing after another"],
  ["absence", "Something that does not happen"],
  ["repetition", "Something that keeps happening"],
] as const;

function patternSection(form: Settings): Section {
  const type = typeOf(form, "pattern");
  const expression = (key: string, label: string, placeholder: string, hint?: string): Input => ({ key: `pattern.${key}`, label, is: "expression", placeholder, hint });
  const own: Record<string, Input> = {
    when: type === "absence" ? expression("when", "Expected", "such as flow > 0") : expression("when", "Condition", "such as temp > 200"),
    after: expression("after", "After", "always, or such as pump_on"),
    until: expression("until", "Ends when", "the condition is false", "A lower limit, such as temp < 195, keeps it from flickering."),
    unless: expression("unless", "Cancelled by", "nothing"),
    for: half("pattern.for", "For at least", "0s"),
    within: half("pattern.within", "Within", "such as 5m"),
    times: half("pattern.times", "Times", "such as 3"),
    trigger: { key: "pattern.trigger", label: "A condition counts", is: "choice", choices: [["", "When it becomes true"], ["reading", "At each reading that finds it true"]], more: true },
    max_partial: half("pattern.max_partial", "Matches under way", "at most 100", { more: true }),
  };
  const step = (key: string, i: number): Input[] => [{ key, label: i ? "Then" : "First", is: "expression", placeholder: i ? "such as temp < 150" : "such as door_open" }];
  return {
    title: "Pattern",
    lead: "Each asset is watched by itself.",
    inputs: [{ key: "pattern.type", label: "Look for", is: "choice", choices: patternTypes }, ...(keysByType.pattern[type] ?? []).flatMap((key) => own[key] ?? [])],
    rows: type === "sequence" ? rows(form, "pattern.steps", "step", 2, step, "") : undefined,
  };
}

const check = (at: string): Input[] => [
  ...selector(at).map((input, i) => ({ ...input, more: i > 0 })),
  half(`${at}.min`, "Lowest"),
  half(`${at}.max`, "Highest"),
  half(`${at}.max_rate`, "Fastest change", "a second"),
  half(`${at}.flat`, "Unchanged for", "such as 30m"),
  half(`${at}.silence`, "Silent for", "such as 5m"),
  ...more([
    half(`${at}.default`, "Default value", "for a bad one"),
    half(`${at}.mark`, "Mark as", "", { is: "choice", choices: [["", "Usual"], ["bad", "Bad"], ["uncertain", "Uncertain"]] }),
    { key: `${at}.clamp`, label: "Move a value that is out of range to the limit", is: "flag" },
  ]),
];

const calculation = (at: string): Input[] => [
  half(`${at}.name`, "Tag's name", "such as power"),
  half(`${at}.unit`, "Unit", "such as W"),
  { key: `${at}.expr`, label: "Formula", is: "expression", placeholder: "such as volts * amps" },
  ...more([half(`${at}.label`, "Label"), half(`${at}.property`, "Property", "", { offer: "properties" })]),
];

const route = (at: string): Input[] => [{ key: `${at}.to`, label: "To the stream", placeholder: "such as faults" }, ...filter(`${at}.`, ["tags", "where"])];
const alias = (at: string): Input[] => [half(`${at}.name`, "Short name", "such as amps"), half(`${at}.tags`, "Stands for", "such as I_L1", { offer: "tags" })];

function timeSection(kind: Kind, form: Settings): Section {
  const groups = [["tag", "Tag"], ["asset", "Asset"], ["property", "Property"], ["site", "Whole site"]] as const;
  const lateness = valueAt(form, "window.lateness") === undefined ? "lateness" : "window.lateness";
  const inputs: Input[] = [
    { key: "group_by", label: "Results for each", is: "ticks", choices: groups, hint: `With none ticked, for each ${kind === "window" ? "tag" : "asset"}.` },
    half("time", "Go by", "", { is: "choice", choices: [["", "The reading's time"], ["processing", "The time of receipt"]] }),
    half(lateness, "Wait for late readings", form.time === "processing" ? "0s" : kind === "window" ? "5s" : "1s"),
    { key: "template", label: "Template for the results", placeholder: "the site's", offer: ["sosa", "sosa-qudt", "saref", "saref3"] },
  ];
  return { title: "Groups and time", inputs, folded: true };
}

export function sectionsOf(kind: Kind, form: Settings, readable: string[]): Section[] {
  const from: Input = { key: "from", label: "Read from", is: "list", offer: readable, placeholder: form.from ? "" : "plant" };
  const usual = kind === "filter" ? ["tags", "assets", "where", "quality"] : kind === "window" ? ["tags"] : [];
  const readings: Section = { title: "Readings", inputs: [from, ...filter("", usual)] };
  const checks: Section = { title: "Data-quality rules", lead: "A rule marks readings, and hides none.", inputs: [], folded: kind !== "checks", rows: rows(form, "checks", "rule", kind === "checks" ? 1 : 0, check) };
  const aliases: Section = { title: "Short names", lead: "For tags that an expression cannot name by their last part or their property.", inputs: [], folded: true, rows: rows(form, "inputs", "short name", 0, alias) };
  const own: Record<Kind, () => Section[]> = {
    window: () => [windowSection(form), timeSection(kind, form)],
    filter: () => [{ title: "Routes", lead: "A reading goes to the first route that takes it. The rest stay in this stream.", inputs: [], rows: rows(form, "route", "route", 0, route) }],
    checks: () => [],
    calculate: () => [{ title: "Calculated tags", lead: "Each asset that has all the inputs gets them.", inputs: [], rows: rows(form, "calculate", "tag", 1, calculation) }, aliases, timeSection(kind, form)],
    pattern: () => [patternSection(form), aliases, timeSection(kind, form)],
  };
  return [readings, ...own[kind](), checks];
}
