import { useState } from "preact/hooks";
import { count } from "../format";
import { useAction, useEditor } from "../hooks";
import { Badge, Button, Dialog, Notice, SelectField, Table, TextField } from "../kit";
import { AddColumn } from "./CellInput";
import { useSources, useSuggestions } from "./suggestions";
import { columns, filled, type Problem, problemAt, type Sample, titleOf, useTrial } from "./trial";

export interface Rule {
  match: string;
  source?: string;
  when?: Record<string, string>;
  set?: Record<string, string>;
}

interface Matches {
  problems?: Problem[];
  tags: number;
  earlier: number;
  samples: Sample[];
}

/** Some columns and their texts, on one line or more. */
export function Cells({ cells = {} }: { cells?: Record<string, string> }) {
  return (
    <div class="mapping-cells">
      {Object.entries(cells).map(([column, text]) => (
        <span key={column}>
          <span class="muted">{column.replaceAll("_", " ")}</span> {text}
        </span>
      ))}
    </div>
  );
}

/** Edits the rule at an index, or adds one after the last. */
export function RuleDialog({ rules, index, onClose }: { rules: Rule[]; index: number; onClose(): void }) {
  const old = rules[index];
  const [match, setMatch] = useState(old?.match ?? "");
  const [source, setSource] = useState(old?.source ?? "");
  const [when, setWhen] = useState(old?.when ?? {});
  const [set, setSet] = useState<Record<string, string>>({ name: "", asset: "", property: "", unit: "", ...old?.set });
  const sources = useSources();
  const suggestions: Record<string, string[] | undefined> = useSuggestions();
  const conditions = filled(when);
  const rule: Rule = { match, source: source || undefined, when: Object.keys(conditions).length ? conditions : undefined, set: filled(set) };
  const trial = useTrial<Matches>("/rules/try", { rule, number: index + 1 });
  const problems = match ? trial.data?.problems : undefined;
  const edit = useEditor();
  const action = useAction();
  const save = async () => {
    const value = old ? rules.map((other, i) => (i === index ? rule : other)) : [...rules, rule];
    const work = async () => {
      const checked = await edit<Matches>("POST", "/rules/try", { rule, number: index + 1 });
      if (checked.problems) throw new Error(checked.problems.map((p) => `${titleOf(p.key?.replace(/^set\./, "") ?? "")}: ${p.message}`).join("\n"));
      await edit("PUT", "/draft/config/rules", { value });
    };
    if (await action.run(work)) onClose();
  };
  const placeholders = [...match.matchAll(/\{(\w+)(?:\.\.\.)?\}/g)].map((found) => `{${found[1]}}`);
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button submit kind="primary" busy={action.busy}>
        Save the rule
      </Button>
    </>
  );
  return (
    <Dialog wide title={old ? `Rule ${index + 1}` : "Add a rule"} actions={actions} onSubmit={save} onClose={onClose}>
      <Notice tone="bad">{action.error ?? trial.error}</Notice>
      <div class="mapping-match">
        <TextField
          mono
          required
          autofocus
          label="Addresses that match"
          placeholder="plant/{machine}#/{signal}"
          hint="{name} stands for one part of the address, {name...} for several, and * and ** for the same without a name."
          error={problemAt(problems, "match")}
          value={match}
          onInput={setMatch}
        />
        <SelectField label="Source" value={source} choices={[["", "Any source"], ...sources]} error={problemAt(problems, "source")} onChange={setSource} />
      </div>
      <div class="mapping-fields">
        {Object.entries(when).map(([name, text]) => (
          <TextField key={name} mono label={`Only if ${name} matches`} value={text} error={problemAt(problems, `when.${name}`)} onInput={(text) => setWhen({ ...when, [name]: text })} />
        ))}
        {Object.entries(set).map(([column, text]) => (
          <TextField
            key={column}
            label={titleOf(column)}
            value={text}
            suggestions={[...placeholders, ...(suggestions[column]?.slice(0, 1000) ?? [])]}
            error={problemAt(problems, `set.${column}`)}
            onInput={(text) => setSet({ ...set, [column]: text })}
          />
        ))}
      </div>
      <div class="row">
        <AddColumn choices={columns.filter((column) => !(column in set))} onAdd={(column) => setSet({ ...set, [column]: "" })} />
        <span class="note grow">These may use {[...placeholders, "{source}", "{address}"].join(", ")}.</span>
      </div>
      {trial.data && <Samples matches={trial.data} typed={match !== ""} onPick={(s) => (setMatch(s.address.replace(/[{}]/g, "$&$&")), setSource(s.source))} />}
    </Dialog>
  );
}

function Samples({ matches, typed, onPick }: { matches: Matches; typed: boolean; onPick(sample: Sample): void }) {
  const { tags, earlier, samples } = matches;
  return (
    <>
      <div class="row" role="status">
        {typed && <Badge tone={tags ? "good" : "warn"}>{`Matches ${count(tags, "tag")}`}</Badge>}
        {earlier > 0 && <span class="muted">{`An earlier rule takes ${count(earlier, "more tag")}.`}</span>}
        {tags === 0 && <span class="muted">{samples.length ? "These are some of the addresses that there are." : "No tag is in the table or has been heard yet."}</span>}
      </div>
      {samples.length > 0 && (
        <div class="mapping-signals">
          <Table label="Sample tags" headings={["Source", "Address", tags ? "Gets" : ""]}>
            {samples.map((s, i) => (
              <tr key={i}>
                <td>{s.source}</td>
                <td class="wrap mono">{s.address}</td>
                <td class={tags ? "wrap" : "actions"}>
                  {tags ? (
                    <Cells cells={s.cells} />
                  ) : (
                    <Button small label={`Start from this: ${s.address}`} onClick={() => onPick(s)}>
                      Start from this
                    </Button>
                  )}
                </td>
              </tr>
            ))}
          </Table>
        </div>
      )}
    </>
  );
}
