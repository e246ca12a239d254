import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { ApiError, connected, get, latestRevision, messageOf, request, revision } from "./api";
import { useCell } from "./cell";

/** Something being fetched. data stays while a newer answer is on its way. */
export interface Load<T> {
  data?: T;
  /** The draft's revision, as last heard when data was asked for. */
  askedAt?: string;
  error?: string;
  reload(): void;
}

/**
 * Fetches a path, and again when the draft changes, when the gateway is back, and
 * every so many milliseconds while the page is in view. null fetches nothing.
 */
export function useLoad<T>(path: string | null, every?: number): Load<T> {
  const [state, setState] = useState<Omit<Load<T>, "reload">>({});
  const [round, setRound] = useState(0);
  const draft = useCell(revision);
  const reload = useCallback(() => setRound((n) => n + 1), []);
  useEffect(() => connected.watch(() => connected.value && reload()), [reload]);
  useEffect(() => {
    if (path === null) return setState({});
    const abort = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const again = () => {
      if (every && !abort.signal.aborted) timer = setTimeout(() => (document.hidden ? again() : void run()), every);
    };
    const run = async () => {
      try {
        const askedAt = revision.value;
        setState({ data: await get<T>(path, { signal: abort.signal }), askedAt });
      } catch (error) {
        // The shell says that the gateway is gone, and what was last known stays in view.
        const gone = error instanceof ApiError && error.status === 0;
        if (!abort.signal.aborted) setState((old) => (gone && old.data ? old : { error: messageOf(error) }));
      }
      again();
    };
    void run();
    return () => {
      abort.abort();
      clearTimeout(timer);
    };
  }, [path, every, round, draft]);
  return { ...state, reload };
}

/** Work that a button or a form starts. */
export interface Action {
  busy: boolean;
  error?: string;
  /** Resolves to whether the work succeeded. */
  run(work: () => Promise<unknown>): Promise<boolean>;
}

export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const run = useCallback(async (work: () => Promise<unknown>) => {
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
      return true;
    } catch (error) {
      setState({ busy: false, error: messageOf(error) });
      return false;
    }
  }, []);
  return { ...state, run };
}

const conflict =
  "Nothing was saved, as someone else has changed the draft since you opened this. If they changed the same thing, saving again replaces their version with what you see here. To look first, cancel and open it again.";

/**
 * Returns `send` for a form that changes the draft. If anyone else has changed the
 * draft since the form opened, the first try is refused and says so.
 */
export function useEditor() {
  // On a page that has just loaded, a form may open before any revision is heard.
  const heard = useCell(revision);
  const seen = useRef(heard);
  seen.current ||= heard;
  return useCallback(async <T = unknown>(method: string, path: string, body?: unknown): Promise<T> => {
    try {
      const response = await request(method, path, body, { revision: seen.current });
      seen.current = response.headers.get("Draft-Revision") ?? seen.current;
      return (await response.json()) as T;
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 412)) throw error;
      revision.set((seen.current = await latestRevision()));
      throw new ApiError(412, conflict);
    }
  }, []);
}

/** Returns a value once it has stopped changing, as for what is being typed. */
export function useSettled<T>(value: T, delay = 200): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delay);
    return () => clearTimeout(timer);
  }, [value, delay]);
  return settled;
}
