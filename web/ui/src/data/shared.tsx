import { Button, Card, Empty } from "../kit";
import { href } from "../router";

export const rdfFormats = [["trig", "TriG"], ["turtle", "Turtle"], ["nquads", "N-Quads"], ["ntriples", "N-Triples"], ["jsonld", "JSON-LD"]] as const;

export const periods = [["3600", "The last hour"], ["86400", "The last day"], ["604800", "The last week"], ["", "All that is kept"], ["given", "From a given time"]] as const;

/** A time typed in the browser's zone, for the API. */
export const instant = (typed: string) => (typed ? new Date(typed).toISOString() : undefined);

/** The start of one of the periods, counted back from the gateway's time. */
export function startOf(period: string, typed: string, now: string): string | undefined {
  if (period === "given") return instant(typed);
  return period ? new Date(Date.parse(now) - Number(period) * 1000).toISOString() : undefined;
}

export function NoStreams() {
  return (
    <Card>
      <Empty icon="data" title="Nothing is stored yet" action={<Button href={href(["connections"])}>Go to Connections</Button>}>
        Data appears here once a source has been added and applied.
      </Empty>
    </Card>
  );
}
