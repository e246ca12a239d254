import { useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { bytes } from "../format";
import { useAction, useEditor, useLoad } from "../hooks";
import { Button, Card, Form, Loaded, Notice, SelectField, TextField, toast } from "../kit";
import { useStatus } from "../status";

type Section = Record<string, string | undefined> | undefined;

const policies = [
  ["block", "Stop collecting, and keep all that is stored"],
  ["drop_oldest", "Drop the oldest data, and go on collecting"],
] as const;

export function Settings() {
  const load = useLoad<{ value: Record<string, Section> }>("/draft/config/");
  return <Loaded load={load}>{({ value }) => <SettingsForm saved={value} />}</Loaded>;
}

function SettingsForm({ saved }: { saved: Record<string, Section> }) {
  const [typed, setTyped] = useState<Record<string, string>>({});
  const [action, edit, admin] = [useAction(), useEditor(), useAdmin()];
  const store = useStatus().data?.store;
  const field = (section: string, key: string) => ({
    value: typed[`${section}/${key}`] ?? saved[section]?.[key] ?? "",
    disabled: !admin,
    onInput: (value: string) => setTyped({ ...typed, [`${section}/${key}`]: value }),
  });
  const policy = field("store", "when_full");
  const save = async () => {
    await edit("PATCH", "/draft", { values: Object.fromEntries(Object.entries(typed).map(([path, value]) => [path, value.trim() || null])) });
    setTyped({});
    toast("Saved to the draft.");
  };
  return (
    <Form onSubmit={() => action.run(save)}>
      <Card title="Site">
        <div class="columns">
          <TextField label="Site ID" required hint="Tells this gateway's messages from others'. A change needs a restart." {...field("site", "id")} />
          <TextField label="Base address" required hint="A web address of your own that starts every tag's and asset's name. It need not answer." {...field("site", "base")} />
          <TextField label="Shared vocabulary" placeholder="The base address" hint="Starts the names of properties. Give all your sites the same." {...field("site", "vocabulary")} />
        </div>
      </Card>
      <Card title="Store" lead={store && `Holds ${bytes(store.size)} of at most ${bytes(store.max_size)}.`}>
        <div class="columns">
          <TextField label="Largest size" placeholder="80% of the room on its disk" hint="Such as 4GiB. More room bridges a longer outage." {...field("store", "max_size")} />
          <TextField label="Write to disk every" placeholder="200ms" hint="Longer spares the flash memory, and delays delivery." {...field("store", "commit_every")} />
        </div>
        <SelectField label="When it is full of undelivered data" choices={policies} value={policy.value || "block"} disabled={!admin} onChange={policy.onInput} />
      </Card>
      <Notice tone="bad">{action.error}</Notice>
      {admin && (
        <div class="row">
          <Button submit kind="primary" disabled={!Object.keys(typed).length} busy={action.busy}>
            Save to the draft
          </Button>
        </div>
      )}
    </Form>
  );
}
