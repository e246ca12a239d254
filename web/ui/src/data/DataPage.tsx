import { useAdmin } from "../access/session";
import { number } from "../format";
import { Loaded, Page, Tabs } from "../kit";
import { useStatus } from "../status";
import { Export } from "./Export";
import { Letters } from "./Letters";
import { Replay } from "./Replay";
import { Tail } from "./Tail";

export function DataPage() {
  const admin = useAdmin();
  return (
    <Page title="Data" lead="What the gateway has stored, and what it could not read or deliver.">
      <Loaded load={useStatus()}>
        {(status) => {
          const streams = Object.keys(status.streams).filter((name) => name !== "dead-letters");
          const measured = (name: string) => Number(status.inputs[name]?.some((input) => input in status.sources) ?? false);
          streams.sort((a, b) => measured(b) - measured(a));
          const letters = status.store.dead_letters;
          const tabs = [
            { id: "live", title: "Live", content: <Tail streams={streams} /> },
            { id: "dead-letters", title: letters ? `Dead letters (${number(letters)})` : "Dead letters", content: <Letters /> },
            { id: "export", title: "Export", content: <Export streams={streams} /> },
            ...(admin ? [{ id: "replay", title: "Replay", content: <Replay status={status} /> }] : []),
          ];
          return <Tabs tabs={tabs} />;
        }}
      </Loaded>
    </Page>
  );
}
