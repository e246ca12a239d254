// A page's address is in the fragment: #/tags/oven1%2Ftemp?filter=bad.
import { withQuery } from "./api";
import { Cell, useCell } from "./cell";

export interface Place {
  /** The decoded steps of the path; the first names the page. */
  steps: string[];
  query: URLSearchParams;
}

function decode(step: string): string {
  try {
    return decodeURIComponent(step);
  } catch {
    return step;
  }
}

function read(): Place {
  const [path = "", query] = location.hash.slice(1).split("?");
  return { steps: path.split("/").filter(Boolean).map(decode), query: new URLSearchParams(query) };
}

const place = new Cell(read());
addEventListener("hashchange", () => place.set(read()));

export const usePlace = () => useCell(place);

export const href = (steps: string[], query: Record<string, string | undefined> = {}) => withQuery("#/" + steps.map(encodeURIComponent).join("/"), query);

export function go(steps: string[], query?: Record<string, string | undefined>) {
  location.hash = href(steps, query);
}
