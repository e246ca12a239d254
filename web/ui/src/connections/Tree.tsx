import { useEffect, useState } from "preact/hooks";
import { count } from "../format";
import { useAction } from "../hooks";
import { Badge, Button, Checkbox, Icon, Notice, QualityBadge } from "../kit";
import { type Entry, type FinderProps, keyOf, pickOf } from "./model";

/** A value, and where it stands. */
export interface Leaf {
  entry: Entry;
  path: string[];
}

/** What a folder holds. incomplete says why there may be more. */
export interface Level {
  folders: Folder[];
  leaves: Leaf[];
  incomplete?: string;
}

/** A folder knows what it holds, or how to ask. */
export interface Folder {
  path: string[];
  about?: string;
  level: Level | (() => Promise<Level>);
  /** Every value below it. */
  all: Leaf[] | (() => Promise<Level>);
}

type Picking = Pick<FinderProps, "picks" | "onPick">;

const pageSize = 200;
export const byName = new Intl.Collator("en", { numeric: true }).compare;

/** Sorts values into folders by their paths, from a given depth on. */
export function levelOf(leaves: Leaf[], depth: number): Level {
  const below = new Map<string, Leaf[]>();
  for (const leaf of leaves) {
    const name = leaf.path[depth] ?? "";
    if (leaf.path.length > depth + 1 && !below.get(name)?.push(leaf)) below.set(name, [leaf]);
  }
  return {
    folders: [...below.values()].map((all) => ({ path: all[0]?.path.slice(0, depth + 1) ?? [], all, level: levelOf(all, depth + 1) })),
    leaves: leaves.filter((leaf) => leaf.path.length === depth + 1),
  };
}

/** Folders that open and values to tick. Folders start open down to the depth openTo. */
export function Tree({ level, openTo = 0, ...picking }: Picking & { level: Level; openTo?: number }) {
  const [shown, setShown] = useState(pageSize);
  const folders = level.folders.slice(0, shown);
  const hidden = level.folders.length + level.leaves.length - shown;
  return (
    <ul class="connections-tree">
      {folders.map((folder, i) => (
        <FolderItem key={folder.path.at(-1) === folders[i - 1]?.path.at(-1) ? i : folder.path.at(-1)} folder={folder} openTo={openTo} {...picking} />
      ))}
      {level.leaves.slice(0, shown - folders.length).map((leaf) => (
        <LeafItem key={keyOf(leaf.entry)} leaf={leaf} {...picking} />
      ))}
      {hidden > 0 && (
        <li class="connections-line">
          <Button small onClick={() => setShown(shown + pageSize)}>
            Show more of the other {count(hidden, "item")}
          </Button>
        </li>
      )}
      {(level.incomplete ?? hidden === -shown) && <li class="connections-line note">{level.incomplete ?? "Nothing here."}</li>}
    </ul>
  );
}

function LeafItem({ leaf: { entry, path }, picks, onPick }: Picking & { leaf: Leaf }) {
  const checked = entry.in_table ?? picks.has(keyOf(entry));
  return (
    <li class="connections-line">
      <Checkbox label={path.at(-1)} checked={checked} disabled={entry.in_table} onChange={(on) => onPick([pickOf(entry, path)], on)} />
      <span class="note clip grow" title={entry.address}>
        {entry.note}
      </span>
      {entry.in_table && <Badge>in the table</Badge>}
      {entry.quality !== "Good" && <QualityBadge quality={entry.quality} />}
      <span class="figure clip connections-value">
        {entry.value} <span class="muted">{entry.unit}</span>
      </span>
    </li>
  );
}

function FolderItem({ folder, openTo, picks, onPick }: Picking & { folder: Folder; openTo: number }) {
  const [open, setOpen] = useState(folder.path.length <= openTo);
  const [fetched, setFetched] = useState<Level>();
  const [walked, setWalked] = useState<Level>();
  const [{ run: load, ...loading }, ticking] = [useAction(), useAction()];
  const ask = open && !fetched && typeof folder.level === "function" ? folder.level : undefined;
  useEffect(() => void (ask && load(() => ask().then(setFetched))), [ask, load]);

  const name = folder.path.at(-1);
  const level = typeof folder.level === "function" ? fetched : folder.level;
  const known = typeof folder.all === "function" ? (walked ?? (fetched?.folders.length === 0 && !fetched.incomplete ? fetched : undefined))?.leaves : folder.all;
  const free = known?.filter((leaf) => !leaf.entry.in_table);
  const whole = free !== undefined && known?.length !== 0 && free.every((leaf) => picks.has(keyOf(leaf.entry)));
  const some = free ? free.some((leaf) => picks.has(keyOf(leaf.entry))) : [...picks.values()].some((tag) => folder.path.every((step, i) => tag.path[i] === step));
  const tick = (on: boolean) =>
    ticking.run(async () => {
      const found = known || typeof folder.all !== "function" ? undefined : await folder.all();
      if (found) setWalked(found);
      onPick((found?.leaves ?? known ?? []).flatMap(({ entry, path }) => (entry.in_table ? [] : [pickOf(entry, path)])), on);
    });
  return (
    <li>
      <div class="connections-line folder">
        <button type="button" class="button quiet small square" aria-label={`Open ${name}`} aria-expanded={open} onClick={() => setOpen(!open)}>
          <Icon name={open ? "down" : "right"} />
        </button>
        <Checkbox label={<strong>{name}</strong>} checked={whole || ticking.busy} mixed={some && !whole} disabled={free?.length === 0} onChange={tick} />
        {(loading.busy || ticking.busy) && <span class="spinner" />}
        <span class="note">{[folder.about, known && count(known.length, "value")].filter(Boolean).join(" · ")}</span>
      </div>
      <Notice tone="warn">{ticking.error ?? (open ? loading.error : undefined) ?? walked?.incomplete}</Notice>
      {open && level && <Tree level={level} openTo={openTo} picks={picks} onPick={onPick} />}
    </li>
  );
}
