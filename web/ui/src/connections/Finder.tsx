import { useCallback, useState } from "preact/hooks";
import { count } from "../format";
import { useAction, useEditor } from "../hooks";
import { Button, Dialog, Notice, toast } from "../kit";
import { href } from "../router";
import { MetricFinder } from "./MetricFinder";
import { type Connection, keyOf, type Picked, type Picks, routeOf, type Settings, type Type } from "./model";
import { NameTags, type Naming, rowOf } from "./NameTags";
import { NodeFinder } from "./NodeFinder";
import { RegisterFinder } from "./RegisterFinder";
import { TopicFinder } from "./TopicFinder";

/** Finds tags in the way that suits a source, and then names them. */
export function Finder({ source, type, onClose }: { source: Connection; type: Type; onClose(): void }) {
  const [picks, setPicks] = useState<Picks>(new Map());
  const [last, setLast] = useState(false);
  // A node's ID makes a poor name. Other tags may be flowing already, and keep theirs.
  const [naming, setNaming] = useState<Naming>({ all: type.finder === "tree" ? { name: `${source.name}/{path}/{name}`, asset: "{path}" } : {}, each: {} });
  const [edit, adding] = [useEditor(), useAction()];

  const onPick = useCallback((tags: Picked[], picked: boolean) => {
    setPicks((old) => {
      const next = new Map(old);
      for (const tag of tags) {
        if (picked) next.set(keyOf(tag.cells), tag);
        else next.delete(keyOf(tag.cells));
      }
      return next;
    });
  }, []);
  const add = async () => {
    const tags = [...picks.values()].map((tag) => rowOf(tag, naming));
    if (!(await adding.run(() => edit("POST", routeOf("sources", source.name, "tags"), { tags })))) return;
    toast(`Added ${count(tags.length, "tag")} to the draft`);
    onClose();
  };

  const actions = (
    <>
      <span role="status">{picks.size ? `${count(picks.size, "tag")} picked` : <a href={href(["import"], { source: source.name })}>Import a list instead</a>}</span>
      <span class="grow" />
      <Button onClick={last ? () => setLast(false) : onClose}>{last ? "Back" : picks.size ? "Cancel" : "Not now"}</Button>
      <Button submit kind="primary" disabled={picks.size === 0} busy={adding.busy}>
        {last ? `Add ${count(picks.size, "tag")}` : "Next"}
      </Button>
    </>
  );
  const shared = { source, picks, onPick };
  const saveSettings = (settings: Settings) => edit("PUT", routeOf("sources", source.name), { settings });
  return (
    <Dialog wide title={`${last ? "Name the" : "Find"} tags of ${source.name}`} actions={actions} onSubmit={last ? add : () => setLast(true)} onClose={onClose}>
      <div class="stack connections-finder" hidden={last}>
        {type.finder === "tree" && <NodeFinder {...shared} />}
        {type.finder === "metrics" && <MetricFinder {...shared} />}
        {type.finder === "topics" && <TopicFinder {...shared} fields={type.fields} onSettings={saveSettings} />}
        {type.finder === "registers" && <RegisterFinder {...shared} />}
      </div>
      {last && <Notice tone="bad">{adding.error}</Notice>}
      {last && <NameTags tags={[...picks.values()]} naming={naming} onChange={setNaming} />}
    </Dialog>
  );
}
