import { useEffect, useState } from "preact/hooks";
import { revision, send } from "../api";
import { useLoad } from "../hooks";
import { Button, Confirm, Notice } from "../kit";

/** Follows the draft, and offers to apply it. */
export function DraftBar() {
  const draft = useLoad<{ revision: string; changed: boolean }>("/draft", 2000);
  const [reviewing, setReviewing] = useState(false);
  useEffect(() => draft.data && revision.set(draft.data.revision), [draft.data]);
  if (!draft.data?.changed) return null;
  return (
    <section aria-label="Draft">
      <Notice action={<Button onClick={() => setReviewing(true)}>Review and apply</Button>}>There are changes that are not applied.</Notice>
      {reviewing && (
        <Confirm title="Apply the changes" verb="Apply" onConfirm={() => send("POST", "/draft/apply").then(draft.reload)} onClose={() => setReviewing(false)}>
          {null}
        </Confirm>
      )}
    </section>
  );
}
