import { useEffect, useState } from "preact/hooks";
import { messageOf, send } from "../api";
import { count, number } from "../format";
import { useAction } from "../hooks";
import { Button, Card, Loading, Notice } from "../kit";
import { href } from "../router";
import { Columns, Units } from "./Columns";
import { Differences } from "./Differences";
import type { Difference, Order, Preview, Question } from "./model";
import { Questions } from "./Questions";
import { type Page, Rows } from "./Rows";

interface Seen {
  preview?: Preview;
  /** All that was ever asked, so that an answer can be changed. */
  asked: Question[];
  units: string[];
  error?: string;
  /** The request that this answers. */
  request?: string;
}

function usePreview(id: string, request: string): Seen {
  const [seen, setSeen] = useState<Seen>({ asked: [], units: [] });
  useEffect(() => {
    const abort = new AbortController();
    send<Preview>("POST", `/imports/${id}/preview`, JSON.parse(request), { signal: abort.signal }).then(
      (preview) =>
        setSeen(({ asked, units }) => ({
          preview,
          request,
          asked: [...asked, ...(preview.questions ?? []).filter((q) => !asked.some((old) => old.id === q.id))],
          units: [...new Set([...units, ...(preview.unknown_units ?? [])])],
        })),
      (error: unknown) => abort.signal.aborted || setSeen((old) => ({ ...old, request, error: messageOf(error) })),
    );
    return () => abort.abort();
  }, [id, request]);
  return seen;
}

/** Asks what a file leaves open, and shows what becomes of each row. */
export function Review({ id, source, canBrowse, onDone }: { id: string; source: string; canBrowse: boolean; onDone(difference: Difference, others: string[]): void }) {
  // A tag's name is its identity, so a file changes it only if the user says so.
  const [order, setOrder] = useState<Order>({ source, answers: {}, browse: false, from: "", keep: ["name"], remove: false });
  const [page, setPage] = useState<Page>({ show: "", offset: 0 });
  const request = JSON.stringify({ ...order, ...page });
  const { preview, asked, units, error, ...seen } = usePreview(id, request);
  const accept = useAction();
  const busy = seen.request !== request;
  const ordering = { order, change: (part: Partial<Order>) => setOrder((old) => ({ ...old, ...part })) };

  if (!preview) return error ? <Notice tone="bad" title="This file cannot be imported">{error}</Notice> : <Loading>Reading the file…</Loading>;
  const others = preview.other_sources ?? [];
  const open = preview.questions ?? [];
  const needsColumns = open.some((q) => q.id === "column.name");
  const { added, changed, missing } = preview.difference;
  const taken = preview.counts.taken ?? 0;
  const again = changed + missing > 0 || added < taken;
  const useful = added + changed + (order.remove ? missing : 0) > 0;
  let verdict = again ? `${count(added, "new tag")}, ${changed} with differences, ${missing} not in the file.` : `${number(taken)} of ${count(preview.counts.all ?? 0, "row")} will be imported.`;
  if (open.length > 0) verdict = needsColumns ? "Say which column is which." : `${count(open.length, "question")} to answer first.`;
  if (busy) verdict = order.browse ? "Reading the file and browsing the server…" : "Reading the file…";
  return (
    <>
      <Questions {...ordering} asked={asked} open={open} canBrowse={canBrowse} />
      <Columns {...ordering} preview={preview} needed={needsColumns} />
      {open.length === 0 && !error && (
        <>
          {others.length > 0 && <Notice>The file also has tags of {others.join(", ")}. Those are offered next.</Notice>}
          <Units {...ordering} units={units} />
          {again && <Differences {...ordering} difference={preview.difference} />}
          <Rows preview={preview} page={page} onPage={setPage} />
        </>
      )}
      <div class="import-foot">
        <Notice tone="bad" action={error?.includes("draft must be mended") && <Button href={href(["tags"], { filter: "errors" })}>See the errors</Button>}>
          {error ?? accept.error}
        </Notice>
        <Card>
          <div class="row">
            <span class="grow" role="status">
              {error && !busy ? "That must be mended first." : verdict}
            </span>
            {!useful && !busy && others.length > 0 && <Button onClick={() => onDone(preview.difference, others)}>Go on to the other sources</Button>}
            <Button
              kind="primary"
              disabled={busy || !!error || open.length > 0 || !useful}
              busy={accept.busy}
              onClick={() => accept.run(async () => onDone(await send<Difference>("POST", `/imports/${id}/accept`, order), others))}
            >
              Add to the draft
            </Button>
          </div>
        </Card>
      </div>
    </>
  );
}
