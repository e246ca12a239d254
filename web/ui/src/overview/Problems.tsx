import { useState } from "preact/hooks";
import { messageOf } from "../api";
import { count, number } from "../format";
import { Button, Card, Icon } from "../kit";
import { href } from "../router";
import type { Problem, Status } from "../status";

const firstFew = 3;

/** Where a problem is mended. */
function placeOf({ about, name }: Problem): [text: string, address: string] | undefined {
  switch (about) {
    case "source":
    case "sink":
      return ["Connections", href(["connections"])];
    case "tag":
      return ["Tags", href(["tags"], { source: name, filter: "bad" })];
    case "backlog":
      return ["Replay", href(["data", "replay"])];
    case "stream":
      return ["Streams", href(["streams"])];
    case "configuration":
      return ["History", href(["system", "history"])];
    case "fleet":
      return ["Fleet", href(["fleet"])];
    case "store":
      return ["Settings", href(["system", "settings"])];
  }
}

const subjects: Record<string, string> = { source: "Source", tag: "Source", sink: "Sink", backlog: "Sink", stream: "Stream" };

export function Problems({ status }: { status: Status }) {
  const [all, setAll] = useState(false);
  if (status.problem_count === 0) return null;
  const shown = all ? status.problems : status.problems.slice(0, firstFew);
  const more = status.problem_count > firstFew && (
    <Button small onClick={() => setAll(!all)}>
      {all ? "Show fewer" : "Show more"}
    </Button>
  );
  return (
    <Card title={count(status.problem_count, "problem")} actions={more} flush>
      <ul class="overview-problems">
        {shown.map((problem, i) => {
          const place = placeOf(problem);
          return (
            <li key={i} class={problem.about === "tag" ? "warn" : "bad"}>
              <Icon name="warning" />
              <div class="notice-text">
                {problem.name && subjects[problem.about] && <strong>{`${subjects[problem.about]} ${problem.name}: `}</strong>}
                {subjects[problem.about] ? problem.cause : messageOf(problem.cause)}
                {problem.remedy && <div class="muted">{messageOf(problem.remedy)}.</div>}
              </div>
              {place && (
                <Button small href={place[1]}>
                  {place[0]}
                </Button>
              )}
            </li>
          );
        })}
        {all && status.problem_count > shown.length && <li class="muted">And {number(status.problem_count - shown.length)} more.</li>}
      </ul>
    </Card>
  );
}
