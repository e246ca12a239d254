import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "../hooks";
import { Button } from "./controls";
import { Notice } from "./states";

interface DialogProps {
  title: string;
  wide?: boolean;
  /** The buttons at the foot. */
  actions?: ComponentChildren;
  /** Called for a submit button, or Enter in a field. */
  onSubmit?(): unknown;
  onClose(): void;
  children: ComponentChildren;
}

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({ title, wide, actions, onSubmit, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const [element, opener] = [dialog.current, document.activeElement];
    element?.showModal();
    return () => {
      element?.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  const instead = (action?: () => unknown) => (event: Event) => {
    if (event.target !== event.currentTarget) return; // It is that of a file chooser or an inner dialog.
    event.preventDefault();
    action?.();
  };
  return (
    <dialog ref={dialog} class={wide ? "dialog wide" : "dialog"} aria-labelledby={id} onCancel={instead(onClose)}>
      <form onSubmit={instead(onSubmit)}>
        <div class="dialog-head">
          <h2 id={id}>{title}</h2>
          <Button kind="quiet" icon="close" label="Close" onClick={onClose} />
        </div>
        <div class="dialog-body stack" tabIndex={0}>
          {children}
        </div>
        {actions && <div class="dialog-foot">{actions}</div>}
      </form>
    </dialog>
  );
}

/** Asks before doing something, and closes once it is done. */
export function Confirm(p: { title: string; verb: string; danger?: boolean; onConfirm(): Promise<unknown>; onClose(): void; children: ComponentChildren }) {
  const action = useAction();
  const actions = (
    <>
      <Button onClick={p.onClose}>Cancel</Button>
      <Button submit kind={p.danger ? "danger" : "primary"} busy={action.busy}>
        {p.verb}
      </Button>
    </>
  );
  return (
    <Dialog title={p.title} actions={actions} onClose={p.onClose} onSubmit={async () => (await action.run(p.onConfirm)) && p.onClose()}>
      {p.children}
      <Notice tone="bad">{action.error}</Notice>
    </Dialog>
  );
}
