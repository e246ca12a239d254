import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { get, loginNeeded, messageOf } from "../api";
import { useCell } from "../cell";
import { Button, Loading, Notice } from "../kit";
import { usePlace } from "../router";
import "./access.css";
import { LoginForm, SetupForm } from "./forms";
import { enter, resume, type Session, session } from "./session";

/** Shows its children to someone who has logged in. They stay as they are while a session is renewed. */
export function Gate({ children }: { children: ComponentChildren }) {
  const who = useCell(session);
  const ended = useCell(loginNeeded);
  const [page, code] = usePlace().steps;
  const [failure, setFailure] = useState<string>();
  const [refusal, setRefusal] = useState<string>();
  const byLink = page === "setup" || page === "enter";

  useEffect(() => {
    if (who) return;
    const ask = () =>
      get<Session>("/session").then(
        (answer) => session.value ?? session.set(answer),
        (error) => setFailure(messageOf(error)),
      );
    const timer = setInterval(ask, 2000);
    void ask();
    return () => clearInterval(timer);
  }, [who]);

  // A link's code is taken out of the address and the history once it has served.
  const leaveLink = () => location.replace("#/");
  const known = who !== undefined;
  useEffect(() => {
    if (known && page === "enter") void enter("POST", "/session", { code }).catch((error) => setRefusal(messageOf(error))).then(leaveLink);
  }, [known, page, code]);
  useEffect(() => {
    if (page === "setup" && who && !who.needs_setup) leaveLink();
  }, [page, who]);

  if (!who || page === "enter") {
    return (
      <Door title={failure && !who ? "The gateway is not ready" : "Opening"}>
        {failure && !who ? <Notice tone="bad">{`${failure}\nTrying again every few seconds.`}</Notice> : <Loading />}
      </Door>
    );
  }
  if (who.needs_setup && (!who.name || page === "setup")) {
    return (
      <Door title="Set up this gateway" lead="Create the first admin. You can add more users later.">
        <Notice tone="bad">{refusal}</Notice>
        <SetupForm key={code} code={page === "setup" ? code : undefined} />
      </Door>
    );
  }
  if (!who.name) {
    return (
      <Door title="Log in">
        <Notice tone="bad">{refusal}</Notice>
        <LoginForm />
        <p class="note">
          Forgot your password? An admin can set a new one, as can <code>gateway user password</code> on the gateway itself.
        </p>
      </Door>
    );
  }
  return (
    <>
      {!byLink && children}
      {ended && <Renewal who={who} />}
    </>
  );
}

/** The frame of the pages before a login. */
function Door({ title, lead, children }: { title: string; lead?: string; children: ComponentChildren }) {
  const frame = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    document.title = `${title} · Taglift`;
    frame.current?.querySelector<HTMLElement>("[autofocus]")?.focus();
  }, [title]);
  return (
    <main class="access-door" ref={frame}>
      <div class="access-brand">
        <img src="icon.svg" alt="" width="36" height="36" />
        Taglift
      </div>
      <div class="card access-card stack">
        <div>
          <h1>{title}</h1>
          {lead && <p class="muted">{lead}</p>}
        </div>
        {children}
      </div>
    </main>
  );
}

/** Asks for the password over whatever is open. It cannot be dismissed. */
function Renewal({ who }: { who: Session }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const show = () => dialog.current?.isConnected && loginNeeded.value && dialog.current.showModal();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // A login in another tab serves this one too.
    const look = async () => {
      const now = await get<Session>("/session").catch(() => undefined);
      if (now && now.name === who.name) resume(now);
    };
    addEventListener("focus", look);
    return () => {
      removeEventListener("focus", look);
      element?.close();
    };
  }, [who.name]);
  return (
    <dialog ref={dialog} class="dialog access-renewal" aria-label="Your session has ended" onCancel={(event) => event.preventDefault()} onClose={show}>
      <div class="access-card stack">
        <div>
          <h2>Your session has ended</h2>
          <p class="muted">{who.has_password ? "Log in to carry on where you were." : "Open the link that the demo printed last."}</p>
        </div>
        {who.has_password && <LoginForm name={who.name} />}
        <Button kind="quiet" onClick={() => location.reload()}>
          Log in as someone else
        </Button>
      </div>
    </dialog>
  );
}
