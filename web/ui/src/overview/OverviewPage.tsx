import { Page } from "../kit";

export function OverviewPage() {
  return <Page title="Overview">{null}</Page>;
}
