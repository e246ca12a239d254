// What can be done to the selected cells.
import { messageOf } from "../api";
import { count } from "../format";
import { toast } from "../kit";
import { type Column, columnFor, type Layout } from "./columns";
import type { Sheet } from "./sheet";
import { fromTsv, toTsv } from "./tsv";
import { type Cells, type Row, shown } from "./types";

function refuse(sheet: Sheet, why: string) {
  sheet.editError = why;
  sheet.changed();
}

function blockColumns(sheet: Sheet, columns: Column[]) {
  const { left, right } = sheet.selection.block;
  return columns.slice(left, right + 1);
}

/** Gives each selected cell that can be edited a text, by its column. */
export function fill(sheet: Sheet, columns: Column[], text: (column: string) => string, ids = sheet.selection.blockIds) {
  const cells = blockColumns(sheet, columns).flatMap(({ name, editable }) => (editable ? [[name, text(name)] as const] : []));
  if (cells.length && ids.length) void sheet.change({ edits: [{ ids, cells: Object.fromEntries(cells) }] });
}

/** Copies the block's first row into its others, or the row above into a single one. */
export async function fillDown(sheet: Sheet, columns: Column[]) {
  const { top, bottom } = sheet.selection.block;
  const [first, ...ids] = sheet.ids.slice(Math.max(top === bottom ? top - 1 : top, 0), bottom + 1);
  if (!first) return;
  try {
    const row = sheet.rows.get(first) ?? (await sheet.read([first]))[0];
    if (row) fill(sheet, columns, (column) => shown(row, column), ids);
  } catch (error) {
    refuse(sheet, messageOf(error));
  }
}

function textOf(row: Row, { name, editable }: Column): string {
  if (editable) return shown(row, name);
  return { value: row.live?.value, quality: row.live?.quality, age: row.live?.received }[name] ?? "";
}

/** Copies the block, or if that is one cell and rows are ticked, those under their headings. */
export function copy(sheet: Sheet, all: Column[], clipboard: DataTransfer) {
  const { selection } = sheet;
  const { top, bottom, left, right } = selection.block;
  const whole = selection.ticked.size > 0 && top === bottom && left === right;
  const columns = (whole ? all : blockColumns(sheet, all)).filter(({ name }) => name !== "tick" && name !== "open");
  const ids = whole ? selection.ids : selection.blockIds;
  const text = (rows: Row[]) => toTsv([...(whole ? [columns.map(({ name }) => name)] : []), ...rows.map((row) => columns.map((column) => textOf(row, column)))]);
  const known = ids.flatMap((id) => sheet.rows.get(id) ?? []);
  const done = () => ids.length > 1 && toast(`Copied ${count(ids.length, "row")}`);
  if (known.length === ids.length) {
    clipboard.setData("text/plain", text(known));
    done();
    return;
  }
  sheet
    .read(ids)
    .then((rows) => navigator.clipboard.writeText(text(rows)))
    .then(done, () => refuse(sheet, "The browser did not let so many rows be copied. Export them instead."));
}

/**
 * Pastes cells at the cursor; what goes beyond the last row makes new ones. Rows under
 * headings that include the address go to their tags, wherever the cursor is.
 * source is for new rows that name none.
 */
export async function paste(sheet: Sheet, layout: Layout, text: string, source: string) {
  if (!text) return;
  const rows = fromTsv(text);
  const headings = (rows[0] ?? []).map((heading) => columnFor(heading, layout.offered));
  const headed = rows.length > 1 && headings.includes("address");
  const { top, left } = sheet.selection.block;
  if (!headed && rows.length === 1 && headings.length === 1 && sheet.ids.length) return fill(sheet, layout.columns, () => rows[0]?.[0] ?? "");

  const first = Math.max(left, 1);
  const names = headed ? headings : layout.columns.slice(first).map(({ name, editable }) => (editable ? name : undefined));
  if (!headed && rows.some((cells) => cells.slice(names.length - 1).some(Boolean))) {
    return refuse(sheet, "What was pasted has more columns than there are from the cursor on. Paste it with its headings, or show more columns.");
  }
  const records = rows.slice(headed ? 1 : 0).map((cells): Cells => Object.fromEntries(cells.flatMap((cell, i) => (names[i] ? [[names[i], cell]] : []))));
  const ids = headed ? [] : sheet.ids.slice(Math.max(top, 0), Math.max(top, 0) + records.length);
  const put = records.slice(ids.length).flatMap((cells): Cells[] => (Object.values(cells).some(Boolean) ? [{ ...cells, source: cells.source || source }] : []));
  const lacking = ["address", "source"].find((column) => put.some((cells) => !cells[column]));
  if (lacking) return refuse(sheet, `Nothing was pasted: each new row needs its ${lacking}. Paste rows under headings, such as source, address and name.`);

  if (ids.length) sheet.selection.span({ row: Math.max(top, 0) + ids.length - 1, column: Math.min(first + headings.length, layout.columns.length) - 1 }, { row: Math.max(top, 0), column: first });
  const answer = await sheet.change({ edits: ids.map((id, i) => ({ ids: [id], cells: records[i] })), put });
  if (!answer) return;
  if (answer.put?.[0]) sheet.selection.moveTo({ row: sheet.ids.indexOf(answer.put[0]), column: first });
  if (headed) layout.show(headings.flatMap((name) => name ?? []), true);
  const ignored = headed ? (rows[0] ?? []).filter((heading, i) => heading && !headings[i] && !["value", "quality", "age"].includes(heading)) : [];
  if (ignored.length) refuse(sheet, `The rows were pasted without these columns: ${ignored.join(", ")}. Start the heading of a column of your own with x_.`);
  toast(`Pasted ${count(ids.length + put.length, "row")}`);
}
