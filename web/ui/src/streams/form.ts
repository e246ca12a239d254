// A form holds a stream's settings, in a shape that is easier to edit: what may be a
// list always is one, and calculated tags and inputs are rows with a name.
import { keysOf, type Kind, listOf, type Problem, type Settings, textOf } from "./model";

/** The keys that only some types of window or pattern take. */
export const keysByType: Record<"window" | "pattern", Record<string, string[]>> = {
  window: {
    tumbling: ["size", "shifts", "offset", "fill"],
    sliding: ["size", "step", "offset", "fill"],
    session: ["gap", "size"],
    count: ["size", "of"],
    landmark: ["step", "size", "shifts", "offset", "fill"],
  },
  pattern: {
    held: ["when", "for", "until"],
    sequence: ["steps", "within", "unless", "trigger", "max_partial"],
    absence: ["after", "when", "within", "trigger", "max_partial"],
    repetition: ["when", "times", "within", "unless", "trigger"],
  },
};

export const typeOf = (form: Settings, of: "window" | "pattern") => textOf(valueAt(form, `${of}.type`)) || (of === "window" ? "tumbling" : "held");

export const blank: Record<Kind, Settings> = {
  window: { window: { type: "tumbling", size: "1m" }, aggregate: ["avg", "min", "max"] },
  filter: {},
  checks: { checks: [{}] },
  calculate: { calculate: [{}] },
  pattern: { pattern: { type: "held", steps: ["", ""] } },
};

export function valueAt(form: Settings, key: string): unknown {
  return key.split(".").reduce<unknown>((value, step) => (Array.isArray(value) ? value[Number(step)] : keysOf(value)[step]), form);
}

const isEmpty = (value: unknown) => value === undefined || value === "" || (typeof value === "object" && Object.keys(value ?? {}).length === 0);
const without = (keys: Settings, gone: (key: string) => boolean) => Object.fromEntries(Object.entries(keys).filter(([key]) => !gone(key)));

/** Returns a form in which a key has a value. A key whose value is empty goes, but a row stays. */
export function withValue(form: Settings, key: string, value: unknown): Settings {
  const change = (old: unknown, [step, ...rest]: string[]): unknown => {
    if (step === undefined) return value;
    if (Array.isArray(old)) return old.with(Number(step), change(old[Number(step)], rest));
    const changed = change(keysOf(old)[step], rest);
    return isEmpty(changed) ? without(keysOf(old), (key) => key === step) : { ...keysOf(old), [step]: changed };
  };
  return keysOf(change(form, key.split(".")));
}

export function formOf(settings: Settings): Settings {
  const rows = (key: string, short: string) => Object.entries(keysOf(settings[key])).map(([name, value]) => ({ name, ...(typeof value === "string" ? { [short]: value } : keysOf(value)) }));
  const lists = { checks: listOf(settings.checks), route: listOf(settings.route), calculate: rows("calculate", "expr"), inputs: rows("inputs", "tags") };
  const form = Object.entries(lists).reduce((form, [key, list]) => withValue(form, key, list), settings);
  return settings.pattern ? withValue(form, "pattern.steps", [...listOf(valueAt(form, "pattern.steps")), "", ""].filter((step, i) => step || i < 2)) : form;
}

const rowsOf = (form: Settings, key: string) => listOf(form[key]).map(keysOf);

/** Undoes formOf. What was not edited is spelled as it was, so that the file is not touched there. */
export function settingsOf(form: Settings, original: Settings): Settings {
  const named = (key: string, short: string) =>
    rowsOf(form, key).map(({ name, ...rest }) => [textOf(name).trim(), Object.keys(rest).every((key) => key === short) ? textOf(rest[short]) : rest]);
  let settings = withValue(withValue(form, "calculate", Object.fromEntries(named("calculate", "expr"))), "inputs", Object.fromEntries(named("inputs", "tags")));
  for (const of of ["window", "pattern"] as const) {
    const [any, taken] = [Object.values(keysByType[of]).flat(), keysByType[of][typeOf(form, of)]];
    if (form[of] && taken) settings = { ...settings, [of]: without(keysOf(form[of]), (key) => any.includes(key) && !taken.includes(key)) };
  }
  const before = formOf(original);
  for (const key of Object.keys(original)) if (JSON.stringify(before[key]) === JSON.stringify(form[key])) settings = { ...settings, [key]: original[key] };
  return settings;
}

/** Gives a problem of the settings its key in the form. */
export function placed(form: Settings, { key, text }: Problem): Problem {
  const [top = "", name = "", ...below] = key.split(".");
  const short = { calculate: "expr", inputs: "tags" }[top];
  const row = rowsOf(form, top).findIndex((row) => textOf(row.name).trim() === name);
  if (short && row >= 0) return { key: `${top}.${row}.${below[0] ?? (/^(the name|is also the name)/.test(text) ? "name" : short)}`, text };
  const isLone = (top === "checks" || top === "route") && !/^\d+$/.test(name);
  return { key: isLone ? key.replace(top, `${top}.0`) : key, text };
}

/** Two rows of one name would become one key, so the gateway cannot tell. */
export function repeatedNames(form: Settings): Problem[] {
  return ["calculate", "inputs"].flatMap((key) => {
    const names = rowsOf(form, key).map((row) => textOf(row.name).trim());
    return names.flatMap((name, i) => (names.indexOf(name) < i ? [{ key: `${key}.${i}.name`, text: "is given twice" }] : []));
  });
}
