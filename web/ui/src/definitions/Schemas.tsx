import { useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { send } from "../api";
import { useAction, useEditor, useLoad } from "../hooks";
import { Button, Card, Code, Confirm, Dialog, FileButton, Loaded, Notice, Table, TextField, toast } from "../kit";
import type { ProtoFile } from "./model";

const pathOf = (name: string) => `/schemas/${encodeURIComponent(name)}`;

export function Schemas() {
  const admin = useAdmin();
  const load = useLoad<{ schemas: ProtoFile[] }>("/schemas");
  const [open, setOpen] = useState<Partial<ProtoFile>>();
  const [removing, setRemoving] = useState<string>();
  const add = admin && (
    <Button icon="plus" onClick={() => setOpen({})}>
      Add a schema
    </Button>
  );
  return (
    <>
      <Loaded load={load}>
        {({ schemas }) => (
          <Card flush title="Protobuf schemas" lead={schemas.length ? "A statement names a message by its SCHEMAID." : "None yet. Add the .proto file of a device that sends Protobuf."} actions={add}>
            {schemas.length > 0 && (
              <Table label="Protobuf schemas" headings={["Schema", "SCHEMAID", ""]}>
                {schemas.map((s) => (
                  <tr key={s.name}>
                    <td class="wrap">
                      <strong>{s.name}</strong>
                      <div class="note">{s.file}</div>
                    </td>
                    <td class="wrap">{s.error ? <span class="note bad">{s.error}</span> : <code>{s.messages?.map((m) => `${s.name}.${m}`).join(", ")}</code>}</td>
                    <td class="actions">
                      <Button small kind="quiet" icon={admin ? "edit" : "search"} label={`Open the schema ${s.name}`} onClick={() => setOpen(s)} />
                      {admin && <Button small kind="quiet" icon="trash" label={`Remove the schema ${s.name}`} onClick={() => setRemoving(s.name)} />}
                    </td>
                  </tr>
                ))}
              </Table>
            )}
          </Card>
        )}
      </Loaded>
      {open && admin && <SchemaDialog schema={open} taken={load.data?.schemas.map((s) => s.name) ?? []} onClose={() => setOpen(undefined)} />}
      {open && !admin && (
        <Dialog wide title={`The schema ${open.name}`} onClose={() => setOpen(undefined)}>
          <Code label="Text of the .proto file">{open.text}</Code>
        </Dialog>
      )}
      {removing && (
        <Confirm danger title={`Remove the schema ${removing}?`} verb="Remove" onConfirm={() => send("DELETE", pathOf(removing))} onClose={() => setRemoving(undefined)}>
          <p>Statements can then no longer name it. A file that is already on the gateway stays there.</p>
        </Confirm>
      )}
    </>
  );
}

function SchemaDialog({ schema, taken, onClose }: { schema: Partial<ProtoFile>; taken: string[]; onClose(): void }) {
  const [name, setName] = useState(schema.name ?? "");
  const [text, setText] = useState(schema.text ?? "");
  const edit = useEditor();
  const action = useAction();
  const choose = async (file: File) => {
    setText(await file.text());
    setName(name || file.name.replace(/\.proto$/i, ""));
  };
  const save = async () => {
    if (!(await action.run(() => edit("PUT", pathOf(name.trim()), { text })))) return;
    toast(`The draft has the schema ${name.trim()}.`);
    onClose();
  };
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button submit kind="primary" busy={action.busy}>
        {!schema.name && taken.includes(name.trim()) ? "Replace it" : "Save"}
      </Button>
    </>
  );
  return (
    <Dialog wide title={schema.name ? `The schema ${schema.name}` : "Add a Protobuf schema"} actions={actions} onSubmit={save} onClose={onClose}>
      <div class="row end">
        <TextField mono required label="Name" disabled={Boolean(schema.name)} value={name} onInput={setName} />
        <FileButton accept=".proto" onFile={choose}>
          Choose a .proto file
        </FileButton>
      </div>
      <TextField mono required rows={12} label="Text of the .proto file" hint="Add the files that it imports first." value={text} onInput={setText} />
      <Notice tone="bad">{action.error}</Notice>
    </Dialog>
  );
}
