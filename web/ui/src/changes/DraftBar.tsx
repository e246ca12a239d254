import { useEffect } from "preact/hooks";
import { useAdmin } from "../access/session";
import { revision } from "../api";
import { useCell } from "../cell";
import { useLoad } from "../hooks";
import { Button, Icon } from "../kit";
import "./changes.css";
import { ReviewDialog, reviewing } from "./ReviewDialog";
import { type DraftState, listed } from "./types";

/** Follows the draft, and offers to apply it. */
export function DraftBar() {
  const { data, askedAt } = useLoad<DraftState>("/draft", 2000);
  const open = useCell(reviewing);
  const admin = useAdmin();
  useEffect(() => {
    // An answer that a change has overtaken would set the revision back.
    if (data && askedAt === revision.value) revision.set(data.revision);
  }, [data, askedAt]);
  const pending = data?.changed || data?.unloaded;
  const [title, detail] = data ? words(data) : [];
  return (
    <>
      {title && (
        <section aria-label="Draft" class={`changes-bar ${data?.conflicts || !data?.changed ? "warn" : "info"}`}>
          <Icon name={data?.changed && !data.conflicts ? "edit" : "warning"} />
          <p class="grow" role="status">
            <strong>{title}</strong> {detail}
          </p>
          {pending && (
            <Button kind="primary" onClick={() => reviewing.set(true)}>
              {admin ? "Review and apply" : "Review"}
            </Button>
          )}
        </section>
      )}
      {open && <ReviewDialog />}
    </>
  );
}

function words(draft: DraftState): string[] {
  if (draft.conflicts) return [`${listed(draft.conflicts)} also changed on disk.`, "Choose which version to keep."];
  const files = draft.files ?? [];
  if (draft.changed) return ["Changes are not applied yet.", `The draft changes ${files.length > 3 ? `${files.length} files` : listed(files)}.`];
  if (draft.unloaded) return ["The files were edited on disk.", "The gateway has not loaded them yet."];
  return draft.restart ? ["Restart the gateway.", `The change to ${listed(draft.restart)} is saved, and takes effect then.`] : [];
}
