import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../kit";
import { copy, fill, paste } from "./actions";
import type { Choices } from "./choices";
import type { Column } from "./columns";
import { Editor, type Ending } from "./Editor";
import { cellClass, cellId, cellStyle, GridRow, px, rowHeight, Tick } from "./GridRow";
import { activate, type Context, press } from "./keys";
import type { Spot } from "./selection";
import { type Query, shown } from "./types";

/** How many rows are rendered beyond each edge. */
const overscan = 6;

function spotOf(event: Event): Spot | undefined {
  const cell = (event.target as Element).closest<HTMLElement>("[data-column]");
  if (!cell || (event.target as Element).closest(".tags-editor, .tags-grip")) return undefined;
  return { row: Number(cell.parentElement?.getAttribute("aria-rowindex")) - 2, column: Number(cell.dataset.column) };
}

const widthOf = (columns: Column[]) => columns.reduce((sum, { width }) => sum + width, 0);

function reveal(grid: HTMLElement, columns: Column[], { row, column }: Spot) {
  if (row >= 0) grid.scrollTop = Math.min(Math.max(grid.scrollTop, (row + 2) * rowHeight - grid.clientHeight), row * rowHeight);
  const target = columns[column];
  if (!target || (target.left ?? target.right) !== undefined) return;
  const start = widthOf(columns.slice(0, column));
  const [left, right] = [widthOf(columns.filter((c) => c.left !== undefined)), widthOf(columns.filter((c) => c.right !== undefined))];
  grid.scrollLeft = Math.min(Math.max(grid.scrollLeft, start + target.width + right - grid.clientWidth), start - left);
}

