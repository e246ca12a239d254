/** A cell by its row in the list and its column in view. The header is row -1. */
export interface Spot {
  row: number;
  column: number;
}

const start = { row: 0, column: 1 };

/** The cursor, the block of cells that it spans, and the ticked rows. */
export class Selection {
  anchor: Spot = start;
  focus: Spot = start;
  ticked = new Set<string>();
  /** The text with which the cell at the cursor is being edited. */
  editing?: string;
  /** Counts the moves of the cursor that it should be scrolled into view for. */
  moves = 0;

  constructor(private sheet: { ids: string[]; changed(): void }) {}

  reset() {
    this.ticked = new Set();
    this.moveTo({ row: this.focus.row < 0 ? -1 : 0, column: this.focus.column });
  }

  moveTo({ row, column }: Spot, extend = false) {
    this.focus = { row: Math.max(Math.min(row, this.sheet.ids.length - 1), extend ? 0 : -1), column };
    if (!extend || this.anchor.row < 0) this.anchor = this.focus;
    this.editing = undefined;
    this.moves++;
    this.sheet.changed();
  }

  /** Selects a block without moving the view. */
  span(anchor: Spot, focus: Spot) {
    [this.anchor, this.focus] = [anchor, focus];
    this.sheet.changed();
  }

  edit(text?: string) {
    this.editing = text;
    this.moves++;
    this.sheet.changed();
  }

  get block() {
    const { anchor, focus } = this;
    const [top, bottom] = [Math.min(anchor.row, focus.row), Math.max(anchor.row, focus.row)];
    return { top, bottom, left: Math.min(anchor.column, focus.column), right: Math.max(anchor.column, focus.column) };
  }

  get blockIds() {
    return this.sheet.ids.slice(Math.max(this.block.top, 0), this.block.bottom + 1);
  }

  /** The rows that an action is for: the ticked ones, or else those of the block. */
  get ids() {
    return this.ticked.size ? this.sheet.ids.filter((id) => this.ticked.has(id)) : this.blockIds;
  }

  get size() {
    return this.ticked.size || this.block.bottom + 1 - Math.max(this.block.top, 0);
  }

  /** Ticks rows, or unticks them if all are ticked. */
  toggle(ids: string[]) {
    const all = ids.every((id) => this.ticked.has(id));
    for (const id of ids) this.ticked[all ? "delete" : "add"](id);
    this.sheet.changed();
  }

  untick() {
    this.ticked = new Set();
    this.span(this.focus, this.focus);
  }

  /** Keeps to the same tags in a list that has changed. */
  follow(before: string[], renamed: (id: string) => string) {
    const { ids } = this.sheet;
    const find = ({ row, column }: Spot) => {
      const at = ids.indexOf(renamed(before[row] ?? ""));
      return { row: at >= 0 ? at : Math.min(row, ids.length - 1), column };
    };
    [this.anchor, this.focus] = before.length ? [find(this.anchor), find(this.focus)] : [find(start), find(start)];
    const ticked = new Set([...this.ticked].map(renamed));
    this.ticked = new Set(ticked.size ? ids.filter((id) => ticked.has(id)) : []);
  }
}
