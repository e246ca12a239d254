import { Checkbox } from "../kit";
import { href } from "../router";

interface Props {
  /** What each sink is to read. */
  sinks: Record<string, string[]>;
  /** The streams that may be ticked, each with its label. */
  streams: [name: string, label: string][];
  readOnly: boolean;
  onChange(sink: string, stream: string, sent: boolean): void;
}

export function SendTo({ sinks, streams, readOnly, onChange }: Props) {
  return (
    <section class="streams-section stack" aria-label="Send to">
      <h3>Send to</h3>
      {Object.keys(sinks).length === 0 && (
        <p class="note">
          There is no sink yet, so the results stay on the gateway. Add one under <a href={href(["connections"])}>Connections</a>.
        </p>
      )}
      {Object.entries(sinks).map(([sink, from]) => (
        <fieldset key={sink} class="streams-ticks streams-sink" disabled={readOnly}>
          <legend>{sink}</legend>
          {streams.map(([stream, label]) => (
            <Checkbox key={label} label={label} checked={from.includes(stream)} onChange={(sent) => onChange(sink, stream, sent)} />
          ))}
          {from.length === 0 && <div class="note bad">A sink needs at least one stream.</div>}
        </fieldset>
      ))}
    </section>
  );
}
