import { useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { useAction } from "../hooks";
import { Button, Card, Form, Notice, SelectField, TextField } from "../kit";
import { roles, type Box, type Port, type Settings } from "./box";

/** The form's texts, by the keys that the box names in its errors. */
type Texts = Record<string, string>;

function textsOf(settings: Settings): Texts {
  const texts: Texts = {};
  const add = (prefix: string, values: object) => {
    for (const [key, value] of Object.entries(values) as [string, unknown][]) {
      if (typeof value === "string" || Array.isArray(value)) texts[prefix + key] = [value].flat().join(", ");
    }
  };
  add("", settings);
  for (const [role] of roles) {
    add(`${role}.`, settings[role] ?? {});
    texts[`${role}.mode`] = /^(dhcp)?$/i.test(settings[role]?.address ?? "") ? "dhcp" : "fixed";
    if (texts[`${role}.mode`] === "dhcp") texts[`${role}.address`] = "";
  }
  return texts;
}

function settingsOf(texts: Texts): Settings {
  const text = (key: string) => texts[key]?.trim() ?? "";
  const list = (key: string) => text(key).split(/[\s,;]+/).filter(Boolean);
  const port = (role: string): Port | undefined => {
    if (!text(`${role}.interface`)) return undefined;
    const always = { interface: text(`${role}.interface`), dns: list(`${role}.dns`) };
    if (text(`${role}.mode`) === "dhcp") return always;
    return { ...always, address: text(`${role}.address`), gateway: text(`${role}.gateway`), routes: list(`${role}.routes`) };
  };
  return { hostname: text("hostname"), plant: port("plant"), uplink: port("uplink"), time_servers: list("time_servers"), proxy: text("proxy"), no_proxy: list("no_proxy") };
}

/** Sorts a refusal's lines, each "key: cause", by field. */
function mistakesOf(error = ""): Texts {
  const found = [...error.matchAll(/^([a-z_]+(?:\.[a-z_]+)?)(?:\.\d+)?: (.*)$/gm)];
  return Object.fromEntries(found.map(([, key = "", cause = ""]) => [key, cause]));
}

const modes = [
  ["dhcp", "From DHCP"],
  ["fixed", "Fixed"],
] as const;

export function NetworkForm({ box, onTry }: { box: Box; onTry(settings: Settings): Promise<void> }) {
  const disabled = !useAdmin();
  const action = useAction();
  const [texts, setTexts] = useState(() => textsOf(box.settings));
  const mistakes = mistakesOf(action.error);
  const set = (key: string) => (value: string) => setTexts((old) => ({ ...old, [key]: value }));
  const field = (key: string) => ({ value: texts[key] ?? "", error: mistakes[key], disabled, onInput: set(key), onChange: set(key) });
  const ports = [["", "None"] as const, ...box.links.map((link) => link.name)];
  return (
    <Form onSubmit={() => action.run(() => onTry(settingsOf(texts)))}>
      <div class="columns">
        {roles.map(([role, title]) => (
          <Card key={role} title={title} lead={role === "plant" ? "Towards the machines." : "Towards the brokers. Its gateway comes first."}>
            <SelectField label="Port" choices={ports} {...field(`${role}.interface`)} />
            {texts[`${role}.interface`] && (
              <>
                <SelectField label="Addressing" choices={modes} {...field(`${role}.mode`)} />
                {texts[`${role}.mode`] === "fixed" && (
                  <>
                    <TextField label="Address" required mono hint="Such as 192.168.10.2/24, where /24 is the mask 255.255.255.0." {...field(`${role}.address`)} />
                    <TextField label="Gateway" mono hint="Optional." {...field(`${role}.gateway`)} />
                    <TextField label="Networks behind the gateway" mono hint="Such as 10.20.0.0/16. Empty means all." {...field(`${role}.routes`)} />
                  </>
                )}
                <TextField label="DNS servers" mono hint="Optional. Put commas between them." {...field(`${role}.dns`)} />
              </>
            )}
          </Card>
        ))}
      </div>
      <Card title="Name, time and proxy">
        <div class="columns">
          <TextField label="Host name" placeholder="taglift" {...field("hostname")} />
          <TextField label="Time servers" mono hint="Empty means those that DHCP names, if any." {...field("time_servers")} />
          <TextField label="Proxy" mono hint="Such as http://proxy.example:3128. Keeping a new one restarts the gateway." {...field("proxy")} />
          <TextField label="Not through the proxy" mono hint="Hosts, domains or networks." {...field("no_proxy")} />
        </div>
      </Card>
      <Notice tone="bad">{Object.keys(mistakes).length ? `Nothing was changed. ${action.error}` : action.error}</Notice>
      {!disabled && (
        <div class="row">
          <Button submit kind="primary" busy={action.busy}>
            Try these settings
          </Button>
          <span class="muted">They are taken back unless you confirm them within five minutes.</span>
        </div>
      )}
    </Form>
  );
}
