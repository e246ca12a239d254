import type { Tab } from "../kit";

/** This folder's parts of the System page. */
export function useAccessTabs(): Tab[] {
  return [];
}
