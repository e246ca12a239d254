import { bytes, count, number } from "../format";
import { Badge, Button, Notice, Table, type Tone } from "../kit";
import { type Estimate, listed, type Problem, type Review } from "./types";

export function Problems({ tone, title, problems }: { tone: Tone; title: string; problems?: Problem[] }) {
  if (!problems) return null;
  return (
    <Notice tone={tone} title={title}>
      <ul class="changes-list">
        {problems.map((p, i) => (
          <li key={i}>
            {p.file && <code>{p.line ? `${p.file}, line ${p.line}` : p.file}: </code>}
            {p.text}
          </li>
        ))}
      </ul>
    </Notice>
  );
}

const actions = [
  ["added", "Starts", "good"],
  ["restarted", "Restarts", "warn"],
  ["removed", "Stops", "bad"],
  ["unchanged", "Runs on", "plain"],
] as const;

/** What is started, restarted and stopped, and what is not interrupted. */
export function Effects({ review }: { review: Review }) {
  const { before, after } = review;
  const sizes = [
    ...(before.tags === after.tags ? [] : [`${count(after.tags, "tag")} in the table, from ${number(before.tags)}`]),
    ...(before.rules === after.rules ? [] : [`${count(after.rules, "rule")}, from ${number(before.rules)}`]),
  ];
  const rows: [string, Tone, string][] = actions.map(([action, title, tone]) => {
    const parts = (review.effects ?? []).filter((effect) => effect.action === action);
    const kinds = ["source", "stream", "sink"].flatMap((kind) => {
      const names = parts.filter((part) => part.kind === kind).map((part) => part.name);
      if (!names.length) return [];
      return names.length > 12 ? count(names.length, kind) : `the ${kind}${names.length > 1 ? "s" : ""} ${listed(names)}`;
    });
    return [title, tone, kinds.join("; ")];
  });
  rows.splice(3, 0, ["Mapping", "info", sizes.join("; ")]);
  return (
    <section class="changes-part" aria-label="What happens">
      <h3>What happens</h3>
      {!review.effects?.some((effect) => effect.action === "restarted" || effect.action === "removed") && <p class="muted">Nothing is interrupted.</p>}
      {rows.map(
        ([title, tone, text]) =>
          text && (
            <p key={title} class="changes-effect">
              <Badge tone={tone}>{title}</Badge> <span>{text}</span>
            </p>
          ),
      )}
    </section>
  );
}

function basis(e: Estimate): string {
  return [
    e.measured && `Measured for ${listed(e.measured)}.`,
    e.polled && `Every tag at each poll for ${listed(e.polled)}.`,
    e.unknown && `Not counted, as no rate is known yet: ${listed(e.unknown)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Each sink's bytes a day, and batching where that would help. */
export function Traffic({ estimates, onBatch }: { estimates: Estimate[]; onBatch?(estimate: Estimate): unknown }) {
  return (
    <section class="changes-part" aria-label="Data sent">
      <h3>Data sent</h3>
      <div class="card card-flush">
        <Table label="Data sent by each sink" headings={["Sink", "A day", "Rate", ...(estimates.some((e) => e.offer) ? ["With batching"] : [])]}>
          {estimates.map((e) => (
            <tr key={e.sink}>
              <td>{e.sink}</td>
              <td class="figure">
                <strong>{e.measured || e.polled ? `${e.unknown ? "over" : "about"} ${bytes(e.bytes_per_day)}` : "not known yet"}</strong>
              </td>
              <td class="muted wrap">{basis(e) || "No source writes what it reads."}</td>
              {e.offer && (
                <td class="actions">
                  <span>about {bytes(e.offer.bytes_per_day)}</span>
                  {onBatch && (
                    <Button small label={`Use batching for ${e.sink}`} onClick={() => onBatch(e)}>
                      Use batching
                    </Button>
                  )}
                </td>
              )}
            </tr>
          ))}
        </Table>
      </div>
      <p class="note">
        Estimated by writing sample messages as each sink would, without the broker's own overhead.
        {estimates.some((e) => e.offer) && " Batching sends compressed bundles up to 5 seconds later; whoever receives them must be able to unpack zstd."}
      </p>
    </section>
  );
}
