import { useEffect, useRef, useState } from "preact/hooks";
import { TextField } from "./controls";
import type { Dialect, Editor, Problem } from "./editor";
import { Loading } from "./states";

export type { Dialect };

/** Edits code, and marks its problems in place. problems are undefined while they are not about this text. */
export function CodeEditor(p: { label: string; text: string; dialect: Dialect; short?: boolean; problems?: Problem[]; onInput(text: string): void }) {
  const host = useRef<HTMLDivElement>(null);
  const first = useRef(p);
  const [editor, setEditor] = useState<Editor | "failed">();
  useEffect(() => {
    const { text, label, dialect, onInput } = first.current;
    const opening = import("./editor").then(({ openEditor }) => (host.current ? openEditor(host.current, text, label, dialect, onInput) : undefined));
    opening.then(setEditor, () => setEditor("failed"));
    return () => void opening.then((opened) => opened?.close(), () => {});
  }, []);
  useEffect(() => {
    if (typeof editor === "object") editor.show(p.text, p.problems);
  }, [editor, p.text, p.problems]);
  if (editor === "failed") return <TextField mono hideLabel label={p.label} rows={p.short ? 8 : 16} value={p.text} onInput={p.onInput} />;
  return (
    <div class={p.short ? "code-editor short" : "code-editor"}>
      {!editor && <Loading />}
      <div ref={host} hidden={!editor} />
    </div>
  );
}
