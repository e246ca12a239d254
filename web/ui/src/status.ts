// What GET /status answers.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Load } from "./hooks";

export interface SourceStatus {
  type: string;
  up: boolean;
  since: string;
  error?: string;
  lifted: { tags: number; readings: number; duplicates: number; deadbanded: number };
  messages: number;
  gaps: number;
  dead_letters: number;
}

export interface Books {
  stored: number;
  delivered: number;
  waiting: number;
  dead_lettered: number;
  dropped: number;
  skipped: number;
  damaged: number;
}

export interface SinkStatus {
  type: string;
  up: boolean;
  paused: boolean;
  since: string;
  error?: string;
  streams: Record<string, Books>;
  bytes: number;
  oldest?: string;
}

export interface StreamStatus {
  first: number;
  end: number;
  derived?: boolean;
  results?: number;
  late?: number;
  faults?: number;
  last_fault?: string;
  dropped?: number;
  error?: string;
}

export interface Problem {
  about: string;
  name?: string;
  cause: string;
  remedy?: string;
}

export interface Status {
  /** The gateway's time, which may differ from the browser's. */
  now: string;
  problems: Problem[];
  problem_count: number;
  /** How many tags, nodes or units of each source have a problem. */
  troubled: Record<string, number>;
  /** The sources or streams that feed each stream. */
  inputs: Record<string, string[]>;
  site: string;
  started: string;
  store: { max_size: number; size: number; room: number; blocked?: string; dead_letters: number; bytes_written: number };
  sources: Record<string, SourceStatus>;
  streams: Record<string, StreamStatus>;
  sinks: Record<string, SinkStatus>;
  /** Absent unless the gateway is in a fleet. */
  fleet?: { name: string; version: number; trying?: number; problems?: Problem[] };
  orphans?: { sink: string; stream: string; waiting: number }[];
}

export const StatusContext = createContext<Load<Status>>({ reload() {} });

/** The running gateway's status, which the shell fetches every second. */
export const useStatus = () => useContext(StatusContext);
