import type { ComponentType } from "preact";
import { useLoad } from "../hooks";
import { Loaded, Notice, type Tab } from "../kit";
import type { Box, BoxProps } from "./box";
import { NetworkTab } from "./NetworkTab";
import { UpdateTab } from "./UpdateTab";

/** This folder's parts of the System page. Only the flashed image has any. */
export function useApplianceTabs(): Tab[] {
  const { data } = useLoad<{ box: Box | null }>("/appliance");
  if (!data?.box) return [];
  return [
    { id: "network", title: "Network", content: <Watched part={NetworkTab} /> },
    { id: "update", title: "Update", content: <Watched part={UpdateTab} /> },
  ];
}

function Watched({ part: Part }: { part: ComponentType<BoxProps> }) {
  const load = useLoad<{ box: Box }>("/appliance", 2000);
  return (
    <Loaded load={load}>
      {({ box }) => (
        <>
          {box.problems.map((problem) => (
            <Notice key={problem} tone="warn">
              {problem}
            </Notice>
          ))}
          <Part box={box} reload={load.reload} />
        </>
      )}
    </Loaded>
  );
}
