import { useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { send } from "../api";
import { count } from "../format";
import { useAction, useLoad } from "../hooks";
import { Button, Card, Empty, FileButton, Icon, Loaded, Notice, Page, SelectField } from "../kit";
import { EquipmentOffers } from "../mapping/EquipmentOffers";
import { href, usePlace } from "../router";
import "./import.css";
import type { Difference } from "./model";
import { Review } from "./Review";

type Sources = Record<string, { type?: string } | null>;

export function ImportPage() {
  const admin = useAdmin();
  const sources = useLoad<{ value: Sources | null }>("/draft/config/sources");
  return (
    <Page title="Import" lead="Turn the tag list or register map that you have into tags.">
      {admin ? (
        <Loaded load={sources}>{({ value }) => <Wizard sources={value ?? {}} />}</Loaded>
      ) : (
        <Card>
          <Empty icon="lock" title="Importing needs an admin" />
        </Card>
      )}
    </Page>
  );
}

function Wizard({ sources }: { sources: Sources }) {
  const names = Object.keys(sources);
  const wanted = usePlace().query.get("source");
  const [chosen, setChosen] = useState(wanted ?? "");
  const [file, setFile] = useState<{ id: string; name: string }>();
  const [done, setDone] = useState<Difference>();
  // A tag table may have several sources, which are taken one at a time.
  const [taken, setTaken] = useState<string[]>([]);
  const [others, setOthers] = useState<string[]>([]);
  const upload = useAction();
  const source = names.length === 1 ? (names[0] ?? "") : names.includes(chosen) ? chosen : "";
  const take = (blob: File) =>
    upload.run(async () => {
      setFile({ name: blob.name, ...(await send<{ id: string }>("POST", "/imports", blob)) });
      setTaken([]);
    });

  if (names.length === 0) {
    return (
      <Card>
        <Empty icon="connections" title="Add a source first" action={<Button kind="primary" href={href(["connections"])}>Go to Connections</Button>}>
          Imported tags belong to a source: the server, broker or device that they are read from.
        </Empty>
      </Card>
    );
  }
  const choices = [...(source ? [] : [["", "Choose one"] as const]), ...names.map((name) => [name, `${name} (${sources[name]?.type})`] as const)];
  const sourceField = <SelectField label="Source that the tags belong to" value={source} choices={choices} onChange={setChosen} />;
  if (done) {
    const go = (next?: string) => {
      if (next) setChosen(next);
      else setFile(undefined);
      setDone(undefined);
    };
    return <Done source={source} difference={done} next={others.find((name) => names.includes(name) && !taken.includes(name))} onGo={go} />;
  }
  return (
    <>
      <Card>
        <div class="columns">
          {sourceField}
          {file && (
            <div class="import-file">
              <strong class="clip">{file.name}</strong>
              <FileButton busy={upload.busy} onFile={take}>
                Choose another file
              </FileButton>
            </div>
          )}
        </div>
        {!file && <Drop busy={upload.busy} onFile={take} />}
        <Notice tone="bad">{upload.error}</Notice>
        {file && !source && <Notice>Choose the source to go on.</Notice>}
      </Card>
      {file && source && (
        <Review
          key={file.id + source}
          id={file.id}
          source={source}
          canBrowse={sources[source]?.type === "opcua"}
          onDone={(difference, others) => {
            setDone(difference);
            setOthers(others);
            setTaken([...taken, source]);
          }}
        />
      )}
    </>
  );
}

function Drop({ busy, onFile }: { busy: boolean; onFile(file: File): unknown }) {
  const [over, setOver] = useState(false);
  const hover = (event: DragEvent) => {
    event.preventDefault();
    setOver(event.type === "dragover");
    const dropped = event.type === "drop" && event.dataTransfer?.files[0];
    if (dropped) onFile(dropped);
  };
  return (
    <div class={over ? "import-drop over" : "import-drop"} onDragOver={hover} onDragLeave={hover} onDrop={hover}>
      <Icon name="upload" />
      <strong>Drop a file here, just as it is</strong>
      <p class="muted">Excel or CSV with any separator, KEPServerEX, Ignition, TIA Portal, Studio 5000, WinCC, or a vendor's Modbus register map.</p>
      <FileButton kind="primary" busy={busy} onFile={onFile}>
        Choose a file
      </FileButton>
    </div>
  );
}

function Done({ source, difference, next, onGo }: { source: string; difference: Difference; next?: string; onGo(source?: string): void }) {
  const { added, changed } = difference;
  const title = added > 0 ? `${count(added, "tag")} added to the draft` : changed > 0 ? "The tags in the draft are updated" : `Nothing changed for ${source}`;
  return (
    <>
      <Notice tone="good" title={title}>
        {changed > 0 && `${count(changed, "tag")} differed from the file. `}
        They are read once you apply the draft.
      </Notice>
      <EquipmentOffers source={source} />
      <div class="row">
        <Button href={href(["tags"], { source })}>See the tags</Button>
        <Button onClick={() => onGo()}>Import another file</Button>
        {next && (
          <Button kind="primary" onClick={() => onGo(next)}>
            Go on with the file's tags of {next}
          </Button>
        )}
      </div>
    </>
  );
}
