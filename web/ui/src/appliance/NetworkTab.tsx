import { useRef, useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { ApiError, send } from "../api";
import { useAction } from "../hooks";
import { Badge, Button, Card, Notice, Table, toast } from "../kit";
import { roles, type Box, type BoxProps, type Settings } from "./box";
import { NetworkForm } from "./NetworkForm";

/** How long to wait for the answer to a change, which may be lost with the old address. */
const patience = 20_000;

export function NetworkTab({ box, reload }: BoxProps) {
  const latest = useRef(box);
  latest.current = box;
  // What was sent, and may have cut this page off. It is shown until the box is next heard from.
  const [sent, setSent] = useState<{ settings: Settings; after: Box }>();
  const tryOut = async (settings: Settings) => {
    setSent({ settings, after: latest.current });
    try {
      await send("PUT", "/appliance/network", settings, { signal: AbortSignal.timeout(patience) });
    } catch (error) {
      if (error instanceof ApiError && error.status !== 0) {
        setSent(undefined);
        throw error;
      }
    }
    setSent({ settings, after: latest.current });
    // The form is long, and the settings are lost unless they are kept at its top.
    document.querySelector("main")?.scrollTo(0, 0);
    reload();
  };
  return (
    <>
      {box.confirm_within > 0 && <Trial box={box} reload={reload} />}
      {sent?.after === box && (
        <Notice title="Trying the new settings">
          <Elsewhere settings={sent.settings} />
        </Notice>
      )}
      <Card title="Ports" lead="Nothing is routed from one port to another." flush>
        <Table label="Ports" headings={["Port", "Use", "Cable", "Addresses", "MAC address"]}>
          {box.links.map((link) => (
            <tr key={link.name}>
              <td class="mono">{link.name}</td>
              <td>{roles.find(([key]) => box.settings[key]?.interface === link.name)?.[1] ?? <span class="muted">Not set: DHCP</span>}</td>
              <td>{link.connected ? <Badge tone="good">Connected</Badge> : <Badge>None</Badge>}</td>
              <td class="mono wrap">{link.addresses.join(", ")}</td>
              <td class="mono">{link.mac}</td>
            </tr>
          ))}
        </Table>
      </Card>
      <NetworkForm key={JSON.stringify(box.settings)} box={box} onTry={tryOut} />
    </>
  );
}

/** Says where the box may be found once its address has changed. */
function Elsewhere({ settings }: { settings: Settings }) {
  const fixed = roles.map(([key]) => settings[key]?.address?.split("/")[0] ?? "").filter((host) => /[.:]/.test(host));
  const hosts = [...fixed.map((host) => (host.includes(":") ? `[${host}]` : host)), `${settings.hostname || "taglift"}.local`];
  return (
    <>
      If this page stops answering, confirm the settings at{" "}
      {hosts.map((host, i) => (
        <span key={host}>
          {i > 0 && " or "}
          <a href={`${location.protocol}//${host}${location.port && `:${location.port}`}/${location.hash}`}>{host}</a>
        </span>
      ))}
      . Otherwise the old ones come back by themselves.
    </>
  );
}

function Trial({ box, reload }: BoxProps) {
  const admin = useAdmin();
  const action = useAction();
  const end = (how: string, done: string) => async () => {
    if (await action.run(() => send("POST", `/appliance/network/${how}`))) toast(done);
    reload();
  };
  const left = `${Math.floor(box.confirm_within / 60)}:${String(box.confirm_within % 60).padStart(2, "0")}`;
  const buttons = (
    <div class="row">
      <Button busy={action.busy} onClick={end("take-back", "The old settings are back")}>
        Take back
      </Button>
      <Button kind="primary" busy={action.busy} onClick={end("confirm", "The settings are kept")}>
        Keep these settings
      </Button>
    </div>
  );
  return (
    <>
      <Notice tone="warn" title="These settings are on trial" action={admin && buttons}>
        Unless you keep them, they are taken back in <span role="timer">{left}</span>. <Elsewhere settings={box.settings} />
      </Notice>
      <Notice tone="bad">{action.error}</Notice>
    </>
  );
}
