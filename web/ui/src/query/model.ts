// What the routes under /query take and give.
import type { Problem } from "../mapping/trial";

export interface Scope {
  /** How long ago the readings begin. Without it, each tag's latest is seen. */
  from?: string;
  streams?: string[];
  tags?: string[];
}

export interface Example extends Scope {
  title: string;
  query: string;
}

export interface Guide {
  examples: Example[];
  streams: string[];
}

export interface Checked {
  problems?: Problem[];
  form?: string;
  windowed?: boolean;
}

export interface Cell {
  text?: string;
  kind?: "name" | "number" | "time";
}

export interface Answer {
  columns: string[];
  rows: Cell[][];
  total: number;
  ms: number;
}
