import { Page } from "../kit";

export function ConnectionsPage() {
  return <Page title="Connections">{null}</Page>;
}
