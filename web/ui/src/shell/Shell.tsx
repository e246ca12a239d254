import type { ComponentType } from "preact";
import { useErrorBoundary, useRef } from "preact/hooks";
import { UserMenu } from "../access/UserMenu";
import { connected, messageOf } from "../api";
import { useCell } from "../cell";
import { DraftBar } from "../changes/DraftBar";
import { ConnectionsPage } from "../connections/ConnectionsPage";
import { DataPage } from "../data/DataPage";
import { FleetPage } from "../fleet/FleetPage";
import { useLoad } from "../hooks";
import { ImportPage } from "../import/ImportPage";
import { Badge, Button, Empty, Icon, type IconName, Notice, Page } from "../kit";
import { MappingPage } from "../mapping/MappingPage";
import { OverviewPage } from "../overview/OverviewPage";
import { href, usePlace } from "../router";
import { type Status, StatusContext } from "../status";
import { StreamsPage } from "../streams/StreamsPage";
import { SystemPage } from "../system/SystemPage";
import { TagsPage } from "../tags/TagsPage";
import "./shell.css";
import { switchTheme } from "./theme";

const pages: { id: string; title: string; icon: IconName; View: ComponentType }[] = [
  { id: "overview", title: "Overview", icon: "overview", View: OverviewPage },
  { id: "connections", title: "Connections", icon: "connections", View: ConnectionsPage },
  { id: "tags", title: "Tags", icon: "tags", View: TagsPage },
  { id: "import", title: "Import", icon: "upload", View: ImportPage },
  { id: "mapping", title: "Mapping", icon: "mapping", View: MappingPage },
  { id: "streams", title: "Streams", icon: "filter", View: StreamsPage },
  { id: "data", title: "Data", icon: "data", View: DataPage },
  { id: "fleet", title: "Fleet", icon: "fleet", View: FleetPage },
  { id: "system", title: "System", icon: "system", View: SystemPage },
];

/** The frame around every page. */
export function Shell() {
  const id = usePlace().steps[0] ?? "overview";
  const status = useLoad<Status>("/status", 1000);
  const online = useCell(connected);
  const problems = status.data?.problem_count ?? 0;
  const listed = pages.filter((page) => page.id !== "fleet" || status.data?.fleet);
  const main = useRef<HTMLElement>(null);
  return (
    <StatusContext.Provider value={status}>
      <div class="shell">
        <header class="side">
          <button class="skip button" onClick={() => main.current?.focus()}>
            Skip to the page
          </button>
          <div class="brand">
            <img src="icon.svg" alt="" width="28" height="28" />
            <div class="grow">
              <strong>Taglift</strong>
              <div class="clip note">{status.data?.site ?? "…"}</div>
            </div>
          </div>
          <nav aria-label="Pages">
            {listed.map((page) => (
              <a key={page.id} href={href([page.id])} aria-current={page.id === id ? "page" : undefined}>
                <Icon name={page.icon} />
                {page.title}
                {page.id === "overview" && problems > 0 && (
                  <Badge tone="warn">
                    {problems > 99 ? "99+" : problems}
                    <span class="unseen"> problems</span>
                  </Badge>
                )}
              </a>
            ))}
          </nav>
          <div class="side-foot">
            <Button kind="quiet" icon="theme" onClick={switchTheme}>
              Light or dark
            </Button>
            <UserMenu />
          </div>
        </header>
        <div class="content">
          {!online && (
            <Notice tone="bad" title="The gateway does not answer">
              What you see is the last that was heard. Trying again every second; the gateway does not need this page to go on collecting.
            </Notice>
          )}
          <main ref={main} tabIndex={0} class={online ? undefined : "offline"}>
            <Guarded key={id} View={pages.find((page) => page.id === id)?.View ?? Missing} />
          </main>
          <DraftBar />
        </div>
      </div>
    </StatusContext.Provider>
  );
}

/** Keeps a fault in one page from taking the others with it. */
function Guarded({ View }: { View: ComponentType }) {
  const [error, reset] = useErrorBoundary((cause) => reportError(cause));
  if (!error) return <View />;
  return (
    <Page title="This page has failed">
      <Notice tone="bad" action={<Button onClick={reset}>Try again</Button>}>
        {messageOf(error)}
      </Notice>
    </Page>
  );
}

function Missing() {
  return (
    <Page title="Not found">
      <Empty title="There is no such page" action={<Button href={href([])}>Go to the overview</Button>} />
    </Page>
  );
}
