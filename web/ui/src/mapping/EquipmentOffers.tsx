import { useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { withQuery } from "../api";
import { count } from "../format";
import { useAction, useEditor, useLoad } from "../hooks";
import { Button, Card, Checkbox, Dialog, Notice, Table, TextField, toast } from "../kit";
import { CellInput, CellLists } from "./CellInput";
import "./mapping.css";
import { confirmed, isSuggested, useSuggestions } from "./suggestions";

interface Signal {
  name: string;
  address?: string;
  unit: string;
  property: string;
}

interface Offer {
  name: string;
  instances: number;
  examples: string[];
  signals: Signal[];
  rows: number;
  asset?: string;
}

const shownAtFirst = 3;

const headline = (o: Offer) => `${count(o.instances, "piece")} of equipment share these ${count(o.signals.length, "signal")}`;

const some = (names: string[], total: number) => names.join(", ") + (total > names.length ? ", …" : "");

/** Offers to turn the draft's repeated rows into equipment types. Without a source, it looks at them all. */
export function EquipmentOffers({ source }: { source?: string }) {
  const admin = useAdmin();
  const load = useLoad<{ offers: Offer[] }>(admin ? withQuery("/offers", { source }) : null);
  const [open, setOpen] = useState<Offer>();
  const [all, setAll] = useState(false);
  const offers = load.data?.offers ?? [];
  if (load.error) return <Notice tone="warn" title="Repeated equipment could not be looked for">{load.error}</Notice>;
  if (offers.length === 0 && !open) return null;
  const more = offers.length > shownAtFirst && <Button onClick={() => setAll(!all)}>{all ? "Show fewer" : `Show all ${offers.length}`}</Button>;
  return (
    <Card flush title="Repeated equipment" lead="Describe the signals once, and it holds for every piece." actions={more}>
      <ul class="mapping-offers">
        {offers.slice(0, all ? undefined : shownAtFirst).map((o, i) => (
          <li key={o.name}>
            <div class="grow">
              <strong>{headline(o)}</strong>
              <p class="muted clip">{some(o.examples, o.instances)}</p>
              <p class="muted clip">{o.signals.map((s) => s.name).join(" · ")}</p>
            </div>
            <Button kind={i === 0 ? "primary" : undefined} label={`Make an equipment type of ${some(o.examples, o.instances)}`} onClick={() => setOpen(o)}>
              Make an equipment type
            </Button>
          </li>
        ))}
      </ul>
      {open && <OfferDialog offer={open} source={source} onClose={() => setOpen(undefined)} />}
    </Card>
  );
}

function OfferDialog({ offer, source, onClose }: { offer: Offer; source?: string; onClose(): void }) {
  const [name, setName] = useState(offer.name);
  const [signals, setSignals] = useState(offer.signals);
  const [makeAssets, setMakeAssets] = useState(true);
  const [parent, setParent] = useState("");
  const suggestions = useSuggestions();
  const edit = useEditor();
  const action = useAction();
  const open = signals.flatMap((s) => [s.unit, s.property]).filter(isSuggested).length;
  const tags = offer.instances * signals.length;
  const below = parent.trim().replace(/\/+$/, "");
  const accept = async () => {
    const body = { name: name.trim(), signals, assets_below: below || (makeAssets && !offer.asset) ? below : undefined };
    if (await action.run(() => edit("POST", withQuery(`/offers/${offer.name}/accept`, { source }), body))) {
      toast(`${count(tags, "tag")} now follow the type ${body.name}.`);
      onClose();
    }
  };
  const actions = (
    <>
      <span class="grow muted">{`${count(tags, "tag")} in ${count(offer.rows, "row")}. Names, addresses and values stay as they are.`}</span>
      <Button onClick={onClose}>Cancel</Button>
      <Button submit kind="primary" busy={action.busy}>
        Create the type
      </Button>
    </>
  );
  const confirmAll = () => setSignals(signals.map((s) => ({ ...s, unit: confirmed(s.unit), property: confirmed(s.property) })));
  const example = [below, offer.asset ?? offer.examples[0]].filter(Boolean).join("/");
  return (
    <Dialog wide title={headline(offer)} actions={actions} onSubmit={accept} onClose={onClose}>
      <Notice tone="bad">{action.error}</Notice>
      <div class="columns">
        <TextField label="Name of the type" required value={name} onInput={setName} hint={`For ${some(offer.examples, offer.instances)}`} />
        <div>
          {makeAssets && (
            <TextField label="Put the assets below" placeholder="such as plant/hall1" value={parent} suggestions={suggestions.asset.slice(0, 200)} onInput={setParent} hint={`The first is ${example}`} />
          )}
          {!offer.asset && <Checkbox label="Make each piece an asset" checked={makeAssets} onChange={(on) => (setMakeAssets(on), setParent(""))} />}
        </div>
      </div>
      <div class="row">
        <span class="grow muted" role="status">
          {open > 0 ? `${count(open, "suggestion")} marked with ? will have no effect until confirmed.` : "Give each signal a unit and a property, where it has one."}
        </span>
        <Button icon="check" disabled={open === 0} onClick={confirmAll}>
          Confirm all suggestions
        </Button>
      </div>
      <div class="mapping-signals">
        <Table label="Signals" headings={["Signal", "Address", "Unit", "Property"]}>
          {signals.map((s) => (
            <tr key={s.name}>
              <td class="wrap">{s.name}</td>
              <td class="wrap mono muted">{s.address ?? "one for each tag"}</td>
              {(["unit", "property"] as const).map((column) => (
                <td key={column}>
                  <CellInput
                    label={`${column === "unit" ? "Unit" : "Property"} of ${s.name}`}
                    column={column}
                    value={s[column]}
                    onInput={(text) => setSignals(signals.map((other) => (other === s ? { ...s, [column]: text } : other)))}
                  />
                </td>
              ))}
            </tr>
          ))}
        </Table>
      </div>
      <CellLists suggestions={suggestions} />
    </Dialog>
  );
}
