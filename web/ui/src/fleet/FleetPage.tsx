import { Fragment } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../api";
import { count, dateTime, duration, number } from "../format";
import { useLoad } from "../hooks";
import { Badge, Button, Card, Empty, Loaded, Notice, Page, Table, type Tone } from "../kit";
import { type Status, useStatus } from "../status";
import "./fleet.css";

/** A site, as GET /fleet gives it. */
interface Site {
  id: string;
  version: number;
  wanted: number;
  state: string;
  health: "ok" | "problems" | "silent" | "never heard";
  problems: number;
  notes?: string[];
  backlog: number;
  stale_tags: number;
  clock_offset_ns: number;
  certificate_expiry?: string;
  last_contact?: string;
  silence_ns: number;
  build?: string;
}

interface Survey {
  sites: Site[];
  error?: string;
}

const stateTones: Record<string, Tone> = { current: "good", trying: "info", fetching: "info", "rolled back": "bad", refused: "bad" };
const healthTones: Record<Site["health"], Tone> = { ok: "good", problems: "warn", silent: "bad", "never heard": "plain" };
const headings = ["Site", "Version", "Health", "Backlog", "Stale tags", "Clock", "Certificate", "Last contact"];

const needsAttention = (site: Site) => site.state !== "current" || site.health !== "ok";

export function FleetPage() {
  const status = useStatus();
  return (
    <Page title="Fleet" lead="What each site last told the fleet's server.">
      <Loaded load={status}>
        {(own) =>
          own.fleet ? (
            <Fleet own={own} fleet={own.fleet} />
          ) : (
            <Empty icon="fleet" title="This gateway is in no fleet">
              Run <code>gateway fleet join</code> on the box to give it one.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Fleet({ own, fleet }: { own: Status; fleet: NonNullable<Status["fleet"]> }) {
  const survey = useLoad<Survey>("/fleet", 10_000);
  return (
    <>
      {fleet.trying && <Notice title={`Release ${fleet.trying} is on trial here`}>This gateway goes back by itself if something newly fails.</Notice>}
      {fleet.problems?.map((problem) => (
        <Notice key={problem.cause} tone="warn" title={messageOf(problem.cause)}>
          {problem.remedy && `${messageOf(problem.remedy)}.`}
        </Notice>
      ))}
      <Loaded load={survey}>
        {({ sites, error }) =>
          error ? (
            <Notice tone="warn" title="The other sites cannot be shown">
              {messageOf(error)}. To see them, this gateway's login must be allowed to read the fleet's heartbeats.
            </Notice>
          ) : (
            <Sites name={fleet.name} sites={sites} own={own} />
          )
        }
      </Loaded>
    </>
  );
}

function Sites({ name, sites, own }: { name: string; sites: Site[]; own: Status }) {
  const [narrowed, setNarrowed] = useState(false);
  const troubled = sites.filter(needsAttention);
  const narrow = (narrowed || troubled.length > 0) && (
    <Button small onClick={() => setNarrowed(!narrowed)}>
      {narrowed ? "Show all" : "Show only those"}
    </Button>
  );
  const lead = troubled.length === 0 ? "All are current and healthy." : `${number(troubled.length)} ${troubled.length === 1 ? "needs" : "need"} attention.`;
  return (
    <Card title={`${count(sites.length, "site")} in ${name}`} lead={lead} actions={narrow} flush>
      <Table label="Sites" headings={headings}>
        {(narrowed ? troubled : sites).map((site) => (
          <Fragment key={site.id}>
            <Row site={site} own={own} />
            {site.notes && (
              <tr class="fleet-notes">
                <td colSpan={headings.length}>
                  {site.notes.map((note) => (
                    <div key={note}>{messageOf(note)}</div>
                  ))}
                </td>
              </tr>
            )}
          </Fragment>
        ))}
      </Table>
    </Card>
  );
}

function Row({ site, own }: { site: Site; own: Status }) {
  const heard = (text: string) => (site.last_contact ? text : "–");
  const expiry = site.certificate_expiry;
  const expiring = expiry && Date.parse(expiry) - Date.parse(own.now) < 30 * 86400_000;
  return (
    <tr class="fleet-site">
      <th scope="row" title={site.build}>
        {site.id}
        {site.id === own.site && <span class="muted"> (here)</span>}
      </th>
      <td>
        {site.version || "–"}
        {site.wanted > site.version && <span class="muted"> of {site.wanted}</span>} <Badge tone={stateTones[site.state] ?? "warn"}>{site.state}</Badge>
      </td>
      <td>
        <Badge tone={healthTones[site.health]}>{site.health === "problems" ? count(site.problems, "problem") : site.health}</Badge>
      </td>
      <td>{heard(number(site.backlog))}</td>
      <td>{heard(number(site.stale_tags))}</td>
      <td>{heard(offset(site.clock_offset_ns / 1e9))}</td>
      <td>{expiry ? expiring ? <Badge tone="warn">{expiry.slice(0, 10)}</Badge> : expiry.slice(0, 10) : "–"}</td>
      <td title={site.last_contact && dateTime(site.last_contact)}>{site.last_contact ? `${duration(site.silence_ns / 1e9)} ago` : "never"}</td>
    </tr>
  );
}

/** Less than a second may be the link's delay. */
const offset = (seconds: number) => (Math.abs(seconds) < 1 ? "< 1 s" : `${seconds < 0 ? "−" : "+"}${duration(Math.abs(seconds))}`);
