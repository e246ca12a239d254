export interface GraphNode {
  /** The index of the node that links to it, or -1. */
  parent: number;
  link?: string;
  predicate?: string;
  text: string;
  literal?: boolean;
}

const rowHeight = 40;
const boxHeight = 28;
/** By depth: where a box starts, and how many characters it holds. */
const lanes = [
  { x: 2, fits: 14 },
  { x: 290, fits: 30 },
  { x: 600, fits: 22 },
] as const;

interface Box {
  node: GraphNode;
  text: string;
  x: number;
  y: number;
  width: number;
}

/** Keeps both ends, as that is where names differ. */
const shorten = (text: string, fits: number) => (text.length > fits ? `${text.slice(0, fits / 2 - 1)}…${text.slice(-fits / 2)}` : text);

/** Gives each leaf a row, and puts every other node in the middle of those that it links to. */
function layOut(nodes: GraphNode[]): { boxes: Box[]; rows: number } {
  const boxes: Box[] = [];
  let rows = 0;
  const place = (parent: number, depth: number): number[] =>
    nodes.flatMap((node, i) => {
      if (node.parent !== parent) return [];
      const lane = lanes[depth] ?? lanes[2];
      const below = place(i, depth + 1);
      const y = below.length ? (Math.min(...below) + Math.max(...below)) / 2 : (rows++ + 0.5) * rowHeight;
      const text = shorten(node.text, lane.fits);
      boxes[i] = { node, text, x: lane.x, y, width: Math.max(44, 20 + 7.4 * text.length) };
      return [y];
    });
  place(-1, 0);
  return { boxes, rows };
}

/** A reading as boxes and arrows. */
export function Graph({ nodes }: { nodes: GraphNode[] }) {
  const { boxes, rows } = layOut(nodes);
  const width = Math.max(...boxes.map((box) => box.x + box.width), 300) + 2;
  const said = nodes.flatMap((node) => (node.parent < 0 ? [] : [`${nodes[node.parent]?.text}, ${node.link}: ${node.text}.`])).join(" ");
  return (
    <svg class="mapping-graph" role="img" aria-label={`The value as a graph. ${said}`} viewBox={`0 0 ${width} ${rows * rowHeight}`} style={{ maxWidth: width }}>
      {boxes.map((box, i) => {
        const from = boxes[box.node.parent];
        return (
          <g key={i} class={box.node.literal ? "literal" : from ? "thing" : "root"}>
            {from && <Arrow from={from} to={box} />}
            <rect x={box.x} y={box.y - boxHeight / 2} width={box.width} height={boxHeight} rx={box.node.literal ? 4 : boxHeight / 2} />
            <text x={box.x + box.width / 2} y={box.y}>
              <title>{box.node.text}</title>
              {box.text}
            </text>
          </g>
        );
      })}
    </svg>
  );
}

function Arrow({ from, to }: { from: Box; to: Box }) {
  const start = from.x + from.width;
  const bend = Math.min(start + 70, to.x - 66);
  const middle = (start + bend) / 2;
  return (
    <>
      <path d={`M${start} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${bend} ${to.y}H${to.x - 1}m-6 -4l6 4l-6 4`} />
      <text class="link" x={to.x - 10} y={to.y - 10}>
        <title>{to.node.predicate}</title>
        {shorten(to.node.link ?? "", 18)}
      </text>
    </>
  );
}
