import type { ComponentChildren } from "preact";
import { useId, useRef } from "preact/hooks";
import { Icon, type IconName } from "./Icon";

interface ButtonProps {
  children?: ComponentChildren;
  kind?: "primary" | "danger" | "quiet";
  icon?: IconName;
  /** Names a button that has only an icon, or whose text does not stand alone. */
  label?: string;
  small?: boolean;
  submit?: boolean;
  disabled?: boolean;
  /** A busy button keeps the focus, and takes no click. */
  busy?: boolean;
  pressed?: boolean;
  /** Makes it a link; with download, to a file. */
  href?: string;
  download?: boolean;
  onClick?(): unknown;
}

export function Button(p: ButtonProps) {
  const shared = { class: `button ${p.kind ?? ""} ${p.small ? "small" : ""} ${p.children ? "" : "square"}`, "aria-label": p.label, title: p.label };
  const content = (
    <>
      {p.busy ? <span class="spinner" /> : p.icon && <Icon name={p.icon} />}
      {p.children}
    </>
  );
  if (p.href && !p.disabled) {
    return (
      <a {...shared} href={p.href} download={p.download ? "" : undefined}>
        {content}
      </a>
    );
  }
  const click = (event: Event) => (p.busy ? event.preventDefault() : void p.onClick?.());
  return (
    <button {...shared} type={p.submit ? "submit" : "button"} disabled={p.disabled} aria-busy={p.busy} aria-pressed={p.pressed} onClick={click}>
      {content}
    </button>
  );
}

/** A button that opens the browser's file chooser. */
export function FileButton({ onFile, accept, ...button }: ButtonProps & { accept?: string; onFile(file: File): unknown }) {
  const input = useRef<HTMLInputElement>(null);
  const chosen = ({ currentTarget }: { currentTarget: HTMLInputElement }) => {
    if (currentTarget.files?.[0]) onFile(currentTarget.files[0]);
    currentTarget.value = "";
  };
  return (
    <>
      <Button icon="upload" {...button} onClick={() => input.current?.click()} />
      <input ref={input} type="file" hidden accept={accept} onChange={chosen} />
    </>
  );
}

interface FieldProps {
  label: string;
  /** Keeps the label for screen readers only. */
  hideLabel?: boolean;
  hint?: ComponentChildren;
  error?: string;
}

interface Labelled {
  id: string;
  "aria-describedby"?: string;
  "aria-invalid"?: boolean;
}

/** Gives a control its label, hint and error. */
export function Field({ label, hideLabel, hint, error, children }: FieldProps & { children(control: Labelled): ComponentChildren }) {
  const id = useId();
  return (
    <div class="field">
      <label for={id} class={hideLabel ? "unseen" : undefined}>
        {label}
      </label>
      {children({ id, "aria-describedby": (error ?? hint) ? `${id}-note` : undefined, "aria-invalid": error ? true : undefined })}
      {(error ?? hint) && (
        <div id={`${id}-note`} class={error ? "note bad" : "note"}>
          {error ?? hint}
        </div>
      )}
    </div>
  );
}

interface TextProps extends FieldProps {
  value: string;
  onInput(value: string): void;
  type?: "text" | "password" | "search" | "datetime-local";
  placeholder?: string;
  /** More than one makes it a text area. */
  rows?: number;
  suggestions?: string[];
  autocomplete?: string;
  autofocus?: boolean;
  required?: boolean;
  disabled?: boolean;
  mono?: boolean;
}

export function TextField(p: TextProps) {
  const shared = {
    class: p.mono ? "input mono" : "input",
    value: p.value,
    placeholder: p.placeholder,
    required: p.required,
    disabled: p.disabled,
    autofocus: p.autofocus,
    autocomplete: p.autocomplete ?? "off",
    spellcheck: false,
    onInput: (event: { currentTarget: { value: string } }) => p.onInput(event.currentTarget.value),
  };
  return (
    <Field {...p}>
      {(control) =>
        (p.rows ?? 1) > 1 ? (
          <textarea {...control} {...shared} rows={p.rows} />
        ) : (
          <>
            {/* The cast is for Preact's types, which tie each type of input to its roles. */}
            <input {...control} {...shared} type={p.type as "text"} list={p.suggestions && `${control.id}-list`} />
            {p.suggestions && (
              <datalist id={`${control.id}-list`}>
                {p.suggestions.map((text) => (
                  <option key={text} value={text} />
                ))}
              </datalist>
            )}
          </>
        )
      }
    </Field>
  );
}

/** A value, or a value and its text. */
export type Choice = string | readonly [value: string, text: string];

export function SelectField(p: FieldProps & { value: string; choices: readonly Choice[]; disabled?: boolean; onChange(value: string): void }) {
  return (
    <Field {...p}>
      {(control) => (
        <select {...control} class="input" value={p.value} disabled={p.disabled} onChange={(event) => p.onChange(event.currentTarget.value)}>
          {p.choices.map((choice) => {
            const [value, text] = typeof choice === "string" ? [choice, choice] : choice;
            return (
              <option key={value} value={value}>
                {text}
              </option>
            );
          })}
        </select>
      )}
    </Field>
  );
}

export function Checkbox(p: { label: ComponentChildren; hideLabel?: boolean; checked: boolean; mixed?: boolean; disabled?: boolean; onChange(checked: boolean): void }) {
  return (
    <label class="checkbox">
      <input type="checkbox" checked={p.checked} indeterminate={p.mixed ?? false} disabled={p.disabled} onChange={(event) => p.onChange(event.currentTarget.checked)} />
      <span class={p.hideLabel ? "unseen" : undefined}>{p.label}</span>
    </label>
  );
}

/** One of a few choices, all in view. */
export function Segments(p: { label: string; value: string; choices: readonly Choice[]; onChange(value: string): void }) {
  return (
    <div class="segments" role="group" aria-label={p.label}>
      {p.choices.map((choice) => {
        const [value, text] = typeof choice === "string" ? [choice, choice] : choice;
        return (
          <button key={value} type="button" aria-pressed={value === p.value} onClick={() => p.onChange(value)}>
            {text}
          </button>
        );
      })}
    </div>
  );
}

/** A column of fields that Enter submits. */
export function Form({ onSubmit, children }: { onSubmit(): unknown; children: ComponentChildren }) {
  const submit = (event: Event) => {
    event.preventDefault();
    onSubmit();
  };
  return (
    <form class="stack" onSubmit={submit}>
      {children}
    </form>
  );
}
