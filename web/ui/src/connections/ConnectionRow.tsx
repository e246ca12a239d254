import { useAdmin } from "../access/session";
import { count, duration, number } from "../format";
import { Badge, Button, type Tone } from "../kit";
import { href } from "../router";
import { type SinkStatus, type SourceStatus, useStatus } from "../status";
import type { Connection, Side, Type } from "./model";

export type Task = "edit" | "find" | "certificates" | "remove";

const pendingWords = { add: "Starts when applied", change: "Changed in the draft", remove: "Removed when applied" };

export const booksOf = (sink: SinkStatus | undefined, column: "waiting" | "delivered") =>
  Object.values(sink?.streams ?? {}).reduce((sum, books) => sum + books[column], 0);

function stateOf(live: SourceStatus | SinkStatus): { tone: Tone; title: string; text?: string } {
  if ("paused" in live && live.paused) return { tone: "bad", title: "Paused", text: live.error };
  if (!live.up) return live.error ? { tone: "bad", title: "Down", text: live.error } : { tone: "plain", title: "Connecting" };
  const [first, ...more] = Object.entries(("warnings" in live && live.warnings) || {});
  if (first) return { tone: "warn", title: "Degraded", text: first.join(": ") + (more.length ? ` (and ${count(more.length, "other problem")})` : "") };
  return { tone: "good", title: "Connected" };
}

export function ConnectionRow({ side, connection, type, onTask }: { side: Side; connection: Connection; type: Type; onTask(task: Task): void }) {
  const { name, pending, settings } = connection;
  const admin = useAdmin();
  const live = useStatus().data?.[side][name];
  const state = live && stateOf(live);
  const where = [settings.url ?? settings.stream_name ?? settings.path].flat().filter((text) => typeof text === "string");
  return (
    <tr>
      <td class="wrap connections-name">
        <strong>{name}</strong> <span class="note">{type.title}</span>
        <div class="note">{where.join(", ")}</div>
      </td>
      <td class="wrap">
        <div class="row">
          {state && <Badge tone={state.tone}>{state.title}</Badge>}
          {pending && <Badge tone="info">{pendingWords[pending]}</Badge>}
          {live && !pending && <span class="note">for {duration((Date.now() - Date.parse(live.since)) / 1000)}</span>}
        </div>
        {state?.text && <div class="note connections-why">{state.text}</div>}
      </td>
      <td class="figure connections-count">
        {side === "sources" && pending !== "remove" && <a href={href(["tags"], { source: name })}>{number(connection.tags)} in the table</a>}
        {live && "lifted" in live && <div class="note">{number(live.lifted.tags)} heard</div>}
        {live && "streams" in live && (
          <>
            {number(booksOf(live, "delivered"))} delivered
            <div class="note">{number(booksOf(live, "waiting"))} waiting</div>
          </>
        )}
      </td>
      <td class="actions connections-actions">
        {admin && pending !== "remove" && (
          <>
            {type.trusts && <Button small kind="quiet" icon="lock" label={`Certificates of ${name}`} onClick={() => onTask("certificates")} />}
            {type.finder && (
              <Button small icon="search" label={`Find tags of ${name}`} onClick={() => onTask("find")}>
                Find tags
              </Button>
            )}
            <Button small icon="edit" label={`Edit or test ${name}`} onClick={() => onTask("edit")}>
              Edit
            </Button>
            <Button small kind="quiet" icon="trash" label={`Remove ${name}`} onClick={() => onTask("remove")} />
          </>
        )}
      </td>
    </tr>
  );
}
