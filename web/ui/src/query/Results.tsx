import { useMemo, useState } from "preact/hooks";
import { count, dateTime, number } from "../format";
import { Card, Empty, Pager, Segments, SelectField, Table } from "../kit";
import { Chart } from "../tags/trend/Chart";
import "../tags/trend/trend.css";
import type { Answer, Cell } from "./model";
import { type Bar, numberColumns, plotOf, shown } from "./plot";

const pageSize = 100;

export function Results({ answer, view, onView }: { answer: Answer; view: string; onView(view: string): void }) {
  const numbers = useMemo(() => numberColumns(answer), [answer]);
  const [wanted, setWanted] = useState("");
  const column = numbers.includes(wanted) ? wanted : numbers[0];
  const { rows, total, ms } = answer;
  const lead = `${count(total, "row")} in ${number(ms)} ms${rows.length < total ? `, of which the first ${number(rows.length)} are here` : ""}.`;
  const actions = total > 0 && (
    <>
      {view === "Chart" && numbers.length > 1 && <SelectField hideLabel label="Column to draw" value={column ?? ""} choices={numbers} onChange={setWanted} />}
      <Segments label="Show the results as" value={view} choices={["Table", "Chart"]} onChange={onView} />
    </>
  );
  return (
    <Card title="Results" lead={<span role="status">{lead}</span>} actions={actions} flush={view === "Table"}>
      {total === 0 ? (
        <Empty icon="search" title="Nothing matches">
          Try a longer time or another stream. The examples use the terms of the default template, so a site with another one needs that one's.
        </Empty>
      ) : view === "Table" ? (
        <Rows answer={answer} />
      ) : column ? (
        <Picture answer={answer} column={column} />
      ) : (
        <Empty icon="info" title="There is no number to draw">
          A chart needs a column of numbers. With a column of times it has lines, and otherwise bars.
        </Empty>
      )}
    </Card>
  );
}

function Rows({ answer }: { answer: Answer }) {
  const [page, setPage] = useState({ answer, offset: 0 });
  const offset = page.answer === answer ? page.offset : 0;
  return (
    <>
      <Table tall label="Results" headings={answer.columns}>
        {answer.rows.slice(offset, offset + pageSize).map((row, i) => (
          <tr key={i}>
            {row.map((cell, j) => (
              <Value key={j} cell={cell} />
            ))}
          </tr>
        ))}
      </Table>
      <Pager offset={offset} size={pageSize} total={answer.rows.length} onChange={(offset) => setPage({ answer, offset })} />
    </>
  );
}

function Value({ cell }: { cell: Cell }) {
  if (cell.kind === "time" && !Number.isNaN(Date.parse(cell.text ?? ""))) {
    return (
      <td class="figure" title={cell.text}>
        {dateTime(cell.text ?? "")}
      </td>
    );
  }
  return <td class={cell.kind === "number" ? "figure" : cell.kind === "name" ? "wrap mono" : "wrap"}>{shown(cell)}</td>;
}

function Picture({ answer, column }: { answer: Answer; column: string }) {
  const plot = useMemo(() => plotOf(answer, column), [answer, column]);
  return (
    <>
      {"bars" in plot ? <Bars label={column} bars={plot.bars} /> : <Chart label={`${column} over time`} series={plot.lines} gaps={noGaps} from={plot.from} to={plot.to} />}
      {plot.left > 0 && <p class="note">There is no room for {count(plot.left, "bars" in plot ? "more bar" : "more line")}. Name the tags that you want, or sort the rows.</p>}
    </>
  );
}

const noGaps: [] = [];

function Bars({ label, bars }: { label: string; bars: Bar[] }) {
  const [low, high] = [Math.min(0, ...bars.map((bar) => bar.number)), Math.max(0, ...bars.map((bar) => bar.number))];
  const share = (length: number) => `${(100 * length) / (high - low || 1)}%`;
  return (
    <ul class="query-bars" aria-label={label}>
      {bars.map((bar, i) => (
        <li key={i}>
          <span class="clip" title={bar.label}>
            {bar.label}
          </span>
          <span>
            <span class="query-bar" style={{ marginLeft: share(Math.min(bar.number, 0) - low), width: share(Math.abs(bar.number)) }} />
          </span>
          <span class="figure">{bar.text}</span>
        </li>
      ))}
    </ul>
  );
}
