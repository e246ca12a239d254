import { useState } from "preact/hooks";
import { bytes, count } from "../format";
import { useAction } from "../hooks";
import { Badge, Button, Code, Loading, Notice, Segments, TextField } from "../kit";
import { ListeningNotice, useHeard } from "./Listening";
import { type Entry, type FinderProps, keyOf, type Option, pickOf, type Settings } from "./model";
import { isRecords, type Mark, parsePayload, Payload, stepsOf } from "./Payload";
import { RecordsForm } from "./RecordsForm";
import { valueAt, withValue } from "./settings";
import { byName, levelOf, Tree } from "./Tree";

type Mode = "values" | "time" | "records";

const modes = [["values", "Pick values"], ["time", "Set the time"], ["records", "Set a list of records"]] as const;
const advice = {
  values: "Click the values that you want to name. All are collected in any case.",
  time: "Click the field that holds the device's time. It counts for all topics of this source.",
  records: "If the payload has a list such as [{id, value}, …], click it. It counts for all topics of this source.",
};
const maxListed = 200;

const split = (address: string) => [address.split("#")[0] ?? "", address.replace(/^[^#]*#?/, "")] as const;
const pathOf = ({ address }: Entry) => [...split(address)[0].split("/"), ...stepsOf(split(address)[1])];

/** The MQTT topics that are heard, each with its latest payload to click in. */
export function TopicFinder({ source, picks, onPick, fields, onSettings }: FinderProps & { fields: Option[]; onSettings(settings: Settings): Promise<unknown> }) {
  const heard = useHeard(source);
  const [chosen, setChosen] = useState<string>();
  const [filter, setFilter] = useState("");
  const [mode, setMode] = useState<Mode>("values");
  const [list, setList] = useState<{ path: string; record: Settings }>();
  const saving = useAction();

  const topics = [...heard.topics.keys()].filter((name) => name.toLowerCase().includes(filter.trim().toLowerCase())).sort(byName);
  const topic = heard.topics.get(chosen ?? [...heard.topics.keys()][0] ?? "");
  const json = topic && parsePayload(topic.payload);
  const entries = [...heard.entries.values()];
  const own = entries.filter((entry) => split(entry.address)[0] === topic?.topic);
  const { settings } = source;
  const time = valueAt(settings, "time.path", fields) as string | undefined;
  // Where records or a format rearrange a payload, a field's place in it is not its address.
  const direct = json !== undefined && !settings.records && settings.format !== "opcua";

  const save = (key: string, value: unknown, moved: (address: string) => boolean) =>
    saving.run(async () => {
      await onSettings(withValue(settings, key, value, fields));
      onPick([...picks.values()].filter((tag) => moved(tag.cells.address)), false);
      setMode("values");
      setList(undefined);
    });
  const setTime = (pointer?: string) => save(pointer ? "time.path" : "time", pointer, (address) => split(address)[1] === pointer);

  const mark = (pointer: string, value: unknown): Mark | undefined => {
    const simple = typeof value !== "object" || value === null;
    if (mode === "records") return isRecords(value) ? { pressed: list?.path === pointer, onClick: () => setList({ path: pointer, record: value[0] }) } : undefined;
    if (!simple) return undefined;
    if (mode === "time") return pointer ? { pressed: pointer === time, onClick: () => setTime(pointer) } : undefined;
    if (pointer === time) return { note: "the time" };
    const entry = heard.entries.get(keyOf({ address: `${topic?.topic}${pointer && "#"}${pointer}` }));
    if (!entry || entry.in_table) return entry && { note: "in the table" };
    return { pressed: picks.has(keyOf(entry)), onClick: () => onPick([pickOf(entry, pathOf(entry))], !picks.has(keyOf(entry))) };
  };
  const pointers = new Set(own.filter((entry) => picks.has(keyOf(entry))).map((entry) => split(entry.address)[1]));
  const listed = new Set(topics);
  const alike = entries.filter((e) => listed.has(split(e.address)[0]) && pointers.has(split(e.address)[1]) && !e.in_table && !picks.has(keyOf(e)));

  if (!topic) {
    return heard.ended ? <ListeningNotice heard={heard} /> : <Loading>Listening to {[settings.topics].flat().join(", ")}. A topic appears with its next message.</Loading>;
  }
  return (
    <>
      <ListeningNotice heard={heard} />
      <div class="connections-topics">
        <div class="stack">
          <TextField label="Filter the topics" hideLabel type="search" placeholder={`Filter ${count(heard.topics.size, "topic")}`} value={filter} onInput={setFilter} />
          <div class="connections-box connections-pane" role="group" aria-label="Topics">
            {topics.slice(0, maxListed).map((name) => (
              <button key={name} type="button" class="connections-topic" aria-pressed={name === topic.topic} onClick={() => setChosen(name)}>
                {name} {heard.topics.get(name)?.problem && <Badge tone="warn">not read</Badge>}
              </button>
            ))}
            {topics.length > maxListed && <p class="note">Filter to see the other {count(topics.length - maxListed, "topic")}.</p>}
          </div>
        </div>
        <div class="stack">
          {json !== undefined && <Segments label="What a click does" value={mode} choices={modes} onChange={(value) => setMode(value as Mode)} />}
          <p class="muted">{advice[json === undefined ? "values" : mode]}</p>
          <Notice tone="bad">{saving.error}</Notice>
          <Notice tone="warn">{topic.problem}</Notice>
          {json !== undefined && (direct || mode !== "values") ? (
            <Payload value={json} mark={mark} />
          ) : (
            <>
              <div class="connections-box connections-pane short">
                <Tree level={levelOf(own.map((entry) => ({ entry, path: pathOf(entry) })), topic.topic.split("/").length - 1)} openTo={Infinity} picks={picks} onPick={onPick} />
              </div>
              <Code label="Payload">{topic.binary ? topic.payload.replace(/../g, "$& ") : topic.payload}</Code>
            </>
          )}
          {mode === "records" && list && <RecordsForm key={list.path} {...list} busy={saving.busy} onSave={(records) => save("records", records, () => true)} />}
          <div class="row">
            <span class="note grow">
              {count(topic.messages, "message")}, the latest of {bytes(topic.size)}
            </span>
            {mode === "values" && alike.length > 0 && (
              <Button small onClick={() => onPick(alike.map((entry) => pickOf(entry, pathOf(entry))), true)}>
                Pick the same in {count(new Set(alike.map((entry) => split(entry.address)[0])).size, "other topic")}
              </Button>
            )}
            {mode === "time" && time && (
              <Button small onClick={() => setTime()}>
                Use the time of arrival
              </Button>
            )}
            {mode === "records" && settings.records !== undefined && (
              <Button small onClick={() => save("records", undefined, () => true)}>
                Stop reading records
              </Button>
            )}
          </div>
        </div>
      </div>
    </>
  );
}
