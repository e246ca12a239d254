import { ApiError, get, messageOf, request, send, withQuery } from "../api";
import { Cell } from "../cell";
import { Selection } from "./selection";
import type { Change, Changed, Listing, Patch, Query, Row } from "./types";

/** How many rows beyond those in view are fetched ahead, asked for at once, and kept. */
const [ahead, perRequest, kept] = [100, 5000, 3000];
/** How many steps can be undone, and how much text they may hold together. */
const [maxSteps, maxStepText] = [200, 64e6];

interface Step {
  patch: Patch;
  /** The list as it was, if the query is still the same. */
  ids?: string[];
}

/**
 * The tags that match a query. The list stays as it is while it is edited, so that
 * no row moves away from under the cursor; the rows are fetched as they come into view.
 */
export class Sheet {
  /** Changes whenever anything here does. */
  readonly version = new Cell(0);
  readonly selection = new Selection(this);
  listing?: Listing;
  ids: string[] = [];
  rows = new Map<string, Row>();
  /** The gateway's time when rows were last fetched. */
  now = 0;
  loadError?: string;
  editError?: string;
  /** Whether it was edited since it was listed. */
  edited = false;
  /** How many changes are on their way. */
  saving = 0;
  undos: Step[] = [];
  redos: Step[] = [];

  private query?: Query;
  private loading?: AbortController;
  private view = { from: 0, to: 40 };
  private fetching = false;
  private wanted = false;
  /** The draft's revision that the user has seen. */
  private seen = "";
  /** Counts changes, to know an answer that is older than one. */
  private changes = 0;
  private queue: Promise<unknown> = Promise.resolve();
  private renamed = new Map<string, string>();

  changed() {
    this.version.set(this.version.value + 1);
  }

  rowAt = (index: number) => this.rows.get(this.ids[index] ?? "");

  /** Lists the tags anew, for another query or the same. */
  async load(query = this.query) {
    this.loading?.abort();
    const { signal } = (this.loading = new AbortController());
    const same = query === this.query && this.listing !== undefined;
    this.query = query;
    await this.queue;
    try {
      const changes = this.changes;
      const listing = await get<Listing>(withQuery("/tags", { ...query }), { signal });
      if (same && changes !== this.changes) return;
      if (!same) for (const step of [...this.undos, ...this.redos]) step.ids = undefined;
      [this.listing, this.loadError, this.edited] = [listing, undefined, false];
      this.seen ||= listing.revision;
      this.show(listing.ids);
      if (!same) this.selection.reset();
      void this.refresh();
    } catch (error) {
      if (!signal.aborted && !(this.listing && error instanceof ApiError && error.status === 0)) this.loadError = messageOf(error);
    }
    this.changed();
  }

  private show(ids: string[]) {
    const before = this.ids;
    this.ids = ids;
    this.selection.follow(before, (id) => this.renamed.get(id) ?? id);
  }

  /** Says which rows are in view. */
  look(from: number, to: number) {
    this.view = { from, to };
    void this.fetch(false);
  }

  /** Fetches the rows in view again. */
  refresh = () => this.fetch(true);

  private async fetch(again: boolean) {
    this.wanted ||= again;
    if (this.fetching || this.saving) return;
    const { from, to } = this.view;
    const around = (margin: number) => this.ids.slice(Math.max(from - margin, 0), to + margin);
    const missing = (margin: number) => around(margin).filter((id) => !this.rows.has(id));
    const ids = [...new Set([...(this.wanted ? around(10) : []), ...(missing(ahead / 2).length ? missing(ahead) : [])])];
    if (!ids.length) return;
    [this.fetching, this.wanted] = [true, false];
    const changes = this.changes;
    try {
      const answer = await send<{ revision: string; now: string; rows: Row[] }>("POST", "/tags/rows", { ids });
      if (changes === this.changes) {
        if (this.rows.size > kept) this.forgetAllBut(around(ahead));
        for (const row of answer.rows) this.rows.set(row.id, row);
        const gone = new Set(ids);
        for (const row of answer.rows) gone.delete(row.id);
        if (gone.size) this.show(this.ids.filter((id) => !gone.has(id)));
        this.now = Date.parse(answer.now);
        if (answer.revision !== this.seen && this.selection.editing === undefined) {
          this.seen = answer.revision;
          this.forgetAllBut(ids);
          void this.load();
        }
        this.changed();
      }
    } catch {
      return; // The next refresh tries again, and the counts say what is wrong.
    } finally {
      this.fetching = false;
    }
    void this.fetch(false);
  }

