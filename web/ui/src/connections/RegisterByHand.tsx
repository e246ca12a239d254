import { useEffect, useState } from "preact/hooks";
import { messageOf, send } from "../api";
import { useSettled } from "../hooks";
import { Button, Form, Notice, SelectField, TextField } from "../kit";
import { useSuggestions } from "../mapping/suggestions";
import { type Entry, type FinderProps, routeOf } from "./model";

/** A register as the manual gives it, with its value read every second. */
export function RegisterByHand({ source: { name }, onPick }: FinderProps) {
  const [typed, setTyped] = useState({ address: "", datatype: "", byte_order: "", scale: "", length: "" });
  const [read, setRead] = useState<{ of: string; entry?: Entry; error?: string }>();
  const { datatype: datatypes, byte_order: orders } = useSuggestions();
  const cells = { ...typed, address: typed.address.trim(), length: typed.datatype === "string" ? typed.length : "" };
  const asked = useSettled(cells.address && JSON.stringify(cells), 400);
  useEffect(() => {
    if (!asked) return;
    const abort = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const ask = async () => {
      const answer = send<Entry>("POST", routeOf("sources", name, "read"), { tag: JSON.parse(asked) as unknown }, { signal: abort.signal });
      const result = await answer.then((entry) => ({ entry }), (error) => ({ error: messageOf(error) }));
      if (abort.signal.aborted) return;
      setRead({ of: asked, ...result });
      timer = setTimeout(() => void ask(), "entry" in result ? 1000 : 5000);
    };
    void ask();
    return () => {
      abort.abort();
      clearTimeout(timer);
    };
  }, [name, asked]);

  const { entry, error } = read?.of === JSON.stringify(cells) ? read : { entry: undefined, error: undefined };
  const set = (key: keyof typeof typed) => (text: string) => setTyped({ ...typed, [key]: text });
  const pick = () => {
    if (!cells.address || entry?.in_table) return;
    onPick([{ path: [cells.address], cells, value: entry?.value ?? "" }], true);
    setTyped({ ...typed, address: "" });
  };
  return (
    <Form onSubmit={pick}>
      <div class="connections-row">
        <TextField label="Address" mono placeholder="such as hr:0" value={typed.address} onInput={set("address")} />
        <SelectField label="Type" value={typed.datatype} choices={[["", "uint16, or a bit"], ...datatypes]} onChange={set("datatype")} />
        <SelectField label="Byte order" value={typed.byte_order} choices={[["", "the source's"], ...orders]} onChange={set("byte_order")} />
        {typed.datatype === "string" && <TextField label="Registers" value={typed.length} onInput={set("length")} />}
        <TextField label="Scale" placeholder="1" value={typed.scale} onInput={set("scale")} />
        <Button submit icon="plus" disabled={!cells.address || entry?.in_table}>
          Pick
        </Button>
      </div>
      <p class="note">hr: holding register, ir: input register, co: coil, di: discrete input, each counted from 0. hr:5.3 is a bit, and 7/hr:0 is in unit 7.</p>
      <Notice tone="bad">{error ?? (entry?.quality === "Bad" && entry.note)}</Notice>
      {entry && entry.quality !== "Bad" && (
        <div class="connections-box" role="group" aria-label="Live value">
          <div class="connections-live figure">{entry.value}</div>
          <span class="note">{[entry.note, entry.in_table && "already in the table"].filter(Boolean).join(" · ")}</span>
        </div>
      )}
    </Form>
  );
}
