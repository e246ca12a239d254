// What the routes under /tags answer.
import { isSuggested } from "../mapping/suggestions";

export type Cells = Record<string, string>;

export interface Live {
  /** Its name in the stream, which an edit changes only once it is applied. */
  name: string;
  stream: string;
  value?: string;
  kind?: "number" | "boolean" | "text";
  unit?: string;
  /** Absent until the tag is heard. */
  quality?: string;
  status?: number;
  time?: string;
  received?: string;
}

export interface Row {
  id: string;
  /** A row of the table, an instance of an equipment type, a signal of one, or a tag that is only heard. */
  kind: "row" | "instance" | "signal" | "heard";
  line?: number;
  cells: Cells;
  inherited?: Record<string, { text: string; from: string }>;
  errors?: Cells;
  live?: Live;
}

export interface Listing {
  revision: string;
  ids: string[];
  digest: string;
  /** Those that a table may have, and those that this one has. */
  columns: string[];
  used: string[];
  sources: string[];
}

export interface Counts {
  total: number;
  filters: Record<string, number>;
  sources: Record<string, number>;
  digest: string;
  checking: boolean;
  problems?: string[];
}

export type Query = { q: string; filter: string; source: string; sort: string; descending: boolean };

export interface Change {
  edits?: { ids: string[]; cells?: Cells; confirm?: boolean; remove?: boolean }[];
  put?: Cells[];
}

export interface Patch {
  base: string;
  start: number;
  end: number;
  text: string;
}

export interface Changed {
  renamed?: Record<string, string>;
  gone?: string[];
  put?: string[];
  undo?: Patch;
}

/** What a cell shows: its own text, or else what it inherits. */
export const shown = (row: Row, column: string) => row.cells[column] || (row.inherited?.[column]?.text ?? "");

export const isSuggestion = (column: string, text: string) => (column === "unit" || column === "property") && isSuggested(text);
