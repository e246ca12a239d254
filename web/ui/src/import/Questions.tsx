import { useEffect, useState } from "preact/hooks";
import { Badge, Button, Card, Form, TextField } from "../kit";
import { answer, type Ordering, type Question } from "./model";

/** The importer's answers in plain words, by topic. */
const meanings: Record<string, Record<string, string>> = {
  base: { "0": "0 is the first register", "1": "1 is the first register", "40001": "40001 is the first holding register", "40000": "40000 is the first holding register" },
  radix: { "10": "Decimal", "16": "Hexadecimal" },
  table: { hr: "Holding registers", ir: "Input registers", co: "Coils", di: "Discrete inputs" },
  scale: { multiply: "Multiplied by it", divide: "Divided by it", exponent: "Times ten to its power" },
  "byte-order": { ABCD: "ABCD: high word first", CDAB: "CDAB: low word first", BADC: "BADC: bytes swapped", DCBA: "DCBA: all reversed" },
  pairs: { join: "Yes, join them", separate: "No, keep them apart" },
  length: { registers: "Registers", bytes: "Bytes" },
  type: { skip: "Leave these rows out" },
  device: { "1": "Unit 1", skip: "Leave it out" },
  offset: { "0": "Nothing" },
  column: { none: "None" },
};

/** The topics whose choices are only examples, with what to type. */
const typed: Record<string, string> = { type: "Another datatype", device: "Another unit number", offset: "A number" };

const topicOf = (q: Question) => q.id.split(".")[0] ?? "";

export function Questions({ asked, open, canBrowse, ...ordering }: Ordering & { asked: Question[]; open: Question[]; canBrowse: boolean }) {
  const { answers, browse } = ordering.order;
  const isOpen = (q: Question) => open.some((other) => other.id === q.id);
  // The table of columns deals with a file whose columns are not recognised.
  const shown = asked.filter((q) => !q.choices.includes("HEADING") && (isOpen(q) || answers[q.id] || (q.id === "node" && browse)));
  if (shown.length === 0) return null;
  return (
    <Card title="What the file leaves open" lead="A wrong guess would give wrong values that look right. The device's manual has the answers." flush>
      {shown.map((q) => (
        <fieldset key={q.id} class="import-question">
          <legend>
            {q.id === "node" ? "The file has names, and no address that can be read. How are the tags found?" : q.text}{" "}
            {q.line > 0 && <Badge tone={isOpen(q) ? "warn" : "plain"}>Line {q.line}</Badge>}
          </legend>
          {q.id === "node" ? <NodeAnswer {...ordering} examples={q.choices} canBrowse={canBrowse} /> : <Answer {...ordering} question={q} />}
        </fieldset>
      ))}
    </Card>
  );
}

function Radio({ name, text, checked, onChoose }: { name: string; text: string; checked: boolean; onChoose(): void }) {
  return (
    <label class="checkbox import-choice">
      <input type="radio" name={name} checked={checked} onChange={onChoose} />
      {text}
    </label>
  );
}

function Answer({ question, ...ordering }: Ordering & { question: Question }) {
  const topic = topicOf(question);
  const given = ordering.order.answers[question.id] ?? "";
  const choices = question.choices.filter((choice) => choice !== "NUMBER");
  const choose = (text: string) => answer(ordering, { [question.id]: text });
  return (
    <div class="row">
      {choices.map((choice) => (
        <Radio key={choice} name={question.id} text={meanings[topic]?.[choice] ?? choice} checked={given === choice} onChoose={() => choose(choice)} />
      ))}
      {typed[topic] && <Typed label={typed[topic]} value={choices.includes(given) ? "" : given} onGiven={choose} />}
      {topic === "offset" && !given && <Button onClick={() => answer(ordering, { "offset.others": "0" })}>Nothing, for all the rest</Button>}
    </div>
  );
}

function NodeAnswer({ examples, canBrowse, order, change }: Ordering & { examples: string[]; canBrowse: boolean }) {
  const [byPattern, setByPattern] = useState(false);
  const choose = (browse: boolean, node = "") => {
    setByPattern(!browse);
    change({ browse, answers: { ...order.answers, node } });
  };
  if (!canBrowse) return <p class="muted">Tags are found by name on an OPC UA server. Choose an OPC UA source above, or say which column has the addresses.</p>;
  return (
    <div class="stack">
      <div class="row">
        <Radio name="node" text="Look the names up on the server" checked={order.browse} onChoose={() => choose(true)} />
        <Radio name="node" text="Make node IDs from the names" checked={byPattern} onChoose={() => choose(false)} />
      </div>
      {order.browse && <Typed label="Only below this folder" value={order.from} onGiven={(from) => change({ from })} />}
      {byPattern && (
        <>
          <Typed label="Pattern of a node ID" value={order.answers.node ?? ""} suggestions={examples.slice(0, -1)} onGiven={(node) => choose(false, node)} />
          <p class="note">
            Such as <code>{examples[0]}</code> for KEPServerEX, or <code>{examples[1]}</code> for a Siemens PLC.
          </p>
        </>
      )}
    </div>
  );
}

/** An answer that counts once Enter or its button is pressed. */
export function Typed({ label, value, suggestions, onGiven }: { label: string; value: string; suggestions?: string[]; onGiven(text: string): void }) {
  const [text, setText] = useState(value);
  useEffect(() => setText(value), [value]);
  return (
    <Form onSubmit={() => onGiven(text.trim())}>
      <div class="row">
        <TextField label={label} hideLabel placeholder={label} value={text} suggestions={suggestions} onInput={setText} />
        {text !== value && <Button submit>Use</Button>}
      </div>
    </Form>
  );
}
