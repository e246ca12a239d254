// What the editor knows of templates.
import type { Dialect } from "../kit";

export interface Vocabulary {
  variables: string[];
  prefixes: Record<string, string>;
  terms: string[];
}

const meanings: Record<string, string> = {
  observation: "the reading",
  value: "its value",
  result: "a node for its value",
  time: "the device's time, else that of receipt",
  received: "the time of receipt",
  quality: "Good, Uncertain, Bad or Stale",
  status: "the protocol's status code",
  sensor: "the tag",
  feature: "the tag's asset",
  property: "what is measured",
  unit: "the unit",
  symbol: "the unit, as text",
  asset: "each level of the asset's path",
  parent: "the level above ?asset",
  unbound: "no value, for a BIND that is to have none",
};

const words = `CONSTRUCT WHERE BIND AS PREFIX BASE STR LANG DATATYPE BOUND IRI IF COALESCE CONCAT SUBSTR STRLEN REPLACE REGEX UCASE LCASE ENCODE_FOR_URI CONTAINS STRSTARTS
  STRENDS STRBEFORE STRAFTER STRDT STRLANG ABS CEIL FLOOR ROUND YEAR MONTH DAY HOURS MINUTES SECONDS NOW UUID STRUUID MD5 SHA1 SHA256 isIRI isLiteral isNumeric`;

/** SPARQL as a template has it, with any further keywords. written gives the text as it stands, for the variables that it binds itself. */
export function dialectOf({ variables, prefixes, terms }: Vocabulary, written: () => string, more = ""): Dialect {
  const keywords = `${words} ${more}`.trim().split(/\s+/);
  return {
    tokens: [
      [/^#.*/, "comment"],
      [/^<[^\s<>]*>/, "string"],
      [/^("([^"\\]|\\.)*"?|'([^'\\]|\\.)*'?)/, "string"],
      [/^[?$]\w+/, "variableName"],
      [/^[\w-]*:[\w-]*/, "propertyName"],
      [new RegExp(`^(a|${keywords.join("|")})\\b`, "i"), "keyword"],
    ],
    comment: "#",
    word: /\?\w*|[\w-]+:[\w-]*|\w{2,}/,
    get options() {
      const bound = [...written().matchAll(/\bAS\s+\?(\w+)\s*\)/gi)].map((match) => match[1] ?? "");
      return [
        ...[...new Set([...variables, ...bound])].map((name) => ({ label: `?${name}`, detail: bound.includes(name) ? undefined : meanings[name], boost: meanings[name] ? 1 : 0 })),
        ...Object.entries(prefixes).map(([name, iri]) => ({ label: `${name}:`, detail: iri })),
        ...terms.map((label) => ({ label })),
        ...keywords.map((label) => ({ label, boost: -1 })),
      ];
    },
  };
}
