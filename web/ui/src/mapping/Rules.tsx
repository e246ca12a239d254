import { useState } from "preact/hooks";
import { useAdmin } from "../access/session";
import { send } from "../api";
import { count } from "../format";
import { useAction, useLoad } from "../hooks";
import { Badge, Button, Card, Confirm, Empty, Loaded, Notice, Table } from "../kit";
import { Cells, type Rule, RuleDialog } from "./RuleDialog";

interface Counted {
  rule: Rule;
  tags: number | null;
}

export function Rules() {
  const load = useLoad<{ rules: Counted[] }>("/rules", 10_000);
  return <Loaded load={load}>{({ rules }) => <List counted={rules} />}</Loaded>;
}

function List({ counted }: { counted: Counted[] }) {
  const admin = useAdmin();
  const [editing, setEditing] = useState<number | "new">();
  const [deleting, setDeleting] = useState<number>();
  const action = useAction();
  const rules = counted.map((c) => c.rule);
  const save = (list: Rule[]) => send("PUT", "/draft/config/rules", { value: list.length ? list : null });
  const swap = (a: number, b: number) => action.busy || action.run(() => save(rules.map((rule, i) => (i === a ? rules[b] : i === b ? rules[a] : rule) ?? rule)));
  const add = admin && (
    <Button kind="primary" icon="plus" onClick={() => setEditing("new")}>
      Add a rule
    </Button>
  );
  return (
    <>
      <Notice tone="bad">{action.error}</Notice>
      {rules.length === 0 ? (
        <Card>
          <Empty icon="filter" title="No rules yet" action={add}>
            A rule gives every tag whose address fits a pattern its name, asset, property or unit. It also covers tags that turn up later.
          </Empty>
        </Card>
      ) : (
        <Card flush title={count(rules.length, "rule")} lead="A tag takes the first rule that matches, for what its row and its equipment type leave empty." actions={add}>
          <Table label="Rules" headings={["No.", "Matches", "Sets", "Takes", ...(admin ? [""] : [])]}>
            {counted.map(({ rule, tags }, i) => (
              <tr key={i}>
                <td class="figure muted">{i + 1}</td>
                <td class="wrap">
                  <code>{rule.match}</code>
                  <div class="note">{[rule.source ?? "any source", ...Object.entries(rule.when ?? {}).map(([name, text]) => `${name} is ${text}`)].join(", ")}</div>
                </td>
                <td class="wrap">
                  <Cells cells={rule.set} />
                </td>
                <td>{tags !== null && <Badge tone={tags ? "good" : "warn"}>{count(tags, "tag")}</Badge>}</td>
                {admin && (
                  <td class="actions">
                    <Button small kind="quiet" icon="up" label={`Move rule ${i + 1} up`} disabled={i === 0} onClick={() => swap(i, i - 1)} />
                    <Button small kind="quiet" icon="down" label={`Move rule ${i + 1} down`} disabled={i === rules.length - 1} onClick={() => swap(i, i + 1)} />
                    <Button small kind="quiet" icon="edit" label={`Edit rule ${i + 1}`} onClick={() => setEditing(i)} />
                    <Button small kind="quiet" icon="trash" label={`Delete rule ${i + 1}`} onClick={() => setDeleting(i)} />
                  </td>
                )}
              </tr>
            ))}
          </Table>
        </Card>
      )}
      {editing !== undefined && <RuleDialog rules={rules} index={editing === "new" ? rules.length : editing} onClose={() => setEditing(undefined)} />}
      {deleting !== undefined && (
        <Confirm danger title={`Delete rule ${deleting + 1}?`} verb="Delete" onConfirm={() => save(rules.filter((_, i) => i !== deleting))} onClose={() => setDeleting(undefined)}>
          <p>
            Tags that match <code>{rules[deleting]?.match}</code> lose what it sets, once you apply the draft.
          </p>
        </Confirm>
      )}
    </>
  );
}
