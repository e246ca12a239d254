import type { Tab } from "../kit";
import { AuditLog } from "./AuditLog";
import { useAdmin } from "./session";
import { Tokens } from "./Tokens";
import { Users } from "./Users";

/** This folder's parts of the System page. */
export function useAccessTabs(): Tab[] {
  if (!useAdmin()) return [];
  return [
    { id: "users", title: "Users", content: <Users /> },
    { id: "tokens", title: "API tokens", content: <Tokens /> },
    { id: "audit", title: "Audit log", content: <AuditLog /> },
  ];
}
