import { useState } from "preact/hooks";
import { apiUrl, send } from "../api";
import { dateTime } from "../format";
import { useLoad } from "../hooks";
import { Button, Card, Code, Confirm, Dialog, Empty, Field, Loaded, Notice, SelectField, Table, TextField } from "../kit";
import { RoleBadge } from "./fields";
import { type Role, roles } from "./session";

interface Token {
  name: string;
  role: Role;
  created: string;
  created_by: string;
  last_used?: string;
}

export function Tokens() {
  const tokens = useLoad<Token[]>("/tokens", 5000);
  const [creating, setCreating] = useState(false);
  const [secret, setSecret] = useState<string>();
  const [revoking, setRevoking] = useState<string>();
  const close = () => {
    setCreating(false);
    setRevoking(undefined);
    tokens.reload();
  };
  const create = (
    <Button kind="primary" icon="plus" onClick={() => setCreating(true)}>
      Create a token
    </Button>
  );
  const lead = (
    <>
      A token lets a script do what these pages do. See the <a href={apiUrl("/openapi.json")}>OpenAPI description</a>.
    </>
  );
  const row = (token: Token) => (
    <tr key={token.name}>
      <td class="wrap">
        <strong>{token.name}</strong>
      </td>
      <td>
        <RoleBadge role={token.role} />
      </td>
      <td>
        <span class="figure">{dateTime(token.created)}</span> by {token.created_by}
      </td>
      <td class="figure">{token.last_used ? dateTime(token.last_used) : <span class="muted">Not since the last start</span>}</td>
      <td class="actions">
        <Button small label={`Revoke ${token.name}`} onClick={() => setRevoking(token.name)}>
          Revoke
        </Button>
      </td>
    </tr>
  );
  return (
    <>
      <Card title="API tokens" lead={lead} actions={create} flush>
        <Loaded load={tokens}>
          {(list) =>
            list.length ? (
              <Table label="API tokens" headings={["Name", "Role", "Created", "Last used", ""]}>
                {list.map(row)}
              </Table>
            ) : (
              <Empty icon="lock" title="There is no token yet">
                Create one for each program that calls this gateway, so that you can revoke them one by one.
              </Empty>
            )
          }
        </Loaded>
      </Card>
      {creating && <CreateToken onCreated={setSecret} onClose={close} />}
      {secret && !creating && <ShowToken secret={secret} onClose={() => setSecret(undefined)} />}
      {revoking && (
        <Confirm title={`Revoke ${revoking}?`} verb="Revoke" danger onConfirm={() => send("DELETE", `/tokens/${encodeURIComponent(revoking)}`)} onClose={close}>
          <p>Whatever uses this token is refused from now on.</p>
        </Confirm>
      )}
    </>
  );
}

function CreateToken({ onCreated, onClose }: { onCreated(secret: string): void; onClose(): void }) {
  const [name, setName] = useState("");
  const [role, setRole] = useState("viewer");
  const create = async () => onCreated((await send<{ token: string }>("POST", "/tokens", { name, role })).token);
  return (
    <Confirm title="Create a token" verb="Create" onConfirm={create} onClose={onClose}>
      <TextField label="Name" hint="What will use it, such as nightly-backup." required autofocus value={name} onInput={setName} />
      <SelectField label="Role" choices={roles} value={role} onChange={setRole} />
    </Confirm>
  );
}

function ShowToken({ secret, onClose }: { secret: string; onClose(): void }) {
  const [copied, setCopied] = useState(false);
  const actions = (
    <>
      {/* Browsers lend the clipboard only over HTTPS or on loopback. */}
      {isSecureContext && (
        <Button icon={copied ? "check" : "copy"} onClick={() => navigator.clipboard.writeText(secret).then(() => setCopied(true), () => setCopied(false))}>
          {copied ? "Copied" : "Copy"}
        </Button>
      )}
      <Button submit kind="primary">
        Done
      </Button>
    </>
  );
  return (
    <Dialog title="Your new token" actions={actions} onSubmit={onClose} onClose={onClose}>
      <Notice tone="warn">Copy it now. It cannot be shown again.</Notice>
      <Field label="Token">{(control) => <input {...control} class="input mono" readOnly autofocus value={secret} onFocus={(event) => event.currentTarget.select()} />}</Field>
      <Code label="An example">{`curl -H "Authorization: Bearer $TOKEN" \\\n  ${new URL(apiUrl("/status"), location.href).href}`}</Code>
    </Dialog>
  );
}
