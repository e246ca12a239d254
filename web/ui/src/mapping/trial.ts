// Trying out what is being typed.
import { useEffect, useState } from "preact/hooks";
import { messageOf, revision, send } from "../api";
import { useCell } from "../cell";
import { type Load, useSettled } from "../hooks";

export interface Problem {
  key?: string;
  line?: number;
  column?: number;
  message: string;
}

export interface Sample {
  source: string;
  address: string;
  cells?: Record<string, string>;
}

/** Posts a body once it has stopped changing. The last answer stays until the next one, and is then not fresh. */
export function useTrial<T>(path: string, body: unknown): Load<T> & { fresh: boolean } {
  const wanted = JSON.stringify(body);
  const settled = useSettled(wanted);
  const draft = useCell(revision);
  const [round, setRound] = useState(0);
  const [state, setState] = useState<{ data?: T; error?: string; answered?: string }>({});
  useEffect(() => {
    const abort = new AbortController();
    send<T>("POST", path, JSON.parse(settled), { signal: abort.signal }).then(
      (data) => setState({ data, answered: settled }),
      (error: unknown) => abort.signal.aborted || setState({ error: messageOf(error), answered: settled }),
    );
    return () => abort.abort();
  }, [path, settled, draft, round]);
  return { data: state.data, error: state.error, fresh: state.answered === wanted, reload: () => setRound(round + 1) };
}

export const problemAt = (problems: Problem[] | undefined, key: string) => problems?.find((p) => p.key === key)?.message;

/** Leaves out what is empty, and the space around what is not. */
export const filled = (cells: Record<string, string>) =>
  Object.fromEntries(Object.entries(cells).flatMap(([column, text]) => (text.trim() ? [[column, text.trim()] as const] : [])));

/** The columns that a rule or a signal can set. */
export const columns = (
  "name label asset property unit convert_to datatype length byte_order scale offset deadband heartbeat every states template"
).split(" ");

export const titleOf = (column: string) => (column.startsWith("x_") ? column : column.charAt(0).toUpperCase() + column.slice(1).replaceAll("_", " "));
