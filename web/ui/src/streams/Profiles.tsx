import { useState } from "preact/hooks";
import { withQuery } from "../api";
import { dateTime, duration, number } from "../format";
import { useLoad, useSettled } from "../hooks";
import { Badge, Card, Empty, Loaded, Pager, SelectField, Table, TextField } from "../kit";
import { useStatus } from "../status";
import { figure } from "./figure";

interface Profile {
  tag: string;
  unit?: string;
  from: string;
  to: string;
  readings: number;
  rate: number;
  bad_share: number;
  min?: number;
  max?: number;
  mean?: number;
}

const size = 50;
const orders = [
  ["tag", "Name"],
  ["bad_share", "Most bad readings"],
  ["rate", "Highest rate"],
] as const;

const rateOf = (rate: number) => (rate === 0 ? "–" : rate > 0.6 ? `${number(rate)} a second` : `every ${duration(1 / rate)}`);

export function Profiles() {
  const streams = Object.entries(useStatus().data?.streams ?? {}).flatMap(([name]) => (name === "dead-letters" ? [] : [name]));
  const [asked, setAsked] = useState({ stream: "plant", q: "", sort: "tag", offset: 0 });
  const ask = (more: Partial<typeof asked>) => setAsked({ ...asked, offset: 0, ...more });
  const stream = streams.includes(asked.stream) ? asked.stream : streams[0];
  const q = useSettled(asked.q);
  const path = stream && withQuery(`/streams/${encodeURIComponent(stream)}/profiles`, { q, sort: asked.sort, offset: asked.offset, limit: size });
  const load = useLoad<{ total: number; profiles: Profile[] }>(path ?? null, 3000);
  const none = (
    <Empty icon="tags" title={q ? "No tag has that in its name" : "Nothing has been stored yet"}>
      {!q && "A tag gets its profile with its first reading."}
    </Empty>
  );
  if (!stream) return <Card flush>{none}</Card>;
  return (
    <>
      <div class="columns">
        <SelectField label="Stream" value={stream} choices={streams} onChange={(stream) => ask({ stream })} />
        <TextField label="Tag or asset" type="search" value={asked.q} onInput={(q) => ask({ q })} />
        <SelectField label="Order by" value={asked.sort} choices={orders} onChange={(sort) => ask({ sort })} />
      </div>
      <Loaded load={load}>
        {({ total, profiles }) => (
          <Card flush>
            {total === 0 ? (
              none
            ) : (
              <Table label="Profiles" headings={["Tag", "Readings", "Rate", "Lowest", "Mean", "Highest", "Unit", "Bad"]}>
                {profiles.map((p) => (
                  <tr key={p.tag}>
                    <td class="wrap">{p.tag}</td>
                    <td class="figure" title={`From ${dateTime(p.from)} to ${dateTime(p.to)}`}>
                      {number(p.readings)}
                      <div class="note">in {duration((Date.parse(p.to) - Date.parse(p.from)) / 1000)}</div>
                    </td>
                    <td class="figure">{rateOf(p.rate)}</td>
                    <td class="figure">{figure(p.min)}</td>
                    <td class="figure">{figure(p.mean)}</td>
                    <td class="figure">{figure(p.max)}</td>
                    <td>{p.unit}</td>
                    <td class="figure">{p.bad_share ? <Badge tone="warn">{p.bad_share < 0.001 ? "< 0.1" : number(100 * p.bad_share)}%</Badge> : "0%"}</td>
                  </tr>
                ))}
              </Table>
            )}
            <Pager offset={asked.offset} size={size} total={total} onChange={(offset) => ask({ offset })} />
          </Card>
        )}
      </Loaded>
    </>
  );
}
