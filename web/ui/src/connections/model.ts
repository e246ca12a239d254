// What the routes under /connections take and give.

export type Side = "sources" | "sinks";
export type Settings = Record<string, unknown>;

export const nounOf = (side: Side) => (side === "sources" ? "source" : "sink");
export const routeOf = (side: Side, name: string, action = "") => `/connections/${side}/${encodeURIComponent(name)}${action && "/"}${action}`;

export interface Connection {
  name: string;
  type: string;
  settings: Settings;
  pending?: "add" | "change" | "remove";
  tags: number;
  rules: number;
}

export interface Connections extends Record<Side, Connection[]> {
  problems: string[];
}

export interface Option {
  key: string;
  kind: "text" | "secret" | "file" | "boolean" | "list" | "map" | "rows";
  label: string;
  hint?: string;
  choices?: string[];
  default?: string;
  example?: string;
  usual?: boolean;
  group?: string;
  short?: boolean;
  columns?: string[];
}

export interface Type {
  type: string;
  title: string;
  about?: string;
  finder?: "tree" | "metrics" | "topics" | "registers";
  trusts?: boolean;
  fields: Option[];
}

export interface Problem {
  key: string;
  text: string;
}

export interface Certificate {
  state: "own" | "trusted" | "pending";
  fingerprint: string;
  subject: string;
  expires: string;
  der: string;
}

export interface Step {
  name: string;
  state: "passed" | "failed" | "skipped" | "untried";
  text?: string;
  remedy?: string;
  certificate?: Certificate;
}

export interface Trial {
  ok: boolean;
  problems: Problem[];
  steps: Step[];
  warnings?: Record<string, string>;
}

export interface Entry {
  address: string;
  member?: string;
  folder?: boolean;
  name?: string;
  value: string;
  quality: string;
  unit?: string;
  note?: string;
  in_table?: boolean;
}

/** A tag that the user has picked, and not yet named. */
export interface Picked {
  /** Where it stands in the device, ending in its own name. */
  path: string[];
  /** What finding it has settled of its row. */
  cells: { address: string } & Record<string, string>;
  value: string;
  /** The device's. */
  unit?: string;
}

/** What is picked, by keyOf. */
export type Picks = ReadonlyMap<string, Picked>;

export const keyOf = (tag: { address: string; member?: string }) => JSON.stringify([tag.address, tag.member ?? ""]);

export const pickOf = (entry: Entry, path: string[]): Picked => ({
  path,
  cells: { address: entry.address, member: entry.member ?? "" },
  value: entry.value,
  unit: entry.unit,
});

export interface FinderProps {
  source: Connection;
  picks: Picks;
  /** Picks some tags, or unpicks them. */
  onPick(tags: Picked[], picked: boolean): void;
}
