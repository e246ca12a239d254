import { useRef, useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { get, latestRevision, revision, send } from "../api";
import { useAction, useLoad } from "../hooks";
import { Button, Card, Loaded, Notice, toast } from "../kit";
import { Problems } from "./ReviewParts";
import type { Review } from "./types";

/** The configuration file as text, for what no form covers. */
export function ConfigText() {
  const load = useLoad<{ text: string }>("/draft/text");
  const problems = useLoad<Review>("/draft/review").data?.problems;
  const [typed, setTyped] = useState<string>();
  const [overtaken, setOvertaken] = useState(false);
  const begun = useRef("");
  const [action, admin] = [useAction(), useAdmin()];
  const type = (text?: string) => {
    if (typed === undefined) begun.current = load.data?.text ?? "";
    if (text === undefined) setOvertaken(false);
    setTyped(text);
  };
  // The whole file is replaced, so what counts is whether its text has changed since the first keystroke.
  const save = async () => {
    revision.set(await latestRevision());
    const seen = revision.value;
    const { text } = await get<{ text: string }>("/draft/text");
    if (text !== begun.current) {
      begun.current = text;
      return setOvertaken(true);
    }
    await send("PUT", "/draft/text", { text: typed }, { revision: seen });
    type(undefined);
    toast("Saved to the draft.");
  };
  const actions = admin && (
    <>
      <Button disabled={typed === undefined} onClick={() => action.run(async () => type(undefined))}>
        Undo my edits
      </Button>
      <Button kind={overtaken ? "danger" : "primary"} disabled={typed === undefined} busy={action.busy} onClick={() => action.run(save)}>
        {overtaken ? "Save over theirs" : "Save to the draft"}
      </Button>
    </>
  );
  return (
    <Card title="Configuration file" lead="Secrets show as ******** and are kept if you leave them so." actions={actions}>
      {overtaken && <Notice tone="warn">Someone else has changed this file since you began. Undo your edits to see their version, or save over it.</Notice>}
      <Notice tone="bad">{action.error}</Notice>
      <Problems tone="bad" title="The draft has problems" problems={problems} />
      <Loaded load={load}>
        {({ text }) => {
          const lines = (typed ?? text).split("\n");
          return (
            <div class="changes-text">
              <pre aria-hidden="true">{lines.map((_, i) => i + 1).join("\n")}</pre>
              <textarea
                aria-label="Configuration text"
                wrap="off"
                rows={lines.length + 1}
                spellcheck={false}
                readOnly={!admin}
                value={typed ?? text}
                onInput={(event) => type(event.currentTarget.value)}
              />
            </div>
          );
        }}
      </Loaded>
    </Card>
  );
}
