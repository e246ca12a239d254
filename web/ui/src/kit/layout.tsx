import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { href, usePlace } from "../router";

interface PageProps {
  title: string;
  lead?: ComponentChildren;
  actions?: ComponentChildren;
  /** Makes the page as tall as the window, for a part that scrolls by itself. */
  fill?: boolean;
  children: ComponentChildren;
}

export function Page({ title, lead, actions, fill, children }: PageProps) {
  useEffect(() => void (document.title = `${title} · Taglift`), [title]);
  return (
    <div class={fill ? "page fill" : "page"}>
      <div class="page-head">
        <div>
          <h1>{title}</h1>
          {lead && <p class="muted">{lead}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </div>
  );
}

/** flush leaves no margin around the content, as for a table. */
export function Card(p: { title?: string; lead?: ComponentChildren; actions?: ComponentChildren; flush?: boolean; children?: ComponentChildren }) {
  return (
    <section class="card" aria-label={p.title}>
      {(p.title ?? p.actions) && (
        <div class="card-head">
          <div>
            {p.title && <h2>{p.title}</h2>}
            {p.lead && <p class="muted">{p.lead}</p>}
          </div>
          {p.actions && <div class="row">{p.actions}</div>}
        </div>
      )}
      {p.children && <div class={p.flush ? "card-flush" : "card-body stack"}>{p.children}</div>}
    </section>
  );
}

export interface Tab {
  id: string;
  title: string;
  content: ComponentChildren;
}

/** The parts of a page, each at #/page/id. */
export function Tabs({ tabs }: { tabs: Tab[] }) {
  const [page = "", id] = usePlace().steps;
  const current = tabs.find((tab) => tab.id === id) ?? tabs[0];
  return (
    <>
      <nav class="tabs" aria-label="Parts of this page">
        {tabs.map((tab) => (
          <a key={tab.id} href={href([page, tab.id])} aria-current={tab === current ? "page" : undefined}>
            {tab.title}
          </a>
        ))}
      </nav>
      <div key={current?.id} class="stack grow">
        {current?.content}
      </div>
    </>
  );
}

/** A heading "" is for a column of buttons. With tall, the table scrolls by itself. */
export function Table({ label, headings, tall, children }: { label: string; headings: string[]; tall?: boolean; children: ComponentChildren }) {
  return (
    <div class={tall ? "table-frame tall" : "table-frame"} tabIndex={0} role="group" aria-label={label}>
      <table class="table" aria-label={label}>
        <thead>
          <tr>
            {headings.map((heading, i) => (
              <th key={i} scope="col">
                {heading || <span class="unseen">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

/** Text whose layout matters. */
export function Code({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <pre class="code" tabIndex={0} role="group" aria-label={label}>
      {children}
    </pre>
  );
}
