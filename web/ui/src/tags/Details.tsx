import { useEffect, useState } from "preact/hooks";
import { messageOf, send } from "../api";
import { dateTime, duration } from "../format";
import { Dialog, Empty, Loading, Notice, QualityBadge, Table } from "../kit";
import { titleOf } from "./columns";
import { noteOf } from "./GridRow";
import { Trend } from "./trend/Trend";
import { type Row, shown } from "./types";

const kinds = { row: "", instance: "An instance of an equipment type", signal: "A signal of an equipment type", heard: "Heard, and not in the table" };

/** One tag: its value, its trend, and each of its columns with where that comes from. */
export function Details({ id, onClose }: { id: string; onClose(): void }) {
  const [answer, setAnswer] = useState<{ now: string; rows: Row[] }>();
  const [error, setError] = useState<string>();
  useEffect(() => {
    const abort = new AbortController();
    const load = async () => {
      try {
        setAnswer(await send("POST", "/tags/rows", { ids: [id] }, { signal: abort.signal }));
        setError(undefined);
      } catch (error) {
        setError(messageOf(error));
      }
      if (!abort.signal.aborted) setTimeout(() => void load(), 1000);
    };
    void load();
    return () => abort.abort();
  }, [id]);

  const row = answer?.rows[0];
  const live = row?.live;
  const columns = Object.keys({ source: 0, address: 0, ...row?.cells, ...row?.inherited, ...row?.errors });
  return (
    <Dialog title={(row && shown(row, "name")) || "Tag"} wide onClose={onClose}>
      <Notice tone="bad">{error}</Notice>
      {!answer && !error && <Loading />}
      {answer && !row && <Empty title="There is no such tag">It may have been deleted, or given another address.</Empty>}
      {answer && live && (
        <>
          <div class="row">
            <strong class="tags-big">
              {live.value ?? "No value"} {live.value && <span class="muted">{live.unit}</span>}
            </strong>
            {live.quality && <QualityBadge quality={live.quality} />}
            {live.status && <code>status 0x{live.status.toString(16).toUpperCase().padStart(8, "0")}</code>}
            <span class="grow" />
            <span class="note">
              {live.time && `Measured ${dateTime(live.time)}`}
              {live.received && `, last heard ${duration((Date.parse(answer.now) - Date.parse(live.received)) / 1000)} ago`}
            </span>
          </div>
          <Trend lines={[{ stream: live.stream, name: live.name, unit: live.unit }]} />
        </>
      )}
      {row && (
        <div class="card">
          <Table label="The tag's columns" headings={["Column", "Value", "Where it comes from"]}>
            {columns.map((column) => (
              <tr key={column}>
                <td>{titleOf(column)}</td>
                <td class="wrap">{shown(row, column)}</td>
                <td class={row.errors?.[column] ? "note bad" : "note"}>{noteOf(row, column) ?? (row.line ? `Line ${row.line} of the table` : kinds[row.kind])}</td>
              </tr>
            ))}
          </Table>
        </div>
      )}
    </Dialog>
  );
}
