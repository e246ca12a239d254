import { useEffect, useRef, useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { ApiError, send } from "../api";
import { Cell } from "../cell";
import { useAction, useLoad } from "../hooks";
import { Button, Confirm, Dialog, Empty, Loaded, Notice, TextField, toast } from "../kit";
import { Diffs } from "./Diff";
import { Effects, Problems, Traffic } from "./ReviewParts";
import { listed, type Review } from "./types";

/** Whether the review is open. */
export const reviewing = new Cell(false);

const close = () => reviewing.set(false);

/** Shows what applying the draft would do, and applies just that. */
export function ReviewDialog() {
  const load = useLoad<Review>("/draft/review");
  const action = useAction();
  const admin = useAdmin();
  const [note, setNote] = useState("");
  const [discarding, setDiscarding] = useState(false);
  // What the user has read stays in view, and is what gets applied, until they ask for what is newer.
  const [review, setReview] = useState<Review>();
  const wanted = useRef("");
  useEffect(() => {
    const latest = load.data;
    if (latest) setReview((shown) => (!shown || latest.revision === wanted.current ? latest : shown));
  }, [load.data]);
  const outdated = review && load.data && load.data.revision !== review.revision && load.data.revision !== wanted.current;

  const change = async <T,>(method: string, path: string, body?: unknown) => {
    try {
      return await send<T>(method, path, body, { revision: review?.revision });
    } catch (error) {
      if (error instanceof ApiError && error.status === 412) load.reload();
      throw error;
    }
  };
  const edit = (method: string, path: string, body: unknown) =>
    action.run(async () => {
      await change(method, path, body);
      const latest = await send<Review>("GET", "/draft/review");
      wanted.current = latest.revision;
      setReview(latest);
    });
  const empty = review && !review.files.length && !review.unloaded?.length && !review.problems;
  const ready = admin && review && !empty && !outdated && !review.problems && !review.conflicts;
  const apply = async () => {
    const { restart } = await change<{ restart?: string[] }>("POST", "/draft/apply", { note });
    toast(restart ? "Saved. Restart the gateway to finish." : "The changes are applied.");
    close();
  };
  const actions = (
    <>
      {admin && !!review?.files.length && (
        <Button kind="danger" icon="trash" onClick={() => setDiscarding(true)}>
          Discard
        </Button>
      )}
      <div class="grow">{ready && <TextField label="Note for the history" hideLabel placeholder="Note for the history (optional)" value={note} onInput={setNote} />}</div>
      <Button onClick={close}>Keep editing</Button>
      {admin && (
        <Button submit kind="primary" disabled={!ready} busy={action.busy}>
          Apply
        </Button>
      )}
    </>
  );
  return (
    <>
      <Dialog wide title="Review the changes" actions={actions} onClose={close} onSubmit={() => ready && !action.busy && action.run(apply)}>
        {outdated && !action.busy ? (
          <Notice tone="warn" title="The draft has changed since you opened this" action={<Button onClick={() => action.run(async () => setReview(load.data))}>Show the latest</Button>}>
            Someone else has edited it, or a file has changed on disk.
          </Notice>
        ) : (
          <Notice tone="bad">{action.error}</Notice>
        )}
        <Loaded load={review ? { data: review, reload: load.reload } : { ...load, data: undefined }}>
          {(shown) => (empty ? <Empty icon="check" title="There is nothing to apply" /> : <Body review={shown} edit={admin ? edit : undefined} />)}
        </Loaded>
      </Dialog>
      {discarding && (
        <Confirm title="Discard the draft?" verb="Discard" danger onConfirm={() => change("DELETE", "/draft").then(close)} onClose={() => setDiscarding(false)}>
          <p>Every change that is not applied will be lost, including those of other people. The gateway runs on as it is.</p>
        </Confirm>
      )}
    </>
  );
}

function Body({ review, edit }: { review: Review; edit?(method: string, path: string, body: unknown): unknown }) {
  const keeps = { both: "Keep both", disk: "Keep the disk's", draft: "Keep the draft's" };
  return (
    <>
      {review.conflicts?.map((file) => (
        <Notice key={file} tone="warn" title={`${file} was edited on disk after the draft was begun`}>
          <div class="stack">
            Applying the draft as it is would undo that edit, as the lines below show.
            {edit && (
              <div class="row">
                {Object.entries(keeps).map(([keep, text]) => (
                  <Button key={keep} small onClick={() => edit("POST", "/draft/resolve", { file, keep })}>
                    {text}
                  </Button>
                ))}
              </div>
            )}
          </div>
        </Notice>
      ))}
      <Problems tone="bad" title="This must be mended first" problems={review.problems} />
      {review.restart && (
        <Notice tone="warn" title="This needs a restart">
          The change to {listed(review.restart)} will be saved, and takes effect when the gateway is next started. All else takes effect at once.
        </Notice>
      )}
      <Problems tone="warn" title="Worth a look" problems={review.warnings} />
      {!review.problems && <Effects review={review} />}
      {review.traffic && (
        <Traffic estimates={review.traffic} onBatch={edit && ((e) => edit("PUT", `/draft/config/sinks/${e.sink}/batch`, { value: e.offer?.batch }))} />
      )}
      {review.files.length > 0 && <h3>Changes to the files</h3>}
      <Diffs files={review.files} />
      {!!review.unloaded?.length && <h3>Edited on disk, and not loaded yet</h3>}
      <Diffs files={review.unloaded ?? []} />
    </>
  );
}
