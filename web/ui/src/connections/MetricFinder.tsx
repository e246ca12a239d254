import { useMemo, useState } from "preact/hooks";
import { count } from "../format";
import { Loading, TextField } from "../kit";
import { ListeningNotice, useHeard } from "./Listening";
import type { FinderProps } from "./model";
import { byName, type Level, levelOf, Tree } from "./Tree";

const ranks = ["group", "edge node", "device"];

/** Says which folders are groups, nodes and devices, and not parts of a metric's name. */
function ranked(level: Level): Level {
  const folders = level.folders.map((folder) => {
    const depth = folder.path.length;
    const inTopic = Array.isArray(folder.all) && (folder.all[0]?.entry.address.split("#")[0]?.split("/").length ?? 0) >= depth;
    return inTopic && typeof folder.level !== "function" ? { ...folder, about: ranks[depth - 1], level: ranked(folder.level) } : folder;
  });
  return { ...level, folders };
}

/** The Sparkplug nodes, devices and metrics that are heard. */
export function MetricFinder({ source, ...picking }: FinderProps) {
  const heard = useHeard(source);
  const [filter, setFilter] = useState("");
  const [level, size] = useMemo(() => {
    const entries = [...heard.entries].sort(([a], [b]) => byName(a, b)).map(([, entry]) => entry);
    const leaves = entries
      .filter((entry) => entry.address.toLowerCase().includes(filter.trim().toLowerCase()))
      .map((entry) => ({ entry, path: [...entry.address.replace("#", "/").split("/"), ...(entry.member?.split(".") ?? [])] }));
    return [ranked(levelOf(leaves, 0)), leaves.length] as const;
  }, [heard.entries, filter]);
  return (
    <>
      <div class="row">
        <p class="muted grow">Every metric is collected in any case. Tick those that you want to give a name, an asset or a unit.</p>
        <TextField label="Filter the metrics" hideLabel type="search" placeholder={`Filter ${count(heard.entries.size, "metric")}`} value={filter} onInput={setFilter} />
      </div>
      <ListeningNotice heard={heard} />
      {heard.entries.size === 0 && !heard.ended && <Loading>Listening. A node appears when it next sends something.</Loading>}
      {heard.entries.size > 0 && (
        <div class="connections-box connections-pane">
          <Tree key={filter} level={level} openTo={size < 100 ? Infinity : 1} {...picking} />
        </div>
      )}
    </>
  );
}
