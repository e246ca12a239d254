import { useState } from "preact/hooks";
import { send } from "../api";
import { count, number } from "../format";
import { useAction } from "../hooks";
import { Badge, Button, Checkbox, Form, Notice, SelectField, Table, TextField } from "../kit";
import { type FinderProps, keyOf, type Picked, routeOf } from "./model";

interface Candidate {
  address: string;
  datatype: string;
  byte_order: string;
  scale: string;
  value: string;
  exact: boolean;
  signed?: string;
  in_table?: boolean;
}

interface Matches {
  candidates: Candidate[];
  total: number;
  registers: number;
  unread?: string[];
}

const drifts = [["0", "not at all"], ["2", "a little (2 %)"], ["10", "a lot (10 %)"]] as const;

const wayOf = ({ address, datatype, byte_order, scale }: Candidate) => ({ address, datatype, byte_order, scale });

/** Searches the registers for the number on a device's display. */
export function DisplaySearch({ source, picks, onPick }: FinderProps) {
  const [shown, setShown] = useState("");
  const [drift, setDrift] = useState("2");
  const [ranges, setRanges] = useState("hr:0-199, ir:0-199");
  const [signed, setSigned] = useState(false);
  const [found, setFound] = useState<Matches & { shown: string }>();
  const action = useAction();

  const search = (among?: Candidate[]) =>
    action.run(async () => {
      const body = { shown, drift: Number(drift), ranges: ranges.split(/[\s,;]+/).filter(Boolean), among: among?.map(wayOf) };
      setFound({ ...(await send<Matches>("POST", routeOf("sources", source.name, "match"), body)), shown });
    });
  const tagOf = (c: Candidate, negative = signed): Picked => ({
    path: [c.address],
    cells: { ...wayOf(c), datatype: (negative && c.signed) || c.datatype, scale: c.scale === "1" ? "" : c.scale },
    value: c.value,
  });
  const isPicked = (c: Candidate) => JSON.stringify(picks.get(keyOf(c))?.cells) === JSON.stringify(tagOf(c).cells);
  const changeSigned = (negative: boolean) => {
    onPick(found?.candidates.filter(isPicked).map((c) => tagOf(c, negative)) ?? [], true);
    setSigned(negative);
  };
  return (
    <div class="stack">
      <Form onSubmit={search}>
        <div class="connections-row">
          <TextField label="The display shows" placeholder="such as 230.5" value={shown} onInput={setShown} />
          <SelectField label="It moves" value={drift} choices={drifts} onChange={setDrift} />
          <TextField label="Registers to search" mono value={ranges} onInput={setRanges} />
          <Button submit icon="search" busy={action.busy}>
            Search
          </Button>
        </div>
      </Form>
      <Notice tone="bad">{action.error}</Notice>
      {!found && (
        <p class="muted">
          Type a value with all the digits that the device shows. Every register in the ranges is read and tried in each type, byte order and scale. Leave out any
          that your device clears when it is read.
        </p>
      )}
      <Notice tone="warn">{found?.unread?.join("\n")}</Notice>
      {found && <Verdict found={found} onNarrow={() => search(found.candidates)} />}
      {found && found.total > 0 && (
        <>
          <div class="connections-box connections-pane short flush">
            <Table label="Candidates" headings={["Address", "Type", "Byte order", "Scale", "Reads as", "Fit"]}>
              {found.candidates.map((c) => (
                <tr key={Object.values(wayOf(c)).join()}>
                  <td>
                    <Checkbox
                      label={
                        <>
                          <span class="mono">{c.address}</span>
                          <span class="unseen">{` as ${c.datatype} ${c.byte_order} times ${c.scale}`}</span>
                        </>
                      }
                      checked={isPicked(c)}
                      disabled={c.in_table}
                      onChange={(on) => onPick([tagOf(c)], on)}
                    />
                  </td>
                  <td>{tagOf(c).cells.datatype}</td>
                  <td>{c.byte_order}</td>
                  <td>× {c.scale}</td>
                  <td class="figure">{c.value}</td>
                  <td>
                    <Badge tone={c.exact ? "good" : "plain"}>{c.exact ? "exact" : "near"}</Badge> {c.in_table && <Badge>in the table</Badge>}
                  </td>
                </tr>
              ))}
            </Table>
          </div>
          {found.candidates.some((c) => c.signed) && (
            <Checkbox label="This value can be negative (a positive number does not show that)" checked={signed} onChange={changeSigned} />
          )}
        </>
      )}
    </div>
  );
}

function Verdict({ found, onNarrow }: { found: Matches & { shown: string }; onNarrow(): unknown }) {
  const { total, registers, shown, candidates } = found;
  const among = `among the ${count(registers, "register")} that the device answered for`;
  if (registers === 0) return <Notice tone="warn" title="The device has none of these registers">Its manual says where its values start. 40001 there is usually hr:0.</Notice>;
  if (total === 0) return <Notice tone="warn" title={`Nothing fits ${shown}`}>That is {among}. Allow for more movement, or search other registers.</Notice>;
  if (total === 1) return <Notice tone="good" title={`One reading fits ${shown}`}>It is the only one {among}.</Notice>;
  return (
    <Notice title={`${number(total)} readings fit ${shown}, the likeliest first`} action={<Button onClick={onNarrow}>Narrow down</Button>}>
      {total > candidates.length && `Only the first ${candidates.length} are kept. `}
      One number cannot tell them apart. When the display has changed, type the new value and narrow down.
    </Notice>
  );
}
