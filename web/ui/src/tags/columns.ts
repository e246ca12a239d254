import { useMemo, useState } from "preact/hooks";
import type { Listing } from "./types";

export interface Column {
  /** As in tags.csv, or one of tick, value, quality, age and open. */
  name: string;
  title: string;
  width: number;
  editable: boolean;
  /** Where it stays while the others scroll. */
  left?: number;
  right?: number;
}

const widths: Record<string, number> = { name: 184, asset: 124, property: 112, unit: 64, source: 84, address: 220, label: 200, states: 180, scale: 70, offset: 70 };
const usual = ["name", "asset", "property", "unit", "source", "address"];
const [tickWidth, minWidth, maxWidth] = [34, 48, 640];

export const titleOf = (name: string) => (name.startsWith("x_") ? name : name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " "));

/** The column that a spreadsheet's heading stands for, if any. */
export function columnFor(heading: string, known: string[]): string | undefined {
  const name = heading.trim().toLowerCase().replace(/[\s-]+/g, "_");
  return /^x_\w+$/.test(name) ? name : known.find((column) => column.replaceAll("_", "") === name.replaceAll("_", ""));
}

interface Choices {
  shown: Record<string, boolean>;
  widths: Record<string, number>;
}

const storageKey = "taglift.tags.columns";

function recall(): Choices {
  try {
    return { shown: {}, widths: {}, ...(JSON.parse(localStorage.getItem(storageKey) ?? "{}") as Partial<Choices>) };
  } catch {
    return { shown: {}, widths: {} };
  }
}

export interface Layout {
  /** Those in view, from left to right. */
  columns: Column[];
  /** Every column of the table that could be. */
  offered: string[];
  show(names: string[], shown: boolean): void;
  resize(name: string, width: number): void;
}

/** The columns in view: the usual ones and those that the table has, unless the user chose otherwise in this browser. */
export function useLayout(listing?: Listing): Layout {
  const [choices, setChoices] = useState(recall);
  const [known, used] = [listing?.columns.join("\n") ?? "", listing?.used.join("\n") ?? ""];
  return useMemo(() => {
    const choose = (next: Choices) => {
      setChoices(next);
      localStorage.setItem(storageKey, JSON.stringify(next));
    };
    const offered = [...new Set([...usual, ...known.split("\n"), ...Object.keys(choices.shown).filter((name) => choices.shown[name])])].filter(Boolean);
    const inView = offered.filter((name) => name === "name" || (choices.shown[name] ?? [...usual, ...used.split("\n")].includes(name)));
    const column = (name: string, width: number, more: Partial<Column>) => ({ name, title: titleOf(name), width: choices.widths[name] ?? width, editable: false, ...more });
    return {
      offered,
      columns: [
        column("tick", tickWidth, { left: 0, title: "Selected" }),
        ...inView.map((name) => column(name, widths[name] ?? 104, { editable: true, left: name === "name" ? tickWidth : undefined })),
        column("value", 104, { right: 168 }),
        column("quality", 82, { right: 86 }),
        column("age", 56, { right: 30 }),
        column("open", 30, { right: 0, title: "Details" }),
      ],
      show: (names, shown) => choose({ ...choices, shown: { ...choices.shown, ...Object.fromEntries(names.map((name) => [name, shown])) } }),
      resize: (name, width) => choose({ ...choices, widths: { ...choices.widths, [name]: Math.round(Math.min(Math.max(width, minWidth), maxWidth)) } }),
    };
  }, [choices, known, used]);
}