/** The rows in view. The focus stays on the grid itself, which names the cell at the cursor. */
export function Grid(context: Context & { query: Query; newSource: string; choices: Choices }) {
  const { sheet, layout, admin } = context;
  const { selection, ids } = sheet;
  const { columns } = layout;
  const { focus, block, moves } = selection;
  const grid = useRef<HTMLDivElement>(null);
  const latest = useRef(context);
  latest.current = context;
  const [first, setFirst] = useState(0);
  const [page, setPage] = useState(24);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setPage(Math.ceil((entry?.contentRect.height ?? 0) / rowHeight)));
    if (grid.current) observer.observe(grid.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => sheet.look(first, first + page), [sheet, first, page]);
  useLayoutEffect(() => {
    if (grid.current) reveal(grid.current, latest.current.layout.columns, selection.focus);
  }, [selection, moves]);

  // Browsers send these to the document when what has the focus is not a field.
  useEffect(() => {
    const handle = (event: ClipboardEvent) => {
      const { sheet, layout, admin, newSource } = latest.current;
      if (!event.clipboardData || (document.activeElement !== grid.current && (event.type !== "paste" || document.activeElement?.closest("input, dialog")))) return;
      event.preventDefault();
      if (event.type !== "paste") copy(sheet, layout.columns, event.clipboardData);
      if (admin && event.type === "cut") fill(sheet, layout.columns, () => "");
      if (admin && event.type === "paste") void paste(sheet, layout, event.clipboardData.getData("text/plain"), newSource);
    };
    const types = ["copy", "cut", "paste"] as const;
    for (const type of types) document.addEventListener(type, handle);
    return () => types.forEach((type) => document.removeEventListener(type, handle));
  }, []);

  const finish = (text: string | undefined, ending: Ending) => {
    if (selection.editing === undefined) return;
    const [row, name, id] = [sheet.rowAt(selection.focus.row), columns[selection.focus.column]?.name ?? "", ids[selection.focus.row] ?? ""];
    selection.edit(undefined);
    if (ending !== "blur") grid.current?.focus();
    if (text === undefined) return;
    if (ending === "fill") return fill(sheet, columns, () => text);
    if (!row || text !== shown(row, name)) void sheet.change({ edits: [{ ids: [id], cells: { [name]: text } }] });
    if (ending !== "blur") selection.moveTo({ row: Math.max(focus.row + ending.row, 0), column: focus.column + ending.column });
  };

  const dragging = useRef(false);
  const down = (event: MouseEvent) => {
    const spot = spotOf(event);
    dragging.current = false;
    if (!spot || event.button !== 0) return;
    event.preventDefault();
    grid.current?.focus({ preventScroll: true });
    const name = columns[spot.column]?.name;
    selection.moveTo(spot, event.shiftKey && spot.row >= 0);
    if (spot.row < 0 || name === "tick" || name === "open") activate(context);
    else if (event.ctrlKey || event.metaKey) selection.toggle(selection.blockIds);
    else dragging.current = true;
  };
  const over = (event: MouseEvent) => {
    dragging.current &&= event.buttons === 1;
    const spot = dragging.current && spotOf(event);
    if (spot) selection.moveTo(spot, true);
  };
  const twice = (event: MouseEvent) => {
    const spot = spotOf(event);
    if (spot && spot.row >= 0 && spot.column > 0) activate(context);
  };

  const from = Math.max(Math.min(first, ids.length - page) - overscan, 0);
  const indexes = Array.from({ length: Math.min(first + page + overscan, ids.length) - from }, (_, i) => from + i);
  if (focus.row >= 0 && focus.row < ids.length && !indexes.includes(focus.row)) indexes[focus.row < from ? "unshift" : "push"](focus.row);
  const editing = selection.editing !== undefined && columns[focus.column];

  return (
    <div
      ref={grid}
      role="grid"
      class="tags-grid"
      tabIndex={0}
      aria-label="Tags"
      aria-rowcount={ids.length + 1}
      aria-multiselectable
      aria-readonly={!admin}
      aria-activedescendant={cellId(Math.min(focus.row, ids.length - 1), Math.min(focus.column, columns.length - 1))}
      onScroll={(event) => setFirst(Math.floor(event.currentTarget.scrollTop / rowHeight))}
      onKeyDown={(event) => event.target === grid.current && press(event, context, page - 2) && event.preventDefault()}
      onMouseDown={down}
      onMouseOver={over}
      onDblClick={twice}
    >
      <div role="rowgroup" class="tags-rows" style={{ height: px((ids.length + 1) * rowHeight), minWidth: px(widthOf(columns)) }}>
        <Header {...context} />
        {indexes.map((index) => {
          const [id = "", inBlock, atCursor] = [ids[index], index >= block.top && index <= block.bottom, index === focus.row];
          return (
            <GridRow
              key={index}
              index={index}
              row={sheet.rows.get(id)}
              columns={columns}
              now={Math.floor(sheet.now / 1000) * 1000 + 500}
              ticked={selection.ticked.has(id)}
              left={inBlock ? block.left : -1}
              right={inBlock ? block.right : -1}
              focus={atCursor ? focus.column : -1}
              editor={atCursor && editing && <Editor column={editing} start={selection.editing ?? ""} offered={context.choices[editing.name]} onEnd={finish} />}
            />
          );
        })}
      </div>
    </div>
  );
}

function Header({ sheet, layout, query }: Context & { query: Query }) {
  const { focus, ticked } = sheet.selection;
  const grip = ({ name, width }: Column) => (event: PointerEvent) => {
    const handle = event.currentTarget as HTMLElement;
    handle.setPointerCapture(event.pointerId);
    handle.onpointermove = ({ clientX }) => layout.resize(name, width + clientX - event.clientX);
    handle.onlostpointercapture = () => (handle.onpointermove = null);
  };
  return (
    <div role="row" class="tags-row tags-head" aria-rowindex={1}>
      {layout.columns.map((column, i) => (
        <div
          key={column.name}
          id={cellId(-1, i)}
          role="columnheader"
          class={cellClass(column) + (focus.row < 0 && focus.column === i ? " cursor" : "")}
          style={cellStyle(column)}
          data-column={i}
          aria-sort={query.sort === column.name ? (query.descending ? "descending" : "ascending") : undefined}
        >
          {i === 0 && <Tick on={ticked.size > 0} mixed={ticked.size > 0 && ticked.size < sheet.ids.length} />}
          <span class={i === 0 || column.name === "open" ? "unseen" : "clip"}>{i === 0 ? "Select all" : column.title}</span>
          {query.sort === column.name && <Icon name={query.descending ? "down" : "up"} />}
          {column.editable && <span class="tags-grip" onPointerDown={grip(column)} />}
        </div>
      ))}
    </div>
  );
}
