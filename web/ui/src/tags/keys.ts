import { fill, fillDown } from "./actions";
import type { Column, Layout } from "./columns";
import type { Spot } from "./selection";
import type { Sheet } from "./sheet";
import { shown } from "./types";

/** What the grid works on. */
export interface Context {
  sheet: Sheet;
  layout: Layout;
  admin: boolean;
  sort(column: Column): void;
  open(id: string): void;
}

export const keyHelp: [keys: string, does: string][] = [
  ["Arrows, Page Up, Page Down, Home, End", "Move; with Ctrl, to the edge; with Shift, select"],
  ["Enter, F2, or just type", "Edit the cell. Enter and Tab keep it, Esc drops it, Ctrl+Enter fills the selection"],
  ["Enter on a value, Alt+Enter anywhere", "Open the tag's details and trend"],
  ["Enter on a heading", "Sort by it; Shift+Left and Shift+Right change its width"],
  ["Space, Ctrl+A, Esc", "Tick the selected rows, all that match, or none"],
  ["Ctrl+Space", "Select the column"],
  ["Ctrl+D", "Fill down"],
  ["Delete", "Empty the selected cells"],
  ["Ctrl+C, Ctrl+X, Ctrl+V", "Copy, cut and paste, to and from a spreadsheet too"],
  ["Ctrl+Z, Ctrl+Y", "Undo and redo"],
];

/** Does what Enter or a double click does at the cursor. */
export function activate({ sheet, layout, admin, sort, open }: Context) {
  const { selection } = sheet;
  const [column, row] = [layout.columns[selection.focus.column], sheet.rowAt(selection.focus.row)];
  if (column?.name === "tick") selection.toggle(selection.focus.row < 0 ? sheet.ids : selection.blockIds);
  else if (column && selection.focus.row < 0) sort(column);
  else if (column?.editable && admin && row) selection.edit(shown(row, column.name));
  else if (row) open(row.id);
}

function destination(key: string, far: boolean, { row, column }: Spot, last: Spot, page: number): Spot | undefined {
  const spots: Record<string, Spot> = {
    ArrowUp: { row: far ? 0 : row - 1, column },
    ArrowDown: { row: far ? last.row : row + 1, column },
    ArrowLeft: { row, column: far ? 1 : Math.max(column - 1, 0) },
    ArrowRight: { row, column: far ? last.column : Math.min(column + 1, last.column) },
    PageUp: { row: Math.max(row - page, 0), column },
    PageDown: { row: row + page, column },
    Home: { row: far ? 0 : row, column: 1 },
    End: { row: far ? last.row : row, column: last.column },
  };
  return spots[key];
}

/** Handles a key in the grid, and returns whether it was one of the grid's. page is how many rows are in view. */
export function press(event: KeyboardEvent, context: Context, page: number): boolean {
  const { sheet, layout, admin } = context;
  const { selection } = sheet;
  const { focus } = selection;
  // AltGr, with which many keyboards type @ and \, comes as Ctrl+Alt.
  const control = (event.ctrlKey && !event.altKey) || event.metaKey;
  const [column, last] = [layout.columns[focus.column], { row: sheet.ids.length - 1, column: layout.columns.length - 1 }];
  const to = event.altKey ? undefined : destination(event.key, control, focus, last, page);
  const key = (control ? "Ctrl+" : "") + (control && event.shiftKey ? "Shift+" : "") + (control ? event.key.toLowerCase() : event.key);

  if (to && to.row < 0 && focus.row < 0 && event.shiftKey && column?.editable) layout.resize(column.name, column.width + (event.key === "ArrowLeft" ? -20 : 20));
  else if (to) selection.moveTo(to, event.shiftKey);
  else if (key === "Enter" && event.altKey && focus.row >= 0) context.open(sheet.ids[focus.row] ?? "");
  else if (key === "Enter" || key === "F2" || (key === " " && focus.row < 0)) activate(context);
  else if (key === " ") selection.toggle(selection.blockIds);
  else if (key === "Ctrl+ ") selection.span({ row: last.row, column: focus.column }, { row: 0, column: focus.column });
  else if (key === "Ctrl+a") selection.toggle(sheet.ids);
  else if (key === "Escape") selection.untick();
  else if (!admin) return false;
  else if (key === "Ctrl+z") void sheet.undo();
  else if (key === "Ctrl+y" || key === "Ctrl+Shift+z") void sheet.redo();
  else if (key === "Ctrl+d") void fillDown(sheet, layout.columns);
  else if (key === "Delete" || key === "Backspace") fill(sheet, layout.columns, () => "");
  else if (!column?.editable || focus.row < 0) return false;
  else if (key.length === 1) selection.edit(key);
  else {
    // An accent or an input method goes on in the field.
    if (key === "Dead" || key === "Process") selection.edit("");
    return false;
  }
  return true;
}
