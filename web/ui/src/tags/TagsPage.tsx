import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { withQuery } from "../api";
import { useCell } from "../cell";
import { count, number } from "../format";
import { useLoad, useSettled } from "../hooks";
import { Button, Empty, Loading, Notice, Page, Segments, SelectField, TextField, toast } from "../kit";
import { type Suggestions, useSuggestions } from "../mapping/suggestions";
import { href, usePlace } from "../router";
import { useStatus } from "../status";
import { fillDown } from "./actions";
import { type Column, useLayout } from "./columns";
import { Details } from "./Details";
import { AddTag, ChooseColumns, Export, Keys, SetColumn } from "./dialogs";
import { Grid } from "./Grid";
import { noteOf } from "./GridRow";
import { Sheet } from "./sheet";
import "./tags.css";
import type { Counts, Query } from "./types";

/** The last two are offered only when there are any. */
const filters = { all: "All", unmapped: "Unmapped", bad: "Bad", stale: "Stale", silent: "No value", suggested: "Suggested", errors: "Errors" };

/** Keeps the query and the open tag in the page's address. */
function useQuery() {
  const place = usePlace();
  const text = place.query.toString();
  const query = useMemo((): Query => {
    const get = (name: string) => new URLSearchParams(text).get(name) ?? "";
    return { q: get("q"), filter: get("filter"), source: get("source"), sort: get("sort"), descending: get("descending") === "true" };
  }, [text]);
  return {
    query,
    opened: place.steps[1],
    ask: (more: Partial<Query>) => location.replace(withQuery(href(["tags"]), { ...query, ...more })),
    open: (id?: string) => void (location.hash = withQuery(href(id ? ["tags", id] : ["tags"]), query)),
  };
}

function Search({ q, onChange }: { q: string; onChange(q: string): void }) {
  const [text, setText] = useState(q);
  const settled = useSettled(text);
  // eslint-disable-next-line react-hooks/exhaustive-deps -- Only typing starts a search.
  useEffect(() => void (settled !== q && onChange(settled)), [settled]);
  // eslint-disable-next-line react-hooks/exhaustive-deps -- Only another address replaces what is typed.
  useEffect(() => void (settled !== q && setText(q)), [q]);
  return <TextField label="Search tags" hideLabel type="search" placeholder="Search" value={text} onInput={setText} />;
}

export function TagsPage() {
  const [sheet] = useState(() => new Sheet());
  useCell(sheet.version);
  const { query, opened, ask, open } = useQuery();
  const { listing, selection } = sheet;
  const [admin, status, layout] = [useAdmin(), useStatus().data, useLayout(listing)];
  const [dialog, setDialog] = useState<"add" | "set" | "columns" | "export" | "keys">();
  const [suggestions, setSuggestions] = useState<Suggestions>();
  useLayoutEffect(() => void sheet.load(query), [sheet, query]);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || void sheet.refresh(), 1000);
    return () => clearInterval(timer);
  }, [sheet]);

  // The counts wait for the first rows, which matter more.
  const counted = sheet.now > 0 || listing?.ids.length === 0 || sheet.loadError;
  const counting = useLoad<Counts>(counted ? withQuery("/tags/counts", { q: query.q, filter: query.filter, source: query.source }) : null, 2000);
  const counts = counting.data;
  const outdated = counts && listing && counts.digest !== listing.digest;
  const inUse = sheet.edited || selection.size > 1 || selection.ticked.size > 0 || selection.editing !== undefined;
  // eslint-disable-next-line react-hooks/exhaustive-deps -- Once for each count.
  useEffect(() => void (counts && ((outdated && !inUse) || sheet.loadError) && sheet.load()), [counts]);

  const sources = listing?.sources ?? [];
  const choices = { ...suggestions, source: sources };
  const newSource = query.source || (sources.length === 1 ? (sources[0] ?? "") : "");
  const sort = ({ name }: Column) => name !== "open" && ask(query.sort !== name ? { sort: name, descending: false } : query.descending ? { sort: "", descending: false } : { descending: true });
  const tally = (title: string, n?: number) => (counts ? `${title} ${number(n ?? 0)}` : title);
  const offered = Object.entries(filters).filter(([id], i) => i < 4 || id === query.filter || counts?.filters[id]);
  const shared = { sheet, layout, onClose: () => setDialog(undefined) };
  const error = sheet.loadError ?? counting.error;

  const actions = (
    <>
      <Button onClick={() => setDialog("columns")}>Columns</Button>
      <Button icon="download" onClick={() => setDialog("export")} disabled={!sheet.ids.length}>
        Export
      </Button>
      {admin && (
        <Button kind="primary" icon="plus" onClick={() => setDialog("add")} disabled={!sources.length}>
          Add a tag
        </Button>
      )}
    </>
  );
  return (
    <Page title="Tags" actions={actions} fill>
      <div class="tags-find">
        <Search q={query.q} onChange={(q) => ask({ q })} />
        <SelectField
          label="Source"
          hideLabel
          value={query.source}
          choices={[["", "All sources"], ...[...new Set([...sources, query.source])].filter(Boolean).map((name) => [name, counts ? `${name} (${number(counts.sources[name] ?? 0)})` : name] as const)]}
          onChange={(source) => ask({ source })}
        />
        <Segments
          label="Filter"
          value={query.filter || "all"}
          choices={offered.map(([id, title]) => [id, tally(title, counts?.filters[id])] as const)}
          onChange={(filter) => ask({ filter: filter === "all" ? "" : filter })}
        />
      </div>
      {error && (
        <Notice tone="bad" title="The tags could not be loaded" action={<Button onClick={() => sheet.load()}>Try again</Button>}>
          {error}
        </Notice>
      )}
      {counts?.problems && (
        <Notice tone="warn" title="The draft has errors outside the table's rows">
          {counts.problems.join("\n")}
        </Notice>
      )}
      {!listing && !error && <Loading />}
      {listing && (
        <div class="card tags-frame">
          <Tools sheet={sheet} admin={admin} confirms={Boolean(counts?.filters.suggested)} onFill={() => fillDown(sheet, layout.columns)} onSet={() => setDialog("set")} />
          <Grid sheet={sheet} layout={layout} admin={admin} query={query} newSource={newSource} choices={choices} sort={sort} open={open} />
          {!sheet.ids.length && <Nothing filtered={Boolean(query.q || query.filter || query.source) && counts?.total !== 0} sources={sources} admin={admin} />}
          <div class="tags-foot">
            <CellNote sheet={sheet} column={layout.columns[selection.focus.column]} />
            <span class="note">{sheet.saving ? "Saving…" : counts?.checking ? "Checking…" : ""}</span>
            {outdated && inUse && counts.filters[query.filter || "all"] !== sheet.ids.length && !sheet.saving && (
              <Button small kind="quiet" icon="refresh" onClick={() => sheet.load()}>
                {`Show the ${number(counts.filters[query.filter || "all"] ?? 0)} that match now`}
              </Button>
            )}
            <Button small kind="quiet" onClick={() => setDialog("keys")}>
              Keys
            </Button>
          </div>
        </div>
      )}
      <Notice tone="bad" action={<Button small kind="quiet" icon="close" label="Dismiss" onClick={() => ((sheet.editError = undefined), sheet.changed())} />}>
        {!dialog && sheet.editError}
      </Notice>
      {dialog === "add" && <AddTag {...shared} source={newSource} typeOf={(source) => status?.sources[source]?.type ?? ""} />}
      {dialog === "set" && <SetColumn {...shared} choices={choices} />}
      {dialog === "columns" && <ChooseColumns {...shared} />}
      {dialog === "export" && <Export query={query} onClose={shared.onClose} />}
      {dialog === "keys" && <Keys onClose={shared.onClose} />}
      {(selection.editing !== undefined || dialog === "set") && <Suggest onHeard={setSuggestions} />}
      {opened && <Details key={opened} id={opened} onClose={() => open()} />}
    </Page>
  );
}

