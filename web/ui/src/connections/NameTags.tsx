import { useEffect, useId, useRef, useState } from "preact/hooks";
import { number } from "../format";
import { Button, Notice, Table, TextField } from "../kit";
import { useSuggestions } from "../mapping/suggestions";
import { keyOf, type Picked } from "./model";

const columns = ["name", "asset", "property", "unit"] as const;
type Column = (typeof columns)[number];
type Cells = Partial<Record<Column, string>>;

/** What the user has typed: patterns for all tags, and texts for single ones by keyOf. */
export interface Naming {
  all: Cells;
  each: Record<string, Cells>;
}

const titles = { name: "Name", asset: "Asset", property: "Property", unit: "Unit" };
const examples = { name: "oven1/{name}", asset: "line1/oven1", property: "temperature", unit: "°C" };
const pageSize = 50;

function fill(pattern: string, { path }: Picked): string {
  const parts: Record<string, string> = { "{name}": path.at(-1) ?? "", "{parent}": path.at(-2) ?? "", "{path}": path.slice(0, -1).join("/") };
  // An empty placeholder takes its slash with it.
  return pattern.trim().replace(/(\{(?:name|parent|path)\})(\/?)/g, (_, key: string, slash: string) => (parts[key] ? parts[key] + slash : ""));
}

const cellOf = (tag: Picked, column: Column, naming: Naming) => naming.each[keyOf(tag.cells)]?.[column] ?? fill(naming.all[column] ?? "", tag);

/** A picked tag as a row of the tag table. */
export const rowOf = (tag: Picked, naming: Naming) => ({ ...tag.cells, ...Object.fromEntries(columns.map((c) => [c, cellOf(tag, c, naming).trim()])) });

/** The last step of every way to find tags. */
export function NameTags({ tags, naming, onChange }: { tags: Picked[]; naming: Naming; onChange(naming: Naming): void }) {
  const suggestions = { ...useSuggestions(), name: undefined };
  const [start, setStart] = useState(0);
  const id = useId();
  const top = useRef<HTMLDivElement>(null);
  useEffect(() => top.current?.querySelector("input")?.focus(), []);
  const setOne = (key: string, column: Column, text: string) => onChange({ ...naming, each: { ...naming.each, [key]: { ...naming.each[key], [column]: text } } });
  const relabelled = tags.find((tag) => tag.unit && !["", tag.unit].includes(cellOf(tag, "unit", naming).trim()));
  const ifEmpty = (tag: Picked, column: Column) => (column === "name" ? "automatic" : column === "unit" ? tag.unit : undefined);
  return (
    <>
      <div ref={top} class="connections-naming">
        {columns.map((column) => (
          <TextField
            key={column}
            label={`${titles[column]} for all`}
            value={naming.all[column] ?? ""}
            placeholder={`such as ${examples[column]}`}
            suggestions={suggestions[column]}
            onInput={(text) => onChange({ ...naming, all: { ...naming.all, [column]: text } })}
          />
        ))}
      </div>
      <p class="note">
        The asset is the thing that is measured, and the property what is measured of it. <code>{"{name}"}</code> stands for a tag's own name,{" "}
        <code>{"{parent}"}</code> for what it is in, and <code>{"{path}"}</code> for all above it. What you leave empty comes from the rules or the device.
      </p>
      <Notice tone="warn">
        {relabelled?.unit &&
          `The device gives ${relabelled.path.join("/")} in ${relabelled.unit}. Another unit here corrects that, and does not convert the value; ` +
            "to convert it, use the column convert_to on the Tags page."}
      </Notice>
      <div class="connections-box flush">
        <Table label="Picked tags" headings={["Picked", ...columns.map((c) => titles[c])]} tall>
          {tags.slice(start, start + pageSize).map((tag) => (
            <tr key={keyOf(tag.cells)}>
              <td class="wrap">
                {tag.path.join("/")}
                <div class="note">
                  {tag.value} {tag.unit}
                </div>
              </td>
              {columns.map((column) => (
                <td key={column} class={`connections-cell ${column}`}>
                  <input
                    class="input"
                    aria-label={`${titles[column]} of ${tag.path.join("/")}`}
                    autocomplete="off"
                    spellcheck={false}
                    list={suggestions[column] && id + column}
                    value={cellOf(tag, column, naming)}
                    placeholder={ifEmpty(tag, column)}
                    onInput={(event) => setOne(keyOf(tag.cells), column, event.currentTarget.value)}
                  />
                </td>
              ))}
            </tr>
          ))}
        </Table>
      </div>
      {columns.map((column) => (
        <datalist key={column} id={id + column}>
          {suggestions[column]?.map((text) => <option key={text} value={text} />)}
        </datalist>
      ))}
      {tags.length > pageSize && (
        <div class="row">
          <Button small icon="left" label="Earlier tags" disabled={start === 0} onClick={() => setStart(start - pageSize)} />
          <Button small icon="right" label="Later tags" disabled={start + pageSize >= tags.length} onClick={() => setStart(start + pageSize)} />
          <span class="note">
            {number(start + 1)} to {number(Math.min(start + pageSize, tags.length))} of {number(tags.length)}. The Tags page has a grid for the rest.
          </span>
        </div>
      )}
    </>
  );
}
