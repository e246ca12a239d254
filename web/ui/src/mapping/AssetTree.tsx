import { useMemo, useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { count } from "../format";
import { type Load, useEditor } from "../hooks";
import { Button, Card, Confirm, Empty, Loaded, Notice, TextField, toast } from "../kit";
import { href } from "../router";
import type { Asset, Assets } from "./suggestions";

/** How many of an asset's parts are shown at a time. */
const step = 50;

const parentOf = (a: Asset) => (a.iri ? "" : a.path.slice(0, Math.max(a.path.lastIndexOf("/"), 0)));
const nameOf = (a: Asset) => (a.iri ? a.path : a.path.slice(a.path.lastIndexOf("/") + 1));

interface Tree {
  below: Map<string, Asset[]>;
  onMove?(asset: Asset): void;
}

export function AssetTree({ load }: { load: Load<Assets> }) {
  return <Loaded load={load}>{(data) => <Found {...data} />}</Loaded>;
}

function Found({ assets, unplaced, omitted }: Assets) {
  const admin = useAdmin();
  const [search, setSearch] = useState("");
  const [moving, setMoving] = useState<Asset>();
  const below = useMemo(() => {
    const map = new Map<string, Asset[]>();
    const order = new Intl.Collator("en", { numeric: true });
    for (const a of [...assets].sort((a, b) => order.compare(a.path, b.path))) {
      const siblings = map.get(parentOf(a));
      if (siblings) siblings.push(a);
      else map.set(parentOf(a), [a]);
    }
    return map;
  }, [assets]);
  const loose = <Button href={href(["tags"], { filter: "unmapped" })}>See unmapped tags</Button>;
  if (assets.length === 0) {
    return (
      <Card>
        <Empty icon="mapping" title="No assets yet" action={unplaced > 0 ? loose : <Button href={href(["import"])}>Import tags</Button>}>
          An asset is the machine or place that a tag belongs to, such as line1/oven1. Give tags one on the Tags page, with a rule, or through an equipment type.
        </Empty>
      </Card>
    );
  }
  const tree = { below, onMove: admin ? setMoving : undefined };
  const wanted = search.trim().toLowerCase();
  const top = wanted ? assets.filter((a) => a.path.toLowerCase().includes(wanted)) : (below.get("") ?? []);
  return (
    <>
      {unplaced > 0 && <Notice action={loose}>{`${count(unplaced, "tag")} ${unplaced === 1 ? "belongs" : "belong"} to no asset.`}</Notice>}
      <Card
        flush
        title={count(assets.length + omitted, "asset")}
        lead={omitted > 0 && `The last ${count(omitted, "asset")} cannot be shown.`}
        actions={<TextField label="Find an asset" hideLabel type="search" placeholder="Find an asset" value={search} onInput={setSearch} />}
      >
        {top.length === 0 ? <Empty icon="search" title="No asset has that in its path" /> : <Level key={wanted} tree={tree} assets={top} depth={0} flat={wanted !== ""} />}
      </Card>
      {moving && <MoveDialog asset={moving} paths={assets.map((a) => a.path)} onClose={() => setMoving(undefined)} />}
    </>
  );
}

function Level({ tree, assets, depth, flat }: { tree: Tree; assets: Asset[]; depth: number; flat?: boolean }) {
  const [shown, setShown] = useState(step);
  return (
    <ul class="mapping-tree">
      {assets.slice(0, shown).map((a) => (
        <Branch key={a.path} tree={tree} asset={a} depth={depth} flat={flat} startOpen={depth < 3 && assets.length <= 5} />
      ))}
      {assets.length > shown && (
        <li class="mapping-branch" style={{ paddingLeft: 40 + 22 * depth }}>
          <Button small onClick={() => setShown(shown + 4 * step)}>{`Show more of the ${assets.length}`}</Button>
        </li>
      )}
    </ul>
  );
}

function Branch({ tree, asset, depth, flat, startOpen }: { tree: Tree; asset: Asset; depth: number; flat?: boolean; startOpen: boolean }) {
  const [open, setOpen] = useState(startOpen);
  const parts = flat ? undefined : tree.below.get(asset.path);
  return (
    <li>
      <div class="mapping-branch" style={{ paddingLeft: 8 + 22 * depth }}>
        {parts ? (
          <Button small kind="quiet" icon={open ? "down" : "right"} label={`${open ? "Close" : "Open"} ${asset.path}`} onClick={() => setOpen(!open)} />
        ) : (
          <span class="mapping-leaf" />
        )}
        <span class={parts ? "grow clip mapping-whole" : "grow clip"}>{flat ? asset.path : nameOf(asset)}</span>
        <a class="figure" href={href(["tags"], { q: asset.path })} aria-label={`${count(asset.total, "tag")} of ${asset.path}`}>
          {count(asset.total, "tag")}
        </a>
        {tree.onMove && <Button small kind="quiet" icon="edit" disabled={asset.iri} label={`Rename or move ${asset.path}`} onClick={() => tree.onMove?.(asset)} />}
      </div>
      {parts && open && <Level tree={tree} assets={parts} depth={depth + 1} />}
    </li>
  );
}

function MoveDialog({ asset, paths, onClose }: { asset: Asset; paths: string[]; onClose(): void }) {
  const [name, setName] = useState(nameOf(asset));
  const [parent, setParent] = useState(parentOf(asset));
  const edit = useEditor();
  const to = [parent.trim(), name.trim()].filter(Boolean).join("/");
  const move = async () => {
    const moved = await edit<{ tags: number; rows: number }>("POST", "/assets/move", { from: asset.path, to });
    toast(`${count(moved.tags, "tag")} moved${moved.rows ? `, for which the table got ${count(moved.rows, "row")}` : ""}.`);
  };
  const others = paths.filter((path) => !`${path}/`.startsWith(`${asset.path}/`));
  return (
    <Confirm title={`Rename or move ${asset.path}`} verb="Save" onConfirm={move} onClose={onClose}>
      <TextField label="Name" required autofocus value={name} onInput={setName} />
      <TextField label="Part of" hint="Empty for the top of the tree. It need not exist yet." value={parent} suggestions={others.slice(0, 500)} onInput={setParent} />
      <Notice tone={others.includes(to) ? "warn" : "plain"}>
        {others.includes(to) && `There is already an asset ${to}, and the two become one. `}
        {`New values of ${count(asset.total, "tag")} will belong to ${to}. The tags keep their names, and what is stored stays as it is.`}
      </Notice>
    </Confirm>
  );
}
