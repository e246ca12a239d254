import { useState } from "preact/hooks";
import { send } from "../api";
import { useCell } from "../cell";
import { dateTime } from "../format";
import { useLoad } from "../hooks";
import { Button, Card, Confirm, Empty, Loaded, SelectField, Table, TextField, toast } from "../kit";
import { RoleBadge, useNewPassword } from "./fields";
import { type Role, roles, session } from "./session";
import { OwnPassword } from "./UserMenu";

interface User {
  name: string;
  role: Role;
  created: string;
}

interface Editing {
  user: User;
  onClose(): void;
}

const pathOf = (user: User) => `/users/${encodeURIComponent(user.name)}`;

export function Users() {
  const users = useLoad<User[]>("/users");
  const me = useCell(session)?.name;
  const [open, setOpen] = useState<{ kind: "add" } | { kind: "role" | "password" | "remove"; user: User }>();
  const close = () => {
    setOpen(undefined);
    users.reload();
  };
  const add = (
    <Button kind="primary" icon="plus" onClick={() => setOpen({ kind: "add" })}>
      Add a user
    </Button>
  );
  const row = (user: User) => (
    <tr key={user.name}>
      <td class="wrap">
        <strong>{user.name}</strong> {user.name === me && <span class="muted">(you)</span>}
      </td>
      <td>
        <RoleBadge role={user.role} />
      </td>
      <td class="figure">{dateTime(user.created)}</td>
      <td class="actions">
        <Button small label={`Change role of ${user.name}`} onClick={() => setOpen({ kind: "role", user })}>
          Change role
        </Button>
        <Button small label={`Set password of ${user.name}`} onClick={() => setOpen({ kind: "password", user })}>
          Set password
        </Button>
        <Button small kind="quiet" icon="trash" label={`Remove ${user.name}`} disabled={user.name === me} onClick={() => setOpen({ kind: "remove", user })} />
      </td>
    </tr>
  );
  return (
    <>
      <Card title="Users" lead="The people who can log in to this gateway." actions={add} flush>
        <Loaded load={users}>
          {(list) =>
            list.length ? (
              <Table label="Users" headings={["Name", "Role", "Added", ""]}>
                {list.map(row)}
              </Table>
            ) : (
              <Empty icon="user" title="There is no user yet">
                You came in by the demo's link. Add an admin to log in with a password.
              </Empty>
            )
          }
        </Loaded>
      </Card>
      {open?.kind === "add" && <AddUser onClose={close} />}
      {open?.kind === "role" && <ChangeRole user={open.user} onClose={close} />}
      {open?.kind === "password" && (open.user.name === me ? <OwnPassword onClose={close} /> : <SetPassword user={open.user} onClose={close} />)}
      {open?.kind === "remove" && (
        <Confirm title={`Remove ${open.user.name}?`} verb="Remove" danger onConfirm={() => send("DELETE", pathOf(open.user))} onClose={close}>
          <p>They are logged out at once. API tokens that they created go on working until you revoke them.</p>
        </Confirm>
      )}
    </>
  );
}

function AddUser({ onClose }: { onClose(): void }) {
  const [name, setName] = useState("");
  const [role, setRole] = useState("viewer");
  const password = useNewPassword();
  return (
    <Confirm title="Add a user" verb="Add" onConfirm={async () => send("POST", "/users", { name, role, password: password.value() })} onClose={onClose}>
      <TextField label="Name" required autofocus value={name} onInput={setName} />
      <SelectField label="Role" choices={roles} value={role} onChange={setRole} />
      {password.fields}
    </Confirm>
  );
}

function ChangeRole({ user, onClose }: Editing) {
  const [role, setRole] = useState<string>(user.role);
  return (
    <Confirm title={`Change the role of ${user.name}`} verb="Save" onConfirm={() => send("PATCH", pathOf(user), { role })} onClose={onClose}>
      <SelectField label="Role" hint="With another role, they have to log in again." choices={roles} value={role} onChange={setRole} />
    </Confirm>
  );
}

function SetPassword({ user, onClose }: Editing) {
  const password = useNewPassword("New password", true);
  const save = async () => {
    await send("PATCH", pathOf(user), { password: password.value() });
    toast(`The password of ${user.name} is set`);
  };
  return (
    <Confirm title={`Set the password of ${user.name}`} verb="Save" onConfirm={save} onClose={onClose}>
      {password.fields}
      <p class="note">They are logged out everywhere.</p>
    </Confirm>
  );
}
