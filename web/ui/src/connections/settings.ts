// Reads and writes the options of a form within a source's or sink's settings. What the form does not edit stays as it is.
import type { Option, Settings } from "./model";

export type Row = Record<string, string>;
/** What a control holds. */
export type Input = string | Row[];

export const isKeys = (value: unknown): value is Settings => typeof value === "object" && value !== null && !Array.isArray(value);

const shortKey = (fields: Option[], parent: string) => fields.find((f) => f.short && f.key.replace(/\.[^.]*$/, "") === parent)?.key.slice(parent.length + 1);

/** The keys at a path, with a short form such as `jetstream: RDF` spelled out. */
function spelledOut(value: unknown, path: string, fields: Option[]): Settings {
  const short = shortKey(fields, path);
  return isKeys(value) ? value : short && typeof value === "string" ? { [short]: value } : {};
}

export function valueAt(settings: Settings, key: string, fields: Option[]): unknown {
  const steps = key.split(".");
  return steps.reduce<unknown>((value, step, i) => spelledOut(value, steps.slice(0, i).join("."), fields)[step], settings);
}

/** Returns settings in which a key has a value, or is gone for undefined. */
export function withValue(settings: Settings, key: string, value: unknown, fields: Option[]): Settings {
  const steps = key.split(".");
  const change = (old: unknown, depth: number): unknown => {
    const step = steps[depth];
    if (step === undefined) return value;
    const path = steps.slice(0, depth).join(".");
    const before = spelledOut(old, path, fields);
    const keys = Object.entries({ ...before, [step]: change(before[step], depth + 1) }).filter(([, v]) => v !== undefined);
    if (depth > 0 && keys.length === 0) return undefined;
    return keys.length === 1 && !isKeys(old) && keys[0]?.[0] === shortKey(fields, path) ? keys[0]?.[1] : Object.fromEntries(keys);
  };
  return change(settings, 0) as Settings;
}

const textOf = (value: unknown) => (typeof value === "string" ? value : value === undefined || value === null ? "" : JSON.stringify(value));

export function inputOf(field: Option, value: unknown): Input {
  const items: unknown[] = value === undefined || value === null ? [] : [value].flat();
  if (field.kind === "rows") return items.filter(isKeys) as Row[];
  if (field.kind === "list") return items.map(textOf).join("\n");
  if (field.kind === "map" && isKeys(value)) return Object.entries(value).map(([name, text]) => `${name}: ${textOf(text)}`).join("\n");
  return textOf(value);
}

/** Returns undefined for a control that is empty. */
export function valueOf(field: Option, input: Input): unknown {
  if (typeof input !== "string") {
    const rows = input.map((row) => Object.fromEntries(Object.entries(row).filter(([, text]) => text !== ""))).filter((row) => Object.keys(row).length);
    return rows.length ? rows : undefined;
  }
  // Spaces may be part of a password, and a space or a tab may be a separator.
  const text = field.kind === "secret" || (field.key.endsWith("separator") && input.length === 1) ? input : input.trim();
  if (text === "") return undefined;
  const lines = input.trimEnd().split("\n").map((line) => line.trim());
  if (field.kind === "map") return Object.fromEntries(lines.filter(Boolean).map((line) => [line.split(":")[0]?.trim(), line.replace(/^[^:]*:?\s*/, "")]));
  if (field.kind !== "list") return text;
  const items = field.key.endsWith("columns") ? lines : lines.filter(Boolean);
  return field.key === "url" && items.length === 1 ? items[0] : items;
}
