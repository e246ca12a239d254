import { useCallback, useEffect, useState } from "preact/hooks";
import { send } from "../api";
import { useAction } from "../hooks";
import { Button, Loading, Notice } from "../kit";
import { type Entry, type FinderProps, routeOf } from "./model";
import { type Folder, type Level, levelOf, Tree } from "./Tree";

/** Asks a server what is in the folder at an address and a path: one level, or the values of all. */
async function browse(source: string, from: string, at: string[], deep: boolean): Promise<Level> {
  const { entries, incomplete } = await send<{ entries: Entry[]; incomplete?: string }>("POST", routeOf("sources", source, "browse"), { from, deep });
  // A name starts with that of the folder that was asked for.
  const pathOf = (entry: Entry) => [...at.slice(0, -1), ...(entry.name ?? entry.address).split("/"), ...(entry.member?.split(".") ?? [])];
  const leaves = entries.filter((entry) => !entry.folder).map((entry) => ({ entry, path: pathOf(entry) }));
  if (deep) return { folders: [], leaves, incomplete };
  const folders = entries.filter((entry) => entry.folder).map((entry): Folder => {
    const path = pathOf(entry);
    return { path, level: () => browse(source, entry.address, path, false), all: () => browse(source, entry.address, path, true) };
  });
  const values = levelOf(leaves, at.length);
  return { folders: [...folders, ...values.folders], leaves: values.leaves, incomplete };
}

/** An OPC UA server's tree, fetched as it is opened. */
export function NodeFinder({ source: { name }, ...picking }: FinderProps) {
  const [top, setTop] = useState<Level>();
  const { run, error, busy } = useAction();
  const load = useCallback(() => run(() => browse(name, "", [], false).then(setTop)), [run, name]);
  useEffect(() => void load(), [load]);
  return (
    <>
      <p class="muted">Tick variables, or a folder for all the variables in and below it.</p>
      {error && (
        <Notice tone="bad" title="The server could not be browsed" action={<Button onClick={load}>Try again</Button>}>
          {error}
          {"\n"}The test under Edit shows each step, and lets you approve a certificate.
        </Notice>
      )}
      {busy && <Loading>Asking the server…</Loading>}
      {top && (
        <div class="connections-box connections-pane">
          <Tree level={top} {...picking} />
        </div>
      )}
    </>
  );
}
