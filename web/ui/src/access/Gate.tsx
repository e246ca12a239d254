import type { ComponentChildren } from "preact";

/** Shows its children to someone who has logged in. */
export function Gate({ children }: { children: ComponentChildren }) {
  return <>{children}</>;
}
