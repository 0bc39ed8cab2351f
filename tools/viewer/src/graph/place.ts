// Places the boxes and routes the links of one level of the graph.
import dagre from "@dagrejs/dagre";

export interface Point {
  x: number;
  y: number;
}
export interface Size {
  width: number;
  height: number;
}
export type Rect = Point & Size;

/** Ends are indices of boxes. */
export interface Link {
  from: number;
  to: number;
  labelWidth: number;
}

export interface Route {
  points: Point[];
  label: Point;
}

export interface Placement extends Size {
  boxes: Rect[];
  routes: Route[];
}

/** Past this many boxes and links, dagre takes longer than a person will wait. */
const dagreLimit = 400;

function placeInLayers(sizes: Size[], links: Link[]): Placement {
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  const frame = { nodesep: 24, edgesep: 14, ranksep: 22, width: 0, height: 0 };
  graph.setGraph(frame);
  // dagre writes its results into these objects.
  const centres = sizes.map((size) => ({ ...size, x: 0, y: 0 }));
  centres.forEach((centre, index) => graph.setNode(String(index), centre));
  const edges = links.map(({ from, to, labelWidth }, index) => {
    const edge = { width: labelWidth, height: 14, labelpos: "c" as const, x: 0, y: 0, points: [] as Point[] };
    graph.setEdge(String(from), String(to), edge, String(index));
    return edge;
  });
  dagre.layout(graph);
  return {
    width: frame.width,
    height: frame.height,
    boxes: centres.map(({ x, y, width, height }) => ({ x: x - width / 2, y: y - height / 2, width, height })),
    routes: edges.map(({ x, y, points }) => ({ points, label: { x, y } })),
  };
}

function routeBetween(from: Rect, to: Rect): Route {
  const start = { x: from.x + from.width / 2, y: from.y + from.height };
  const end = { x: to.x + to.width / 2, y: to.y };
  const label = { x: start.x, y: start.y + 18 };
  if (start.x === end.x && end.y > start.y && end.y - start.y <= 2 * columnGap.y)
    return { points: [start, end], label };
  const lane = start.x + from.width / 2 + columnGap.x / 2;
  const above = end.y - 18;
  return { points: [start, label, { x: lane, y: label.y }, { x: lane, y: above }, { x: end.x, y: above }, end], label };
}

const columnGap = { x: 56, y: 40 };

/** Linear time: the boxes in the order they run, wrapped into columns that fill about a square. */
function placeInColumns(sizes: Size[], links: Link[]): Placement {
  const area = sizes.reduce((sum, size) => sum + (size.width + columnGap.x) * (size.height + columnGap.y), 0);
  const columns: Rect[][] = [];
  let y = Infinity;
  for (const size of sizes) {
    if (y > Math.sqrt(area)) {
      columns.push([]);
      y = 0;
    }
    columns.at(-1)?.push({ ...size, x: 0, y });
    y += size.height + columnGap.y;
  }
  let left = 0;
  let height = 0;
  for (const column of columns) {
    const width = Math.max(...column.map((box) => box.width));
    for (const box of column) {
      box.x = left + (width - box.width) / 2;
      height = Math.max(height, box.y + box.height);
    }
    left += width + columnGap.x;
  }
  const boxes = columns.flat();
  const routes = links.map(({ from, to }) => routeBetween(boxes[from] as Rect, boxes[to] as Rect));
  return { width: left - columnGap.x, height, boxes, routes };
}

const remembered = new Map<string, Placement>();

/** Levels of the same form, such as the blocks of an unrolled network, are placed once. */
export function place(sizes: Size[], links: Link[]): Placement {
  if (sizes.length === 0 || sizes.length + links.length > dagreLimit) return placeInColumns(sizes, links);
  const key = JSON.stringify([sizes, links]);
  let placement = remembered.get(key);
  if (!placement) {
    try {
      placement = placeInLayers(sizes, links);
    } catch {
      // dagre gives up on some graphs with parallel edges.
      placement = placeInColumns(sizes, links);
    }
    if (remembered.size >= 256) remembered.clear();
    remembered.set(key, placement);
  }
  return placement;
}
