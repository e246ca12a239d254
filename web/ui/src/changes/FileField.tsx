import type { ComponentChildren } from "preact";
import { send, withQuery } from "../api";
import { useAction } from "../hooks";
import { Field, FileButton } from "../kit";
import "./changes.css";

interface Props {
  label: string;
  /** A path relative to the configuration's folder. */
  value: string;
  onInput(value: string): void;
  hint?: ComponentChildren;
}

/** The path of a certificate, a key or a schema, which can be uploaded. */
export function FileField({ label, value, onInput, hint }: Props) {
  const action = useAction();
  const upload = (file: File) => action.run(async () => onInput((await send<{ path: string }>("POST", withQuery("/files", { name: file.name }), file)).path));
  return (
    <Field label={label} hint={hint} error={action.error}>
      {(control) => (
        <div class="changes-file">
          <input {...control} class="input mono" value={value} autocomplete="off" spellcheck={false} onInput={(event) => onInput(event.currentTarget.value)} />
          <FileButton label={`Upload: ${label}`} busy={action.busy} onFile={upload}>
            Upload
          </FileButton>
        </div>
      )}
    </Field>
  );
}
