import { useState } from "preact/hooks";
import { Badge, TextField } from "../kit";
import type { Role } from "./session";

/** A new password, typed twice. value() throws if the two differ. */
export function useNewPassword(label = "Password", autofocus = false) {
  const [first, setFirst] = useState("");
  const [second, setSecond] = useState("");
  const shared = { type: "password", autocomplete: "new-password", required: true } as const;
  return {
    fields: (
      <>
        <TextField {...shared} label={label} hint="At least 10 characters. A few words make a good one." autofocus={autofocus} value={first} onInput={setFirst} />
        <TextField {...shared} label={`${label} again`} value={second} onInput={setSecond} />
      </>
    ),
    value() {
      if (first !== second) throw new Error("The two passwords differ.");
      return first;
    },
  };
}

export const RoleBadge = ({ role }: { role: Role }) => <Badge tone={role === "admin" ? "info" : "plain"}>{role === "admin" ? "Admin" : "Viewer"}</Badge>;
