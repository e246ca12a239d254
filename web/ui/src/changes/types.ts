// What the routes of the draft and the history answer.

export interface DraftState {
  revision: string;
  changed: boolean;
  files?: string[];
  conflicts?: string[];
  unloaded?: boolean;
  restart?: string[];
}

export interface FileDiff {
  name: string;
  added: number;
  removed: number;
  lines: { old: number; new: number; text: string }[];
  omitted?: number;
  hidden?: boolean;
}

export interface Problem {
  file?: string;
  line?: number;
  text: string;
}

export interface Estimate {
  sink: string;
  bytes_per_day: number;
  measured?: string[];
  polled?: string[];
  unknown?: string[];
  offer?: { batch: Record<string, string>; bytes_per_day: number };
}

export interface Review {
  revision: string;
  problems?: Problem[];
  warnings?: Problem[];
  conflicts?: string[];
  restart?: string[];
  effects?: { kind: string; name: string; action: "added" | "removed" | "restarted" | "unchanged" }[];
  before: { tags: number; rules: number };
  after: { tags: number; rules: number };
  files: FileDiff[];
  unloaded?: FileDiff[];
  traffic?: Estimate[];
}

export interface Version {
  number: number;
  time: string;
  user?: string;
  note?: string;
  changed: string[];
}

export const listed = (names: string[]) => new Intl.ListFormat("en-GB").format(names);
