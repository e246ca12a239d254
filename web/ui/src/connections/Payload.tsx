import type { ComponentChildren } from "preact";
import { Badge } from "../kit";
import type { Settings } from "./model";
import { isKeys } from "./settings";

/** What a part of a payload is, or what a click on it does. */
export interface Mark {
  note?: string;
  pressed?: boolean;
  onClick?(): unknown;
}

export const pointerTo = (step: string) => "/" + step.replaceAll("~", "~0").replaceAll("/", "~1");
export const stepsOf = (pointer: string) => pointer.split("/").slice(1).map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));

export const isRecords = (value: unknown): value is [Settings, ...Settings[]] => Array.isArray(value) && value.length > 0 && value.every(isKeys);

/** Returns undefined for what is not JSON. Integers keep all their digits where the browser can. */
export function parsePayload(text: string): unknown {
  const exact = (_: string, value: unknown, at?: { source?: string }) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(at?.source ?? "") ? BigInt(at?.source ?? 0) : value;
  try {
    return JSON.parse(text, exact);
  } catch {
    return undefined;
  }
}

const maxDepth = 64;

/** A JSON payload, a line for each value, with buttons where mark gives a click. */
export function Payload({ value, mark }: { value: unknown; mark(pointer: string, value: unknown): Mark | undefined }) {
  const part = (item: unknown, pointer: string, name: string, depth: number): ComponentChildren => {
    const below = typeof item === "object" && item !== null ? Object.entries(item) : undefined;
    const [open, close] = Array.isArray(item) ? "[]" : "{}";
    const text = name + (below ? open : typeof item === "string" ? JSON.stringify(item) : String(item));
    const { note, pressed, onClick } = mark(pointer, item) ?? {};
    return (
      <div key={pointer}>
        {onClick ? (
          <button type="button" aria-pressed={pressed} aria-label={below ? `The list ${pointer}` : undefined} onClick={onClick}>
            {text}
          </button>
        ) : (
          <span>{text}</span>
        )}
        {note && <Badge>{note}</Badge>}
        {below && depth < maxDepth && (
          <div class="connections-nested">{below.map(([key, v]) => part(v, pointer + pointerTo(key), open === "[" ? "" : `"${key}": `, depth + 1))}</div>
        )}
        {below && <span>{close}</span>}
      </div>
    );
  };
  return (
    <div class="connections-box connections-pane short connections-payload mono" role="group" aria-label="Payload" tabIndex={0}>
      {part(value, "", "", 0)}
    </div>
  );
}
