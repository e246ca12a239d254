import type { ComponentChildren } from "preact";
import { bytes, count, number } from "../format";
import { Badge, type Tone } from "../kit";
import { href } from "../router";
import type { SinkStatus, Status } from "../status";
import type { History } from "./rates";

interface Props {
  status: Status;
  history: History;
}

const protocols: Record<string, string> = {
  opcua: "OPC UA", sparkplug: "Sparkplug B", mqtt: "MQTT", modbus: "Modbus", nats: "NATS", kinesis: "Kinesis", amqp: "AMQP 0-9-1", amqp1: "AMQP 1.0",
  redis: "Redis", kafka: "Kafka", http: "HTTP", sparql: "Triple store", pulsar: "Pulsar",
};

export const waitingIn = (sink: SinkStatus) => Object.values(sink.streams).reduce((sum, books) => sum + books.waiting, 0);

const deliveredBy = (sink?: SinkStatus) => Object.values(sink?.streams ?? {}).reduce((sum, books) => sum + books.delivered, 0);

const perSecond = (rate?: number) => (rate === undefined ? "…" : rate > 0 && rate < 0.05 ? "<0.1" : number(rate));

/** Sources, the store and sinks, with what flows between them. */
export function Flow({ status, history }: Props) {
  const sources = Object.entries(status.sources).map(([name, s]) => {
    const rate = history.rate((now) => now.sources[name]?.lifted.readings);
    const troubled = status.troubled[name] ?? 0;
    const [tone, state]: [Tone, string] = !s.up ? (s.error ? ["bad", "Down"] : ["plain", "Connecting"]) : troubled ? ["warn", count(troubled, "problem")] : ["good", "Connected"];
    return (
      <Node key={name} name={name} address={href(["tags"], { source: name })} tone={tone} state={state} flowing={s.up && rate > 0}>
        {protocols[s.type] ?? s.type} · {number(s.lifted.tags)} heard · {perSecond(rate)}/s
      </Node>
    );
  });
  const sinks = Object.entries(status.sinks).map(([name, s]) => {
    const rate = history.growth((now) => deliveredBy(now.sinks[name]));
    const [tone, state]: [Tone, string] = s.paused ? ["bad", "Paused"] : s.up ? (s.error ? ["warn", "Held up"] : ["good", "Connected"]) : s.error ? ["bad", "Down"] : ["plain", "Connecting"];
    return (
      <Node key={name} name={name} address={href(["connections"])} tone={tone} state={state} flowing={s.up && rate !== 0}>
        <div>
          {protocols[s.type] ?? s.type} · {perSecond(rate)} messages/s
        </div>
        <div>
          {number(waitingIn(s))} waiting · {bytes(history.rate((now) => now.sinks[name]?.bytes, 60) * 86400)} a day
        </div>
      </Node>
    );
  });
  return (
    <div class="overview-flow">
      <Column title="Sources" none="Nothing is read yet.">{sources}</Column>
      <Store status={status} history={history} />
      <Column title="Sinks" none="Nothing is sent on yet.">{sinks}</Column>
    </div>
  );
}

function Column({ title, none, children }: { title: string; none: string; children: ComponentChildren[] }) {
  return (
    <section class={`overview-${title.toLowerCase()}`} aria-label={title}>
      <h2>{title}</h2>
      {children.length > 0 ? children : <p class="overview-none muted">{none}</p>}
    </section>
  );
}

function Node(p: { name: string; address: string; tone: Tone; state: string; flowing: boolean; children: ComponentChildren }) {
  return (
    <div class={`overview-node ${p.tone}`}>
      <div class="card">
        <div class="overview-name">
          <a class="clip" href={p.address}>
            {p.name}
          </a>
          <Badge tone={p.tone}>{p.state}</Badge>
        </div>
        <div class="note">{p.children}</div>
      </div>
      <span class={p.flowing ? "overview-wire flowing" : "overview-wire"} />
    </div>
  );
}

function Store({ status, history }: Props) {
  const { size, max_size: limit, room, blocked, dead_letters: letters } = status.store;
  const held = Math.max(Math.min(size, limit - room), 0);
  return (
    <section aria-label="Store">
      <h2>Store</h2>
      <div class="card overview-store">
        <div class="overview-name">
          <strong>On disk</strong>
          <Badge tone={blocked ? "bad" : "good"}>{blocked ? "Blocked" : "Writing"}</Badge>
        </div>
        <div class="overview-bar" aria-hidden="true">
          <span class="kept" style={{ width: `${(100 * size) / limit}%` }} />
          <span style={{ width: `${(100 * held) / limit}%` }} />
        </div>
        <p class="note">
          {bytes(size)} of {bytes(limit)} used. What was delivered makes way for new data.
        </p>
        <ul>
          {Object.entries(status.inputs).map(([name, inputs]) => (
            <li key={name}>
              <div class="overview-name">
                <a class="clip" href={href(["data", "live"], { stream: name })}>
                  {name}
                </a>
                <span class="note figure">{perSecond(history.growth((now) => now.streams[name]?.end))} messages/s</span>
              </div>
              <div class="note clip">{status.streams[name]?.derived ? `Derived from ${inputs.join(", ")}` : `From ${count(inputs.length, "source")}`}</div>
            </li>
          ))}
          {letters > 0 && (
            <li>
              <a href={href(["data", "dead-letters"])}>{count(letters, "dead letter")}</a>
            </li>
          )}
        </ul>
      </div>
    </section>
  );
}
