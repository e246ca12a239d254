import { Fragment } from "preact";
import { count, number } from "../format";
import type { FileDiff } from "./types";

export function Diffs({ files }: { files: FileDiff[] }) {
  return (
    <>
      {files.map((file) => (
        <details key={file.name} class="changes-diff" open={file.lines.length <= 80}>
          <summary>
            <span class="mono">{file.name}</span>
            {file.added > 0 && <span class="badge good">{count(file.added, "line")} added</span>}
            {file.removed > 0 && <span class="badge bad">{number(file.removed)} removed</span>}
          </summary>
          {file.hidden ? <p class="muted">This file changes, but what changes is secret and is not shown.</p> : <Lines file={file} />}
          {file.omitted && <p class="muted">And {count(file.omitted, "more changed line")}.</p>}
        </details>
      ))}
    </>
  );
}

function Lines({ file }: { file: FileDiff }) {
  let last = 0;
  return (
    <div class="changes-lines" tabIndex={0} role="group" aria-label={`Changes to ${file.name}`}>
      {file.lines.map((line, i) => {
        const skipped = i > 0 && line.old > last + 1;
        last = line.old || last;
        const [Text, tone, sign] = !line.old ? (["ins", "good", "+"] as const) : !line.new ? (["del", "bad", "−"] as const) : (["span", "", ""] as const);
        return (
          <Fragment key={i}>
            {skipped && <hr />}
            <div class={tone}>
              <span class="muted">{line.new || line.old}</span>
              <span>{sign}</span>
              <Text>{line.text}</Text>
            </div>
          </Fragment>
        );
      })}
    </div>
  );
}
