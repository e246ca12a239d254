import type { Tab } from "../kit";

/** This folder's parts of the System page. */
export function useApplianceTabs(): Tab[] {
  return [];
}
