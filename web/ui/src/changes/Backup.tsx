import { useState } from "preact/hooks";
import { apiUrl, request, send } from "../api";
import { dateTime } from "../format";
import { useAction, useLoad } from "../hooks";
import { Button, Card, Checkbox, FileButton, Form, Notice, TextField } from "../kit";
import type { DraftState } from "./types";

export function Backup() {
  return (
    <>
      <div class="columns">
        <MakeBackup />
        <Restore />
      </div>
      <Card
        title="Support bundle"
        lead="For whoever helps you with a fault: the configuration, tag table, status, versions and latest log. It holds no passwords, tokens or keys, but does name your servers and tags."
        actions={
          <Button icon="download" href={apiUrl("/support")} download>
            Download the bundle
          </Button>
        }
      />
    </>
  );
}

async function download(passphrase: string) {
  const response = await request("POST", "/backup", { passphrase });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = /filename="?([^";]+)/.exec(response.headers.get("Content-Disposition") ?? "")?.[1] ?? "backup.zip";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function MakeBackup() {
  const [secrets, setSecrets] = useState(false);
  const [passphrase, setPassphrase] = useState("");
  const [again, setAgain] = useState("");
  const action = useAction();
  const make = async () => {
    if (secrets && passphrase !== again) throw new Error("The two passphrases differ.");
    await download(secrets ? passphrase : "");
  };
  return (
    <Card title="Backup" lead="The saved configuration, tags, templates, certificates and trusted servers in one file. Stored data and users are not in it.">
      <Form onSubmit={() => action.run(make)}>
        <Checkbox label="Include passwords and private keys, encrypted" checked={secrets} onChange={setSecrets} />
        {secrets ? (
          <>
            <TextField label="Passphrase" type="password" autocomplete="new-password" required hint="At least 12 characters. It cannot be recovered." value={passphrase} onInput={setPassphrase} />
            <TextField label="Passphrase again" type="password" autocomplete="new-password" required value={again} onInput={setAgain} />
          </>
        ) : (
          <p class="note">Without them, a replacement gateway needs its passwords typed again, and OPC UA servers must trust its new certificate.</p>
        )}
        <Notice tone="bad">{action.error}</Notice>
        <div class="row">
          <Button submit kind="primary" icon="download" busy={action.busy}>
            Download a backup
          </Button>
        </div>
      </Form>
    </Card>
  );
}

interface Restored {
  site: string;
  made: string;
  notes?: string[];
}

function base64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    if (file.size > 20 * 2 ** 20) throw new Error("This is not a backup: it is larger than the limit of 20 MiB.");
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).split(",")[1] ?? "");
    reader.onerror = () => reject(new Error("The file cannot be read."));
    reader.readAsDataURL(file);
  });
}

function Restore() {
  const [file, setFile] = useState<File>();
  const [passphrase, setPassphrase] = useState("");
  const [restored, setRestored] = useState<Restored>();
  const draft = useLoad<DraftState>("/draft").data;
  const action = useAction();
  const restore = async (chosen: File) => {
    setRestored(undefined);
    setRestored(await send<Restored>("POST", "/restore", { archive: await base64(chosen), passphrase }));
    setFile(undefined);
    setPassphrase("");
  };
  return (
    <Card title="Restore" lead="Puts a backup into the draft. Nothing takes effect until you have reviewed and applied it.">
      <Form onSubmit={() => file && action.run(() => restore(file))}>
        <div class="row">
          <FileButton accept=".zip" onFile={setFile}>
            Choose a backup
          </FileButton>
          <span class="grow clip">{file?.name}</span>
        </div>
        {file && (
          <>
            <TextField label="The backup's passphrase" type="password" hint="Leave it empty if the backup has none." value={passphrase} onInput={setPassphrase} />
            {draft?.changed && <Notice tone="warn">This replaces the changes that are in the draft now.</Notice>}
            <Notice tone="bad">{action.error}</Notice>
            <div class="row">
              <Button submit kind="primary" busy={action.busy}>
                Restore into the draft
              </Button>
            </div>
          </>
        )}
        {restored && (
          <Notice tone={restored.notes ? "warn" : "good"} title={`Read the backup of ${restored.site} from ${dateTime(restored.made)}`}>
            {[draft?.changed ? "Review and apply it below." : "It is the same as what is saved.", ...(restored.notes ?? [])].join("\n")}
          </Notice>
        )}
      </Form>
    </Card>
  );
}
