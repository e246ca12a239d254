import { useEffect, useState } from "preact/hooks";

/** A value that several components share. */
export class Cell<T> {
  private watchers = new Set<() => void>();

  constructor(public value: T) {}

  set(value: T) {
    if (value !== this.value) {
      this.value = value;
      this.watchers.forEach((watcher) => watcher());
    }
  }

  watch(watcher: () => void) {
    this.watchers.add(watcher);
    return () => void this.watchers.delete(watcher);
  }
}

/** Returns a cell's value, and renders again when it changes. */
export function useCell<T>(cell: Cell<T>): T {
  const [, show] = useState(() => cell.value);
  useEffect(() => {
    const update = () => show(() => cell.value);
    update();
    return cell.watch(update);
  }, [cell]);
  return cell.value;
}
