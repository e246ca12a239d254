// Numbers and times as the pages write them.

export const number = (n: number) => n.toLocaleString("en", { maximumFractionDigits: Math.abs(n) < 10 ? 1 : 0 });

export const count = (n: number, noun: string, plural = noun + "s") => `${number(n)} ${n === 1 ? noun : plural}`;

export function bytes(n: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const step = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), units.length - 1);
  return `${number(n / 1024 ** step)} ${units[step]}`;
}

/** A length of time in its most telling unit. */
export function duration(seconds: number): string {
  if (seconds < 100) return `${Math.max(Math.round(seconds), 0)} s`;
  if (seconds < 100 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 72 * 3600) return `${Math.round(seconds / 3600)} h`;
  return seconds < 730 * 86400 ? `${Math.round(seconds / 86400)} days` : `${number(Math.round(seconds / 86400 / 365))} years`;
}

/** Local time, as 2026-01-31 14:05:09. */
export const dateTime = (time: string | number | Date) => new Date(time).toLocaleString("sv");

export const clockTime = (time: string | number | Date) => new Date(time).toLocaleTimeString("sv");
