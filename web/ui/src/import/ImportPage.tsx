import { Page } from "../kit";

export function ImportPage() {
  return <Page title="Import">{null}</Page>;
}
