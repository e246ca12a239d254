import { useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { send } from "../api";
import { count, number } from "../format";
import { useEditor, useLoad } from "../hooks";
import { Badge, Button, Card, Confirm, Empty, Loaded, SelectField, Table, TextField, toast } from "../kit";
import { EquipmentOffers } from "./EquipmentOffers";
import { isSuggested, useSources } from "./suggestions";
import { type EquipmentType, TypeDialog } from "./TypeDialog";

export function EquipmentTypes() {
  const load = useLoad<{ types: EquipmentType[] }>("/equipment");
  return (
    <>
      <Loaded load={load}>{({ types }) => <List types={types} />}</Loaded>
      <EquipmentOffers />
    </>
  );
}

const suggestionsIn = (type: EquipmentType) => Object.values(type.signals ?? {}).flatMap((s) => [s?.unit ?? "", s?.property ?? ""]).filter(isSuggested).length;

function List({ types }: { types: EquipmentType[] }) {
  const admin = useAdmin();
  const [open, setOpen] = useState<{ to: "edit" | "use" | "delete"; type?: EquipmentType }>();
  const close = () => setOpen(undefined);
  const add = admin && (
    <Button icon="plus" onClick={() => setOpen({ to: "edit" })}>
      Add a type
    </Button>
  );
  return (
    <>
      {types.length === 0 ? (
        <Card>
          <Empty icon="copy" title="No equipment types yet" action={add}>
            A type defines the signals of a meter, a drive or a pump once, for every one that you have. Import a tag list, and the gateway offers the types that it finds.
          </Empty>
        </Card>
      ) : (
        <Card flush title={count(types.length, "equipment type")} lead="A change to a signal holds for every instance." actions={add}>
          <Table label="Equipment types" headings={["Type", "Signals", "Instances", "Tags", ""]}>
            {types.map((type) => (
              <tr key={type.name}>
                <td class="wrap">
                  <strong>{type.name}</strong> {suggestionsIn(type) > 0 && <Badge tone="warn">{`${suggestionsIn(type)} to confirm`}</Badge>}
                </td>
                <td class="figure">{Object.keys(type.signals ?? {}).length}</td>
                <td class="figure">{number(type.instances)}</td>
                <td class="figure">{number(type.tags)}</td>
                <td class="actions">
                  {admin && (
                    <Button small label={`Add an instance of ${type.name}`} onClick={() => setOpen({ to: "use", type })}>
                      Add an instance
                    </Button>
                  )}
                  <Button small label={`Signals of ${type.name}`} onClick={() => setOpen({ to: "edit", type })}>
                    Signals
                  </Button>
                  {admin && <Button small kind="quiet" icon="trash" label={`Delete ${type.name}`} onClick={() => setOpen({ to: "delete", type })} />}
                </td>
              </tr>
            ))}
          </Table>
        </Card>
      )}
      {open?.to === "edit" && <TypeDialog type={open.type} onClose={close} />}
      {open?.to === "use" && open.type && <InstanceDialog type={open.type} onClose={close} />}
      {open?.to === "delete" && open.type && (
        <Confirm danger title={`Delete ${open.type.name}?`} verb="Delete" onConfirm={() => send("DELETE", pathOf(open.type))} onClose={close}>
          <p>A type can be deleted once no row of the tag table names it.</p>
        </Confirm>
      )}
    </>
  );
}

const pathOf = (type?: EquipmentType) => `/equipment/${encodeURIComponent(type?.name ?? "")}`;

function InstanceDialog({ type, onClose }: { type: EquipmentType; onClose(): void }) {
  const sources = useSources();
  const [row, setRow] = useState({ source: "", address: "", name: "", asset: "" });
  const edit = useEditor();
  const source = row.source || (sources[0] ?? "");
  const pattern = Object.values(type.signals ?? {}).find((s) => s?.address)?.address;
  const add = async () => {
    await edit("POST", `${pathOf(type)}/instances`, { ...row, source });
    toast(`${row.name} was added to the draft.`);
  };
  return (
    <Confirm title={`Add an instance of ${type.name}`} verb="Add" onConfirm={add} onClose={onClose}>
      <SelectField label="Source" value={source} choices={sources} onChange={(source) => setRow({ ...row, source })} />
      <TextField mono label="Address" hint={pattern && `It fills the signals' addresses, such as ${pattern}`} value={row.address} onInput={(address) => setRow({ ...row, address })} />
      <TextField required label="Name" hint="Its tags' names start with it." value={row.name} onInput={(name) => setRow({ ...row, name })} />
      <TextField label="Asset" placeholder="such as line1/meter7" value={row.asset} onInput={(asset) => setRow({ ...row, asset })} />
    </Confirm>
  );
}
