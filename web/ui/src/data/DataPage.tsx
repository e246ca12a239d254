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
          streams.sort((a, b) => Number(status.streams[a]?.derived ?? false) - Number(status.streams[b]?.derived ?? false));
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
