import { useState } from "preact/hooks";
import { Button, Segments } from "../kit";
import { DisplaySearch } from "./DisplaySearch";
import type { FinderProps } from "./model";
import { RegisterByHand } from "./RegisterByHand";

const ways = [["display", "By what the display shows"], ["hand", "By address"]] as const;

/** Modbus devices do not list their values, so these are found one by one. */
export function RegisterFinder(p: FinderProps) {
  const [way, setWay] = useState("display");
  return (
    <>
      <Segments label="How to find a value" value={way} choices={ways} onChange={setWay} />
      <div hidden={way !== "display"}>
        <DisplaySearch {...p} />
      </div>
      {way === "hand" && <RegisterByHand {...p} />}
      {p.picks.size > 0 && (
        <div class="row" role="group" aria-label="Picked registers">
          <span class="note">Picked so far:</span>
          {[...p.picks].map(([key, tag]) => (
            <Button key={key} small icon="close" label={`Unpick ${tag.cells.address}`} onClick={() => p.onPick([tag], false)}>
              {tag.cells.address} = {tag.value}
            </Button>
          ))}
        </div>
      )}
    </>
  );
}
