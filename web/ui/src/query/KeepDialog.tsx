import { useState } from "preact/hooks";
import { useAction, useEditor } from "../hooks";
import { Button, Dialog, Notice, SelectField, TextField, toast } from "../kit";
import { go } from "../router";
import type { Scope } from "./model";

const windows = [
  ["", "Each message, as it arrives"],
  ["10s", "Every 10 seconds, over those seconds"],
  ["1m", "Every minute, over that minute"],
  ["15m", "Every 15 minutes, over those minutes"],
  ["1h", "Every hour, over that hour"],
] as const;

/** Saves a query to the draft, as a file and a derived stream. windowed is for a query with windows of its own. */
export function KeepDialog({ query, scope, windowed, onClose }: { query: string; scope: Scope; windowed?: boolean; onClose(): void }) {
  const [name, setName] = useState("");
  const [window, setWindow] = useState(/\b(GROUP\s+BY|(AVG|SUM|MIN|MAX|COUNT)\s*\()/i.test(query) ? "1m" : "");
  const edit = useEditor();
  const action = useAction();
  const save = async () => {
    if (await action.run(() => edit("POST", "/query/keep", { name: name.trim(), query, from: scope.streams, window: windowed ? "" : window }))) {
      toast(`The draft has the stream ${name.trim()}. It runs once you apply the draft.`);
      go(["streams", "derived"]);
    }
  };
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button submit kind="primary" busy={action.busy}>
        Add to the draft
      </Button>
    </>
  );
  return (
    <Dialog title="Keep the query running" actions={actions} onSubmit={save} onClose={onClose}>
      <p>The query becomes a derived stream. Its results are stored, and a sink can send them on.</p>
      <TextField required autofocus label="Name" value={name} onInput={setName} hint={`The query is saved as ${name.trim() || "NAME"}.rq.`} />
      {windowed ? <p class="muted">It runs whenever one of its own windows ends.</p> : <SelectField label="Run it on" value={window} choices={windows} onChange={setWindow} />}
      {scope.tags && <Notice tone="warn">The stream reads all tags. To keep to some, say so in the query.</Notice>}
      <Notice tone="bad">{action.error}</Notice>
    </Dialog>
  );
}
