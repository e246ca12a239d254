import { count } from "../format";
import { useEditor } from "../hooks";
import { Confirm } from "../kit";
import { href } from "../router";
import { useStatus } from "../status";
import { booksOf } from "./ConnectionRow";
import { type Connection, nounOf, routeOf, type Side } from "./model";

export function RemoveDialog({ side, connection, onClose }: { side: Side; connection: Connection; onClose(): void }) {
  const { name, tags, rules, pending } = connection;
  const edit = useEditor();
  const waiting = booksOf(useStatus().data?.sinks[name], "waiting");
  const own = [tags > 0 && `${count(tags, "tag")} in the tag table`, rules > 0 && count(rules, "rule")].filter(Boolean).join(" and ");
  return (
    <Confirm title={`Remove the ${nounOf(side)} ${name}?`} verb="Remove" danger onConfirm={() => edit("DELETE", routeOf(side, name))} onClose={onClose}>
      {side === "sources" ? (
        <p>{own ? `Its ${own} will go with it.` : "It has no rows in the tag table, and no rules."} What it has stored stays, and is still sent.</p>
      ) : pending === "add" ? (
        <p>It has not run yet, so nothing waits for it.</p>
      ) : (
        <>
          <p>
            <strong>{waiting ? `${count(waiting, "message is", "messages are")} waiting for it.` : "Nothing is waiting for it now."}</strong>
          </p>
          <p>
            If anything waits when you apply this, the store keeps that and all that follows, and so fills up. To end that, give the backlog up on
            the <a href={href(["data", "replay"])}>Data page</a>, or let another sink take it over, under More in its form.
          </p>
        </>
      )}
      <p class="muted">Nothing changes until you apply the draft.</p>
    </Confirm>
  );
}
