import { number } from "../format";
import { Button } from "./controls";

/** The foot of a table that is shown a page at a time. */
export function Pager({ offset, size, total, onChange }: { offset: number; size: number; total: number; onChange(offset: number): void }) {
  if (total <= size && offset === 0) return null;
  return (
    <div class="pager">
      <span class="note">
        {number(Math.min(offset + 1, total))} to {number(Math.min(offset + size, total))} of {number(total)}
      </span>
      <Button small icon="left" label="Previous page" disabled={offset === 0} onClick={() => onChange(Math.max(offset - size, 0))} />
      <Button small icon="right" label="Next page" disabled={offset + size >= total} onClick={() => onChange(offset + size)} />
    </div>
  );
}
