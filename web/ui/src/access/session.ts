import { ApiError, loginNeeded, logins, send } from "../api";
import { Cell, useCell } from "../cell";

export type Role = "viewer" | "admin";

/** What GET /session answers. Without a login it has no name. */
export interface Session {
  name?: string;
  role?: Role;
  has_password: boolean;
  needs_setup: boolean;
}

export const session = new Cell<Session | undefined>(undefined);

/** Whether the user may change things. A viewer is not shown the controls for that. */
export function useAdmin(): boolean {
  return useCell(session)?.role === "admin";
}

/** Takes up a session, and lets the requests that waited for one go on. */
export function resume(begun: Session) {
  session.set(begun);
  logins.set(logins.value + 1);
  loginNeeded.set(false);
}

/** Makes a call that begins a session. */
export const enter = async (method: string, path: string, body: unknown) => resume(await send<Session>(method, path, body));

/** Loads the page anew, so that nothing of one user's is left for the next. */
export async function logOut() {
  await send("DELETE", "/session").catch((error: unknown) => {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
  });
  location.reload();
}

export const roles = [
  ["viewer", "Viewer: sees everything, changes nothing"],
  ["admin", "Admin: changes everything"],
] as const;
