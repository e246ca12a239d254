import { type Kind, keysOf, listOf, type Settings, textOf, textsOf } from "./model";

function windowOf(settings: Settings): string {
  const window = keysOf(settings.window);
  const [size, step] = [textOf(window.size), textOf(window.step)];
  const spans: Record<string, string> = {
    sliding: `of the last ${size}, every ${step}`,
    session: `until a pause of ${textOf(window.gap)}`,
    count: `of every ${size} ${textOf(window.of) || "readings"}`,
    landmark: `so far, every ${step}`,
  };
  return `${textsOf(settings.aggregate).join(", ")} ${spans[textOf(window.type)] ?? (window.shifts ? "of each shift" : `every ${size}`)}`;
}

function patternOf(pattern: Settings): string {
  const part = (word: string, key: string) => (pattern[key] ? ` ${word} ${textOf(pattern[key])}` : "");
  const what: Record<string, string> = {
    sequence: textsOf(pattern.steps).join(", then "),
    absence: `no ${textOf(pattern.when)}${part("after", "after")}`,
    repetition: `${textOf(pattern.when)}, ${textOf(pattern.times)} times`,
  };
  return (what[textOf(pattern.type)] ?? textOf(pattern.when)) + part("for", "for") + part("within", "within");
}

/** What a stream does, in a line. */
export function summaryOf(kind: Kind, settings: Settings): string {
  const named = (key: string) => listOf(settings[key]).map(keysOf);
  switch (kind) {
    case "window":
      return windowOf(settings);
    case "pattern":
      return patternOf(keysOf(settings.pattern));
    case "calculate":
      return Object.entries(keysOf(settings.calculate)).map(([name, tag]) => `${name} = ${textOf(keysOf(tag).expr ?? tag)}`).join("; ");
    case "checks": {
      const words = { min: "range", max: "range", max_rate: "rate of change", flat: "flat line", silence: "silence", default: "default" };
      return [...new Set(Object.entries(words).flatMap(([key, word]) => (named("checks").some((rule) => key in rule) ? [word] : [])))].join(", ");
    }
    case "filter":
      return [...Object.values(keysOf(settings.select)).flatMap(textsOf), ...textsOf(settings.where), ...named("route").map((route) => `to ${textOf(route.to)}`)].join(", ");
  }
}

/** The same for a stream with a query, shapes or a graph pattern; else undefined. */
export function graphSummaryOf(settings: Settings): string | undefined {
  const pattern = keysOf(settings.pattern);
  if (settings.query) return `Query: ${textOf(settings.query)}`;
  if (settings.shapes) return `Validation: ${textsOf(settings.shapes).join(", ")}`;
  return pattern.type === "graph" ? `Pattern: ${textsOf(pattern.steps).join(", then ")} within ${textOf(pattern.within)}` : undefined;
}
