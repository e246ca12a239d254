import { Cell, useCell } from "../cell";
import { Icon } from "./Icon";

const shown = new Cell<{ text: string } | null>(null);

/** Says for a few seconds that something was done. An error belongs in a Notice, where it stays. */
export function toast(text: string) {
  const own = { text };
  shown.set(own);
  setTimeout(() => shown.value === own && shown.set(null), 4000);
}

export function Toasts() {
  const current = useCell(shown);
  return (
    <div class="toasts" role="status">
      {current && (
        <div class="toast">
          <Icon name="check" />
          {current.text}
        </div>
      )}
    </div>
  );
}
