import { Page } from "../kit";

export function DataPage() {
  return <Page title="Data">{null}</Page>;
}
