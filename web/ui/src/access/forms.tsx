import { useState } from "preact/hooks";
import { useAction } from "../hooks";
import { Button, Form, Notice, TextField } from "../kit";
import { useNewPassword } from "./fields";
import { enter } from "./session";

/** With a name, only that user can log in. */
export function LoginForm(p: { name?: string }) {
  const [name, setName] = useState(p.name ?? "");
  const [password, setPassword] = useState("");
  const action = useAction();
  const submit = (event: Event) => {
    event.preventDefault();
    void action.run(() => enter("POST", "/session", { name, password }));
  };
  return (
    <form class="stack" aria-label="Log in" onSubmit={submit}>
      <TextField label="Name" autocomplete="username" required autofocus={!p.name} disabled={!!p.name} value={name} onInput={setName} />
      <TextField label="Password" type="password" autocomplete="current-password" required autofocus={!!p.name} value={password} onInput={setPassword} />
      <Notice tone="bad">{action.error}</Notice>
      <Button submit kind="primary" busy={action.busy}>
        Log in
      </Button>
    </form>
  );
}

/** code is that of the link, if the page was opened by one. */
export function SetupForm(p: { code?: string }) {
  const [code, setCode] = useState(p.code ?? "");
  const [name, setName] = useState("");
  const password = useNewPassword();
  const action = useAction();
  const hint = (
    <>
      The gateway prints it when it starts, as does <code>gateway setup-link</code>.
    </>
  );
  return (
    <Form onSubmit={() => action.run(async () => enter("POST", "/setup", { code, name, password: password.value() }))}>
      <TextField label="Set-up code" placeholder="XXXX-XXXX-XXXX" hint={hint} mono required autofocus={!p.code} value={code} onInput={setCode} />
      <TextField label="Name" autocomplete="username" required autofocus={!!p.code} value={name} onInput={setName} />
      {password.fields}
      <Notice tone="bad">{action.error}</Notice>
      <Button submit kind="primary" busy={action.busy}>
        Create the admin
      </Button>
    </Form>
  );
}
