// What to offer while an asset, a property or a unit is being typed.
import { useMemo } from "preact/hooks";
import { useLoad } from "../hooks";

export interface Asset {
  path: string;
  iri?: boolean;
  /** Its own tags, and with those below it. */
  tags: number;
  total: number;
}

/** What GET /assets answers. */
export interface Assets {
  assets: Asset[];
  unplaced: number;
  omitted: number;
  /** The draft's first errors. The rest is then of the running gateway. */
  problem?: string;
  properties: string[];
  units: string[];
}

/** Texts for TextField's suggestions, by column. What the draft already uses comes first. */
export type Suggestions = Record<"asset" | "property" | "unit" | "convert_to" | "datatype" | "byte_order", string[]>;

const commonProperties = ["temperature", "pressure", "flow", "level", "speed", "voltage", "current", "power", "energy", "frequency", "humidity", "state"];
const datatypes = ["bool", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64", "int8", "uint8", "string"];

/** The lists are short until they have been fetched, and stay so if that fails. */
export function useSuggestions(): Suggestions {
  const known = useLoad<{ units: { symbol: string }[] }>("/units").data;
  const used = useLoad<Assets>("/assets").data;
  return useMemo(() => {
    const unit = [...new Set([...(used?.units ?? []), ...(known?.units.map((u) => u.symbol) ?? [])])];
    return {
      asset: used?.assets.map((a) => a.path) ?? [],
      property: [...new Set([...(used?.properties ?? []), ...commonProperties])],
      unit,
      convert_to: unit,
      datatype: datatypes,
      byte_order: ["ABCD", "CDAB", "BADC", "DCBA"],
    };
  }, [known, used]);
}

/** The names of the draft's sources. */
export const useSources = () => Object.keys(useLoad<{ value: object | null }>("/draft/config/sources").data?.value ?? {});

/** A unit or a property that ends in "?" has no effect until the mark is removed. */
export const isSuggested = (text: string) => text.endsWith("?");

export const confirmed = (text: string) => text.replace(/\?$/, "");
