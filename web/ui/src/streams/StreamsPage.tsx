import { Page, Tabs } from "../kit";
import { Profiles } from "./Profiles";

const tabs = [{ id: "profiles", title: "Profiles", content: <Profiles /> }];

export function StreamsPage() {
  return (
    <Page title="Streams" lead="What the gateway works out from its readings, whether or not the uplink is up.">
      <Tabs tabs={tabs} />
    </Page>
  );
}
