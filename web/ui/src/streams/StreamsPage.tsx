import { DefinitionsTab } from "../definitions/DefinitionsTab";
import { Page, Tabs } from "../kit";
import { QueryTab } from "../query/QueryTab";
import { DerivedTab } from "./DerivedTab";
import { Profiles } from "./Profiles";
import "./streams.css";

const tabs = [
  { id: "derived", title: "Derived streams", content: <DerivedTab /> },
  { id: "definitions", title: "Definitions", content: <DefinitionsTab /> },
  { id: "query", title: "Query", content: <QueryTab /> },
  { id: "profiles", title: "Profiles", content: <Profiles /> },
];

export function StreamsPage() {
  return (
    <Page title="Streams" lead="What the gateway works out from its readings, whether or not the uplink is up.">
      <Tabs tabs={tabs} />
    </Page>
  );
}
