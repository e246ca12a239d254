import type { ComponentChildren } from "preact";
import type { Load } from "../hooks";
import { Button } from "./controls";
import { Icon, type IconName } from "./Icon";

export type Tone = "good" | "warn" | "bad" | "info" | "plain";

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

const qualityTones: Record<string, Tone> = { Good: "good", Uncertain: "warn", Stale: "warn", Bad: "bad" };

export const QualityBadge = ({ quality }: { quality: string }) => <Badge tone={qualityTones[quality]}>{quality}</Badge>;

const noticeIcons = { good: "check", warn: "warning", bad: "warning", info: "info", plain: "info" } as const;

/** Shows nothing without a title or children, so that an optional error can be passed as it is. */
export function Notice({ tone = "info", title, action, children }: { tone?: Tone; title?: string; action?: ComponentChildren; children?: ComponentChildren }) {
  if (!title && !children) return null;
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon name={noticeIcons[tone]} />
      <div class="notice-text">
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
      </div>
      {action}
    </div>
  );
}

/** Says why there is nothing, and what to do next. */
export function Empty({ icon, title, action, children }: { icon?: IconName; title: string; action?: ComponentChildren; children?: ComponentChildren }) {
  return (
    <div class="empty">
      {icon && <Icon name={icon} />}
      <strong>{title}</strong>
      {children && <p class="muted">{children}</p>}
      {action && <div class="row">{action}</div>}
    </div>
  );
}

export function Loading({ children = "Loading…" }: { children?: ComponentChildren }) {
  return (
    <div class="loading" role="status">
      <span class="spinner" />
      {children}
    </div>
  );
}

/** Shows what was fetched, or that it is on its way, or why it failed. */
export function Loaded<T>({ load, children }: { load: Load<T>; children(data: T): ComponentChildren }) {
  if (load.error) {
    return (
      <Notice tone="bad" title="This could not be loaded" action={<Button onClick={load.reload}>Try again</Button>}>
        {load.error}
      </Notice>
    );
  }
  return load.data === undefined ? <Loading /> : <>{children(load.data)}</>;
}
