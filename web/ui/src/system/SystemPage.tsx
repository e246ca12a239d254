import { useAccessTabs } from "../access/tabs";
import { useApplianceTabs } from "../appliance/tabs";
import { useChangesTabs } from "../changes/tabs";
import { Page, Tabs } from "../kit";

export function SystemPage() {
  const tabs = [...useChangesTabs(), ...useAccessTabs(), ...useApplianceTabs()];
  return (
    <Page title="System">
      <Tabs tabs={tabs} />
    </Page>
  );
}
