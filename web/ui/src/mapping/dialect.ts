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
};

const tokens: [RegExp, string][] = [
  [/^#.*/, "comment"],
  [/^<[^\s<>]*>/, "string"],
  [/^("([^"\\]|\\.)*"?|'([^'\\]|\\.)*'?)/, "string"],
  [/^[?$]\w+/, "variableName"],
  [/^[\w-]*:[\w-]*/, "propertyName"],
  [/^(CONSTRUCT|PREFIX|BASE|a)\b/i, "keyword"],
];

export const dialectOf = ({ variables, prefixes, terms }: Vocabulary): Dialect => ({
  tokens,
  comment: "#",
  word: /\?\w*|[\w-]+:[\w-]*|\w{2,}/,
  options: [
    ...variables.map((name) => ({ label: `?${name}`, detail: meanings[name], boost: meanings[name] ? 1 : 0 })),
    ...Object.entries(prefixes).map(([name, iri]) => ({ label: `${name}:`, detail: iri })),
    ...terms.map((label) => ({ label })),
  ],
});
