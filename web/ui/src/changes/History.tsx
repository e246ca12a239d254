import { useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { withQuery } from "../api";
import { dateTime } from "../format";
import { useAction, useEditor, useLoad } from "../hooks";
import { Badge, Button, Card, Dialog, Empty, Loaded, Notice, Segments, Table } from "../kit";
import { Diffs } from "./Diff";
import { reviewing } from "./ReviewDialog";
import type { DraftState, FileDiff, Version } from "./types";

export function History() {
  const load = useLoad<{ versions: Version[] }>("/history", 5000);
  const [shown, show] = useState<number>();
  const latest = load.data?.versions[0]?.number ?? 0;
  return (
    <Card title="History" lead="Each configuration that the gateway has run with, whether it was applied here or edited on disk." flush>
      <Loaded load={load}>
        {({ versions }) =>
          versions.length === 0 ? (
            <Empty title="Nothing is recorded yet" />
          ) : (
            <Table label="Versions" headings={["Version", "When", "By", "What", ""]}>
              {versions.map((v) => (
                <tr key={v.number}>
                  <td class="figure">
                    {v.number} {v.number === latest && <Badge tone="good">Running</Badge>}
                  </td>
                  <td class="figure">{dateTime(v.time)}</td>
                  <td>{v.user ?? <span class="muted">{v.number === 1 ? "First start" : "Edited on disk"}</span>}</td>
                  <td class="wrap">
                    {v.note && <div>{v.note}</div>}
                    <div class="muted">{v.changed.join(", ")}</div>
                  </td>
                  <td class="actions">
                    <Button small label={`Show version ${v.number}`} onClick={() => show(v.number)}>
                      Show
                    </Button>
                  </td>
                </tr>
              ))}
            </Table>
          )
        }
      </Loaded>
      {shown !== undefined && <VersionDialog number={shown} latest={latest} onClose={() => show(undefined)} />}
    </Card>
  );
}

function VersionDialog({ number, latest, onClose }: { number: number; latest: number; onClose(): void }) {
  const [view, setView] = useState("own");
  const diff = useLoad<{ files: FileDiff[] }>(withQuery(`/history/${number}`, { from: view === "back" && latest }));
  const draft = useLoad<DraftState>("/draft");
  const [action, edit, admin] = [useAction(), useEditor(), useAdmin()];
  const old = number !== latest;
  const rollBack = async () => {
    await edit("POST", `/history/${number}/rollback`);
    onClose();
    reviewing.set(true);
  };
  const actions = admin && (old || draft.data?.unloaded) && (
    <>
      <span class="note grow">{draft.data?.changed ? "This replaces the changes in the draft. " : ""}Nothing takes effect until you apply it.</span>
      <Button kind="primary" icon="undo" busy={action.busy} onClick={() => action.run(rollBack)}>
        Roll back to this version
      </Button>
    </>
  );
  const views = [
    ["own", "What it changed"],
    ["back", "What rolling back would change"],
  ] as const;
  return (
    <Dialog wide title={`Version ${number}`} actions={actions} onClose={onClose}>
      <Notice tone="bad">{action.error}</Notice>
      {old && <Segments label="Comparison" value={view} choices={views} onChange={setView} />}
      <Loaded load={diff}>{({ files }) => (files.length ? <Diffs files={files} /> : <Empty title="The files are the same" />)}</Loaded>
    </Dialog>
  );
}
