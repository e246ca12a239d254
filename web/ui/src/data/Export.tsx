import { useState } from "preact/hooks";
import { apiUrl, withQuery } from "../api";
import { Button, Card, SelectField, TextField } from "../kit";
import { useStatus } from "../status";
import { instant, NoStreams, periods, rdfFormats, startOf } from "./shared";

const formats = [
  ["csv", "CSV, for a spreadsheet"] as const,
  ...rdfFormats.map(([value, text]) => [value, value === "jsonld" ? "JSON-LD, a message on each line" : `RDF, as ${text}`] as const),
  ["jelly", "RDF, as Jelly (binary, the smallest)"] as const,
];

export function Export({ streams }: { streams: string[] }) {
  const now = useStatus().data?.now ?? new Date().toISOString();
  const [chosen, setChosen] = useState<string>();
  const [period, setPeriod] = useState("3600");
  const [from, setFrom] = useState("");
  const [to, setTo] = useState("");
  const [format, setFormat] = useState("csv");
  const stream = chosen ?? streams[0];
  if (!stream) return <NoStreams />;
  const query = { format, from: startOf(period, from, now), to: period === "given" ? instant(to) : undefined };
  return (
    <>
      <Card title="Export readings" lead="Everything that the store still has can be exported, delivered or not.">
        <div class="columns">
          <SelectField label="Stream" value={stream} choices={streams} onChange={setChosen} />
          <SelectField label="Period" value={period} choices={periods} onChange={setPeriod} />
          <SelectField label="Format" value={format} choices={formats} onChange={setFormat} />
          {period === "given" && <TextField label="From" type="datetime-local" hint="In this browser's time zone." value={from} onInput={setFrom} />}
          {period === "given" && <TextField label="Until" type="datetime-local" hint="Leave it empty for now." value={to} onInput={setTo} />}
        </div>
        <div class="row">
          <Button kind="primary" icon="download" download href={apiUrl(withQuery(`/streams/${encodeURIComponent(stream)}/export`, query))}>
            Download
          </Button>
        </div>
      </Card>
      <Card
        title="Export the plant's description"
        lead="The tags, assets and units as RDF, for a triple store."
        actions={
          <Button icon="download" download href={apiUrl("/context?format=turtle")}>
            Download as Turtle
          </Button>
        }
      />
    </>
  );
}