/** Fetches suggestions only while they are wanted, as that has the whole draft checked. */
function Suggest({ onHeard }: { onHeard(suggestions: Suggestions): void }) {
  const suggestions = useSuggestions();
  useEffect(() => onHeard(suggestions), [onHeard, suggestions]);
  return null;
}

function Tools({ sheet, admin, confirms, onFill, onSet }: { sheet: Sheet; admin: boolean; confirms: boolean; onFill(): unknown; onSet(): void }) {
  const { selection, ids } = sheet;
  const some = selection.ticked.size > 0 || selection.size > 1;
  const remove = async () => {
    const answer = await sheet.change({ edits: [{ ids: selection.ids, remove: true }] });
    if (answer) selection.untick();
    if (answer) toast(answer.undo ? "Deleted from the table. A tag that is still heard stays in the list." : "These tags have no row to delete");
  };
  const none = selection.size < 1;
  return (
    <div class="tags-tools" role="group" aria-label="Selection">
      <strong role="status">{some ? `${number(selection.size)} of ${count(ids.length, "tag")}` : count(ids.length, "tag")}</strong>
      {ids.length > 1 && (
        <Button small kind="quiet" onClick={() => (selection.ticked.size === ids.length ? selection.untick() : selection.toggle(ids))}>
          {selection.ticked.size === ids.length ? "Select none" : "Select all"}
        </Button>
      )}
      <span class="grow" />
      {admin && (
        <>
          {confirms && (
            <Button small icon="check" label="Confirm suggestions" disabled={none} onClick={() => sheet.change({ edits: [{ ids: selection.ids, confirm: true }] })}>
              Confirm
            </Button>
          )}
          <Button small icon="edit" disabled={none} onClick={onSet}>
            Set a column
          </Button>
          <Button small icon="down" disabled={selection.block.bottom < 1} onClick={onFill}>
            Fill down
          </Button>
          <Button small icon="trash" label="Delete rows" disabled={none} onClick={remove} />
          <Button small kind="quiet" icon="undo" label="Undo" disabled={!sheet.undos.length} onClick={sheet.undo} />
          <Button small kind="quiet" icon="redo" label="Redo" disabled={!sheet.redos.length} onClick={sheet.redo} />
        </>
      )}
    </div>
  );
}

/** Says of the cell at the cursor what a tooltip would, for those without a mouse. */
function CellNote({ sheet, column }: { sheet: Sheet; column?: Column }) {
  const row = sheet.rowAt(sheet.selection.focus.row);
  const [wrong, error] = Object.entries(row?.errors ?? {}).find(([name]) => !row?.errors?.[column?.name ?? ""] || name === column?.name) ?? [];
  const text = error ? `${wrong}: ${error}` : row && column && noteOf(row, column.name);
  return (
    <span class={error ? "grow note bad" : "grow note"} aria-live="polite">
      {text}
    </span>
  );
}

function Nothing({ filtered, sources, admin }: { filtered: boolean; sources: string[]; admin: boolean }) {
  if (filtered) return <Empty icon="search" title="No tag matches" action={<Button href={href(["tags"])}>Show all tags</Button>} />;
  const [page, verb] = sources.length ? ["import", "Import a tag list"] : ["connections", "Add a source"];
  return (
    <Empty icon="tags" title="There are no tags yet" action={admin && <Button href={href([page])}>{verb}</Button>}>
      {sources.length ? "Tags appear here as they are heard. You can also import a list, or paste rows with their headings from a spreadsheet." : "Tags come from sources, and this gateway has none."}
    </Empty>
  );
}
