import type { Status } from "../status";

/** Counts something in a status. */
export type Counter = (status: Status) => number | undefined;

const seconds = (from: string, to: string) => (Date.parse(to) - Date.parse(from)) / 1000;

/** The statuses of the last minute, from which rates are worked out. */
export class History {
  private samples: Status[] = [];

  add(status: Status) {
    if (this.samples.at(-1) === status) return;
    const recent = (old: Status) => old.started === status.started && seconds(old.now, status.now) > 0 && seconds(old.now, status.now) <= 60;
    this.samples = [...this.samples.filter(recent), status];
  }

  /** A counter's growth a second over the last few samples, or since the start while there are too few. */
  rate(counter: Counter, span = 10): number {
    const [first, last] = [this.samples.slice(-span - 1)[0], this.samples.at(-1)];
    if (!first || !last) return 0;
    if (this.samples.length < 4) return (counter(last) ?? 0) / Math.max(seconds(last.started, last.now), 1);
    return Math.max((counter(last) ?? 0) - (counter(first) ?? 0), 0) / seconds(first.now, last.now);
  }

  /** Like rate, for a counter that outlives a restart, and so says nothing by itself. */
  growth(counter: Counter): number | undefined {
    return this.samples.length < 4 ? undefined : this.rate(counter);
  }
}
