import { useAdmin } from "../access/session";
import type { Tab } from "../kit";
import { Backup } from "./Backup";
import "./changes.css";
import { ConfigText } from "./ConfigText";
import { History } from "./History";
import { Settings } from "./Settings";

/** This folder's parts of the System page. */
export function useChangesTabs(): Tab[] {
  return [
    { id: "history", title: "History", content: <History /> },
    { id: "settings", title: "Settings", content: <Settings /> },
    { id: "file", title: "Configuration file", content: <ConfigText /> },
    ...(useAdmin() ? [{ id: "backup", title: "Backup and support", content: <Backup /> }] : []),
  ];
}
