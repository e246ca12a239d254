import { useAccessTabs } from "../access/tabs";
import { useApplianceTabs } from "../appliance/tabs";
import { useChangesTabs } from "../changes/tabs";
import { Page, Tabs } from "../kit";
import { Logs } from "./Logs";

export function SystemPage() {
  const tabs = [...useChangesTabs(), ...useAccessTabs(), { id: "logs", title: "Logs", content: <Logs /> }, ...useApplianceTabs()];
  return (
    <Page title="System">
      <Tabs tabs={tabs} />
    </Page>
  );
}
