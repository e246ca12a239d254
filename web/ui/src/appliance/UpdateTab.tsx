import { useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { send } from "../api";
import { useAction } from "../hooks";
import { Button, Card, Confirm, FileButton, Notice, type Tone } from "../kit";
import type { Box, BoxProps } from "./box";

function describe({ state, version }: Box["update"]): [Tone, string, string] | undefined {
  switch (state) {
    case "installing":
      return ["info", "Installing", "This takes a few minutes. Collection goes on meanwhile."];
    case "installed":
      return ["good", `Version ${version} is installed`, "Restart the box to try it. If it does not work, the box comes back to this version by itself."];
    case "on_trial":
      return ["warn", `Version ${version} is on trial`, "It is kept once the gateway has worked for a while. A restart before then goes back to the old version."];
    case "confirmed":
      return ["good", `Version ${version} is confirmed`, "The update is complete."];
    case "rolled_back":
      return ["bad", `Version ${version} was rolled back`, "It crashed, hung or lost power before it had proved itself. The backlog is whole."];
    case "none":
      return undefined;
  }
}

export function UpdateTab({ box, reload }: BoxProps) {
  const admin = useAdmin();
  const install = useAction();
  const [restarting, setRestarting] = useState(false);
  const state = install.busy ? "installing" : box.update.state;
  const [tone, title, text] = describe({ ...box.update, state }) ?? [];
  const upload = async (file: File) => {
    await install.run(() => send("POST", "/appliance/update", file));
    reload();
  };
  const actions = (
    <>
      <FileButton accept=".raucb" busy={state === "installing"} disabled={state === "on_trial"} onFile={upload}>
        Install a bundle
      </FileButton>
      <Button kind={state === "installed" ? "primary" : undefined} icon="refresh" disabled={state === "installing"} onClick={() => setRestarting(true)}>
        Restart
      </Button>
    </>
  );
  return (
    <Card title={`Version ${box.version}`} lead={`Running from slot ${box.slot}.`} actions={admin && actions}>
      <p class="muted">An update is a .raucb file, signed by whoever built this image. It goes into the other slot, and leaves configuration and data as they are.</p>
      <Notice tone={tone} title={title}>
        {text}
      </Notice>
      <Notice tone="bad">{install.error}</Notice>
      {restarting && (
        <Confirm title="Restart the box?" verb="Restart" onConfirm={() => send("POST", "/appliance/restart")} onClose={() => setRestarting(false)}>
          Nothing is collected until it is back. What is stored stays.
        </Confirm>
      )}
    </Card>
  );
}
