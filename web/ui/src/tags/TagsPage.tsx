import { Page } from "../kit";

export function TagsPage() {
  return <Page title="Tags">{null}</Page>;
}
