import { useState } from "preact/hooks";
import { bytes, count, duration, number } from "../format";
import { Loaded, Page } from "../kit";
import { type Status, useStatus } from "../status";
import { Flow, waitingIn } from "./Flow";
import "./overview.css";
import { Problems } from "./Problems";
import { History } from "./rates";
import { Start } from "./Start";

const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);

export function OverviewPage() {
  const load = useStatus();
  const [history] = useState(() => new History());
  if (load.data) history.add(load.data);
  const lead = load.data && `Site ${load.data.site}, running for ${duration((Date.parse(load.data.now) - Date.parse(load.data.started)) / 1000)}.`;
  return (
    <Page title="Overview" lead={lead}>
      <Loaded load={load}>
        {(status) => (
          <>
            <Start status={status} />
            {Object.keys(status.sources).length > 0 && <Figures status={status} history={history} />}
            <Problems status={status} />
            <Flow status={status} history={history} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Figures({ status, history }: { status: Status; history: History }) {
  const sources = Object.values(status.sources);
  const sinks = Object.values(status.sinks);
  const readings = history.rate((s) => sum(Object.values(s.sources).map((source) => source.lifted.readings)));
  const written = history.rate((s) => s.store.bytes_written, 60);
  const oldest = Math.min(...sinks.map((sink) => (sink.oldest ? Date.parse(sink.oldest) : Infinity)));
  const age = (Date.parse(status.now) - oldest) / 1000;
  const figures = [
    ["Tags heard", number(sum(sources.map((s) => s.lifted.tags))), `${sources.filter((s) => s.up).length} of ${count(sources.length, "source")} connected`],
    ["Readings a second", number(readings), `${bytes(written * 86400)} a day on disk`],
    ["Messages waiting", number(sum(sinks.map(waitingIn))), sinks.length === 0 ? "No sink takes them yet" : age > 5 ? `The oldest for ${duration(age)}` : "The sinks are up to date"],
    ["Room for an outage", written > 0 ? duration(status.store.room / written) : "–", `${bytes(status.store.room)} free for a backlog`],
  ];
  return (
    <dl class="overview-figures">
      {figures.map(([title, figure, note]) => (
        <div key={title} class="card">
          <dt class="note">{title}</dt>
          <dd class="overview-figure figure">{figure}</dd>
          <dd class="note">{note}</dd>
        </div>
      ))}
    </dl>
  );
}
