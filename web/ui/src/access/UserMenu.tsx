import { useState } from "preact/hooks";
import { useCell } from "../cell";
import { useAction } from "../hooks";
import { Button, Confirm, Icon, Notice, TextField, toast } from "../kit";
import { useNewPassword } from "./fields";
import { enter, logOut, session } from "./session";

/** Who is logged in, and the ways to change their password and to leave. */
export function UserMenu() {
  const who = useCell(session);
  const [changing, setChanging] = useState(false);
  const leaving = useAction();
  return (
    <>
      {who?.has_password && (
        <Button kind="quiet" icon="lock" onClick={() => setChanging(true)}>
          My password
        </Button>
      )}
      <Button kind="quiet" icon="logout" busy={leaving.busy} onClick={() => leaving.run(logOut)}>
        Log out
      </Button>
      <Notice tone="bad">{leaving.error && "Still logged in."}</Notice>
      <div class="access-who note" title={`Logged in as ${who?.name}`}>
        <Icon name="user" />
        <span class="clip">{who?.name}</span>
        {who?.role === "viewer" && "(viewer)"}
      </div>
      {changing && <OwnPassword onClose={() => setChanging(false)} />}
    </>
  );
}

export function OwnPassword({ onClose }: { onClose(): void }) {
  const [current, setCurrent] = useState("");
  const password = useNewPassword("New password");
  const save = async () => {
    await enter("PUT", "/password", { current, new: password.value() });
    toast("Your password is changed");
  };
  return (
    <Confirm title="Change your password" verb="Change password" onConfirm={save} onClose={onClose}>
      <TextField label="Current password" type="password" autocomplete="current-password" required autofocus value={current} onInput={setCurrent} />
      {password.fields}
      <p class="note">You stay logged in here, and are logged out everywhere else.</p>
    </Confirm>
  );
}
