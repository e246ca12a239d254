import { Component, type ComponentChildren } from "preact";
import { duration } from "../format";
import { Badge, Icon, QualityBadge } from "../kit";
import type { Column } from "./columns";
import { isSuggestion, type Row, shown } from "./types";

export const rowHeight = 30;

export const cellId = (row: number, column: number) => `tags-cell-${row}-${column}`;

export const px = (n?: number) => (n === undefined ? undefined : `${n}px`);

export const cellStyle = ({ width, left, right }: Column) => ({ width: px(width), left: px(left), right: px(right) });

export const cellClass = ({ name, left, right, editable }: Column) => `tags-cell ${(left ?? right) === undefined ? "" : "pinned"} ${editable ? "" : `tags-${name}`}`;

/** Stands for a checkbox. The cell is what takes the click and the keys, and the row says that it is selected. */
export const Tick = ({ on, mixed }: { on: boolean; mixed?: boolean }) => (
  <span class={`tags-box ${on ? "on" : ""} ${mixed ? "mixed" : ""}`}>{on && !mixed && <Icon name="check" />}</span>
);

/** A live value as people read it: a double's last digits are left for its details. */
export const brief = (value: string) => (/^-?\d+\.\d{5,}(E-?\d+)?$/i.test(value) && value.length > 9 ? String(Number(Number(value).toPrecision(7))) : value);

/** Says what is special about a cell. */
export function noteOf(row: Row, column: string): string | undefined {
  const from = row.cells[column] ? undefined : row.inherited?.[column]?.from;
  return row.errors?.[column] ?? (isSuggestion(column, shown(row, column)) ? "A suggestion, which has no effect until it is confirmed" : from && `From ${from}`);
}

function live(row: Row, column: string, now: number): ComponentChildren {
  const { value, kind, unit, quality, received } = row.live ?? {};
  switch (column) {
    case "value":
      return (
        <span class={quality === "Stale" ? "clip muted" : "clip"} title={value}>
          {kind === "number" && value ? brief(value) : value} {value && unit && <span class="muted">{unit.replace(/.*:\/\/.*[/#]/, "")}</span>}
        </span>
      );
    case "quality":
      if (row.kind === "instance") return <Badge tone="info">Equipment</Badge>;
      return quality ? <QualityBadge quality={quality} /> : <span class="note">No value</span>;
    case "age":
      return received && duration((now - Date.parse(received)) / 1000);
    default:
      return (
        <>
          <Icon name="right" />
          <span class="unseen">Open</span>
        </>
      );
  }
}

interface Props {
  index: number;
  row?: Row;
  columns: Column[];
  now: number;
  ticked: boolean;
  /** The columns that are selected and that has the cursor, or -1. */
  left: number;
  right: number;
  focus: number;
  editor?: ComponentChildren;
}

/** Renders only when it has changed, so that scrolling costs just the rows that come into view. */
export class GridRow extends Component<Props> {
  shouldComponentUpdate(next: Props) {
    return (Object.keys(next) as (keyof Props)[]).some((key) => next[key] !== this.props[key]);
  }

  render() {
    const { index, row, columns, now, ticked, left, right, focus, editor } = this.props;
    return (
      <div role="row" class="tags-row" aria-rowindex={index + 2} aria-selected={ticked} aria-busy={!row} style={{ top: px((index + 1) * rowHeight) }}>
        {columns.map((column, i) => {
          const { name, editable } = column;
          const text = row && editable ? shown(row, name) : "";
          const error = row?.errors?.[name];
          const selected = i >= left && i <= right;
          const marks = [i === focus && "cursor", text && !row?.cells[name] && "inherited", isSuggestion(name, text) && "suggested"];
          return (
            <div
              key={name}
              id={cellId(index, i)}
              role="gridcell"
              class={[cellClass(column), ...marks.filter(Boolean)].join(" ")}
              style={cellStyle(column)}
              data-column={i}
              title={(row && noteOf(row, name)) ?? (text.length * 8 > column.width ? text : undefined)}
              aria-selected={selected || undefined}
              aria-invalid={error ? true : undefined}
              aria-readonly={editable ? undefined : true}
            >
              {name === "tick" ? <Tick on={ticked} /> : !row ? i === 1 && <span class="tags-waiting" /> : editable ? <span class="clip">{text}</span> : live(row, name, now)}
              {/* The name stays in view when the cell that is wrong does not. */}
              {(error ?? (name === "name" && row?.errors)) && <Icon name="warning" />}
              {i === focus && editor}
            </div>
          );
        })}
      </div>
    );
  }
}