  private forgetAllBut(ids: string[]) {
    const keep = new Set([...ids, this.ids[this.selection.focus.row]]);
    for (const id of this.rows.keys()) if (!keep.has(id)) this.rows.delete(id);
  }

  /** Returns any rows, as they are once the changes so far are made. */
  async read(ids: string[]): Promise<Row[]> {
    await this.queue;
    const rows: Row[] = [];
    for (let from = 0; from < ids.length; from += perRequest) {
      rows.push(...(await send<{ rows: Row[] }>("POST", "/tags/rows", { ids: ids.slice(from, from + perRequest) })).rows);
    }
    return rows;
  }

  /** Shows a change at once, and sends it after those before it. Resolves to nothing if it is refused. */
  change(change: Change): Promise<Changed | undefined> {
    for (const { ids, cells } of change.edits ?? []) {
      for (const id of cells ? ids : []) {
        const row = this.rows.get(id);
        if (row) this.rows.set(id, { ...row, cells: { ...row.cells, ...cells } });
      }
    }
    return this.enqueue(async () => {
      const edits = change.edits?.map((edit) => ({ ...edit, ids: edit.ids.map((id) => this.renamed.get(id) ?? id) }));
      const answer = await this.post("/tags/edits", { ...change, edits });
      if (!answer.undo) return answer;
      this.undos.push({ patch: answer.undo, ids: this.ids });
      this.redos = [];
      while (this.undos.length > maxSteps || this.undos.slice(0, -1).reduce((sum, step) => sum + step.patch.text.length, 0) > maxStepText) this.undos.shift();
      this.follow(answer);
      return answer;
    });
  }

  private follow({ renamed = {}, gone = [], put = [] }: Changed) {
    const [names, dropped] = [new Map(Object.entries(renamed)), new Set(gone)];
    for (const [old, id] of this.renamed) this.renamed.set(old, names.get(id) ?? id);
    for (const [old, id, row] of [...names].map(([old, id]) => [old, id, this.rows.get(old)] as const)) {
      if (!this.renamed.has(old)) this.renamed.set(old, id);
      if (row) this.rows.set(id, { ...row, id });
    }
    if (names.size || dropped.size || put.length) this.show([...new Set([...this.ids.filter((id) => !dropped.has(id)).map((id) => names.get(id) ?? id), ...put])]);
  }

  undo = () => this.step("undos", "redos");
  redo = () => this.step("redos", "undos");

  private step(from: "undos" | "redos", to: "undos" | "redos") {
    return this.enqueue(async () => {
      const step = this[from].at(-1);
      if (!step) return;
      const { undo } = await this.post("/tags/undo", step.patch);
      this[from].pop();
      if (undo) this[to].push({ patch: undo, ids: this.ids });
      if (step.ids) this.show(step.ids);
      else setTimeout(() => void this.load());
    });
  }

  private async post(path: string, body: unknown): Promise<Changed> {
    try {
      const response = await request("POST", path, body, { revision: this.seen });
      this.seen = response.headers.get("Draft-Revision") ?? this.seen;
      return (await response.json()) as Changed;
    } catch (error) {
      // A step that no longer fits the table never will.
      if (error instanceof ApiError && error.status === 409) [this.undos, this.redos] = [[], []];
      throw error;
    }
  }

  private enqueue<T>(work: () => Promise<T>): Promise<T | undefined> {
    [this.edited, this.editError] = [true, undefined];
    this.saving++;
    this.changes++;
    this.changed();
    const done = this.queue.then(work).catch((error: unknown) => void (this.editError = messageOf(error)));
    this.queue = done.then(() => {
      this.changes++;
      if (--this.saving === 0) {
        this.renamed.clear();
        this.forgetAllBut(this.ids.slice(Math.max(this.view.from - 10, 0), this.view.to + 10));
        void this.refresh();
      }
      this.changed();
    });
    return done;
  }
}
