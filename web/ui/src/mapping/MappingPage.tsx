import { Page } from "../kit";

export function MappingPage() {
  return <Page title="Mapping">{null}</Page>;
}
