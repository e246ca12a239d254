import { useEffect, useState } from "preact/hooks";
import { ApiError, listen, messageOf, withQuery } from "../api";
import { clockTime } from "../format";
import { useLoad, useSettled } from "../hooks";
import { Badge, Button, Card, Code, Dialog, Empty, Loaded, Loading, Notice, QualityBadge, Segments, SelectField, Table, TextField } from "../kit";
import { go, usePlace } from "../router";
import { NoStreams, rdfFormats } from "./shared";

interface Line {
  offset: number;
  time: string;
  source: string;
  name: string;
  value: string;
  unit?: string;
  quality?: string;
}

interface Heard {
  lines: (Line & { key: number })[];
  thinned: boolean;
  error?: string;
}

const maxShown = 100;

/** Follows a stream, the newest first, and starts again when the connection breaks. */
function useTail(stream: string | undefined, search: string, paused: boolean): Heard | undefined {
  const [heard, setHeard] = useState<Heard>();
  const [round, setRound] = useState(0);
  useEffect(() => setHeard(undefined), [stream, search]);
  useEffect(() => {
    if (!stream || paused) return;
    const abort = new AbortController();
    let lines: Heard["lines"] = [];
    let key = 0;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const path = withQuery(`/streams/${encodeURIComponent(stream)}/tail`, { q: search });
    listen<{ lines: Line[]; thinned: boolean }>("GET", path, undefined, abort.signal, (event) => {
      const thinned = event.thinned && key > 0;
      lines = [...event.lines.map((line) => ({ ...line, key: key++ })).reverse(), ...lines].slice(0, maxShown);
      setHeard({ lines, thinned });
    })
      .catch((error: unknown) => error instanceof ApiError && error.status > 0 && setHeard({ lines, thinned: false, error: messageOf(error) }))
      .finally(() => !abort.signal.aborted && (timer = setTimeout(() => setRound((n) => n + 1), 2000)));
    return () => {
      abort.abort();
      clearTimeout(timer);
    };
  }, [stream, search, paused, round]);
  return heard;
}

export function Tail({ streams }: { streams: string[] }) {
  const stream = usePlace().query.get("stream") ?? streams[0];
  const [search, setSearch] = useState("");
  const [paused, setPaused] = useState(false);
  const [opened, setOpened] = useState<number>();
  const heard = useTail(stream, useSettled(search), paused);
  if (!stream) return <NoStreams />;
  const resuming = (then: (text: string) => void) => (text: string) => {
    setPaused(false);
    then(text);
  };
  return (
    <>
      <div class="row end">
        <SelectField label="Stream" value={stream} choices={streams} onChange={resuming((name) => go(["data", "live"], { stream: name }))} />
        <TextField label="Tag or source" type="search" placeholder="All" value={search} onInput={resuming(setSearch)} />
        <Button icon={paused ? "play" : "pause"} onClick={() => setPaused(!paused)}>
          {paused ? "Resume" : "Pause"}
        </Button>
        {heard?.thinned && <Badge tone="info">More arrives than is shown</Badge>}
      </div>
      <Notice tone="bad">{heard?.error}</Notice>
      <Card flush>
        {!heard ? (
          <Loading />
        ) : heard.lines.length === 0 ? (
          <Empty icon="overview" title="Waiting for data">
            {search ? "Nothing that matches has been stored lately." : "New readings appear here as soon as they are safe on disk."}
          </Empty>
        ) : (
          // The rows stand still for someone who is about to choose one.
          <div onFocusIn={(event) => event.target instanceof HTMLButtonElement && setPaused(true)}>
            <Table label="Latest readings" headings={["Time", "Tag", "Value", "Quality", "Source", ""]}>
              {heard.lines.map((line) => (
                <tr key={line.key}>
                  <td class="figure muted">{clockTime(line.time)}</td>
                  <td class="wrap">{line.name}</td>
                  <td class="wrap">
                    {line.quality ? line.value || "–" : <Badge tone="info">{line.value}</Badge>} <span class="muted">{line.value && line.unit}</span>
                  </td>
                  <td>{line.quality && <QualityBadge quality={line.quality} />}</td>
                  <td class="muted">{line.source}</td>
                  <td class="actions">
                    <Button small kind="quiet" onClick={() => setOpened(line.offset)}>
                      Message
                    </Button>
                  </td>
                </tr>
              ))}
            </Table>
          </div>
        )}
      </Card>
      {opened !== undefined && <Message stream={stream} offset={opened} onClose={() => setOpened(undefined)} />}
    </>
  );
}

function Message({ stream, offset, onClose }: { stream: string; offset: number; onClose(): void }) {
  const [format, setFormat] = useState("trig");
  const message = useLoad<{ id: string; text: string }>(withQuery(`/streams/${encodeURIComponent(stream)}/messages/${offset}`, { format }));
  return (
    <Dialog wide title="The message as a sink gets it" onClose={onClose}>
      <Segments label="Format" value={format} choices={rdfFormats} onChange={setFormat} />
      <Loaded load={message}>
        {({ id, text }) => (
          <>
            <Code label="Message">{text}</Code>
            <p class="note">
              Its ID is <code>{id}</code>
            </p>
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
