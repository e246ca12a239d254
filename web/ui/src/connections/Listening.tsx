import { useEffect, useState } from "preact/hooks";
import { listen, messageOf } from "../api";
import { Button, Notice } from "../kit";
import { type Connection, type Entry, keyOf, routeOf } from "./model";

export interface Topic {
  topic: string;
  payload: string;
  binary?: boolean;
  size: number;
  messages: number;
  problem?: string;
}

interface Heard {
  entries: ReadonlyMap<string, Entry>;
  topics: ReadonlyMap<string, Topic>;
  full?: boolean;
  ended?: boolean;
  error?: string;
}

/** Listens to a source, afresh whenever its settings change. */
export function useHeard({ name, settings }: Connection): Heard & { again(): void } {
  const [heard, setHeard] = useState<Heard>({ entries: new Map(), topics: new Map() });
  const [round, setRound] = useState(0);
  const version = JSON.stringify(settings);
  useEffect(() => {
    const abort = new AbortController();
    // The payloads are still true, but what is read from them may not be.
    setHeard((old) => ({ entries: new Map(), topics: old.topics }));
    const take = (news: { entries: Entry[]; topics: Topic[]; full?: boolean }) => {
      if (news.entries.length + news.topics.length === 0) return;
      setHeard((old) => ({
        entries: new Map([...old.entries, ...news.entries.map((entry) => [keyOf(entry), entry] as const)]),
        topics: new Map([...old.topics, ...news.topics.map((topic) => [topic.topic, topic] as const)]),
        full: news.full,
      }));
    };
    const end = (error?: unknown) => abort.signal.aborted || setHeard((old) => ({ ...old, ended: true, error: error ? messageOf(error) : undefined }));
    listen("POST", routeOf("sources", name, "listen"), undefined, abort.signal, take).then(() => end(), end);
    return () => abort.abort();
  }, [name, version, round]);
  return { ...heard, again: () => setRound(round + 1) };
}

/** Says when listening has ended, or leaves something out. */
export function ListeningNotice({ heard }: { heard: ReturnType<typeof useHeard> }) {
  if (heard.ended) {
    return (
      <Notice tone={heard.error ? "bad" : "info"} title="No longer listening" action={<Button onClick={heard.again}>Listen again</Button>}>
        {heard.error}
      </Notice>
    );
  }
  return <Notice tone="warn">{heard.full && "More is heard than can be shown. Narrow the source's topics or groups to see the rest."}</Notice>;
}
