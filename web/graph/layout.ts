import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from "@dagrejs/dagre";
import type { JobModel } from "../api/model.js";

const VERTEX = { width: 212, height: 114 };
const EDGE_LABEL = { width: 60, height: 16, labelpos: "c" } as const;
/** Around a region's vertices. Its name is at the top. */
const PADDING = { side: 12, top: 28 };

export interface Box {
  readonly left: number;
  readonly top: number;
  readonly width: number;
  readonly height: number;
}

/** Each list is in the order of the job's. */
export interface GraphLayout {
  readonly width: number;
  readonly height: number;
  readonly vertices: readonly Box[];
  readonly regions: readonly Box[];
  readonly edges: readonly { readonly path: string; readonly label: Point }[];
}

/** Equal for jobs that have the same layout. */
export function shapeOf({ vertices, edges, regions }: JobModel): string {
  return JSON.stringify([vertices.length, edges, regions.map((group) => group.vertices)]);
}

export function layOut({ vertices, edges, regions }: JobModel): GraphLayout {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ compound: true, multigraph: true });
  graph.setGraph({ rankdir: "LR", nodesep: 24, edgesep: 28, ranksep: 24, marginx: 4, marginy: 6 });
  for (const { id } of vertices) graph.setNode(`v${id}`, { ...VERTEX });
  regions.forEach((group, index) => {
    graph.setNode(`r${index}`, { width: 0, height: 0 });
    for (const id of group.vertices) graph.setParent(`v${id}`, `r${index}`);
  });
  edges.forEach(({ from, to }, index) => graph.setEdge(`v${from}`, `v${to}`, { ...EDGE_LABEL }, `e${index}`));
  layout(graph, { useDynamic: false });

  const boxOf = (id: number): Box => {
    const { x = 0, y = 0 } = graph.node(`v${id}`);
    return { left: x - VERTEX.width / 2, top: y - VERTEX.height / 2, ...VERTEX };
  };
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    vertices: vertices.map(({ id }) => boxOf(id)),
    regions: regions.map((group) => around(group.vertices.map(boxOf))),
    edges: edges.map(({ from, to }, index) => {
      const { points = [], x = 0, y = 0 } = graph.edge(`v${from}`, `v${to}`, `e${index}`);
      const [source, target] = [boxOf(from), boxOf(to)];
      // An edge leaves by the right side and arrives by the left, wherever Dagre has it meet the box.
      const start = { x: source.left + source.width, y: onSide(source, points[0].y) };
      const end = { x: target.left, y: onSide(target, points.at(-1)!.y) };
      // A long edge keeps to the points that lead it around other vertices.
      const before = points.filter((point) => point.x > start.x + EDGE_LABEL.width && point.x < x);
      const after = points.filter((point) => point.x > x && point.x < end.x - EDGE_LABEL.width);
      const rises = Math.min(start.y, end.y) < y - 4;
      return {
        path: curveThrough([start, ...before, { x, y }, ...after, end]),
        label: { x, y: y + (rises ? 15 : -7) },
      };
    }),
  };
}

function around(boxes: readonly Box[]): Box {
  const left = Math.min(...boxes.map((box) => box.left)) - PADDING.side;
  const top = Math.min(...boxes.map((box) => box.top)) - PADDING.top;
  const right = Math.max(...boxes.map((box) => box.left + box.width)) + PADDING.side;
  const bottom = Math.max(...boxes.map((box) => box.top + box.height)) + PADDING.side;
  return { left, top, width: right - left, height: bottom - top };
}

function onSide({ top, height }: Box, y: number): number {
  return Math.min(Math.max(y, top + 20), top + height - 20);
}

/** It is level at each point. */
function curveThrough(points: readonly Point[]): string {
  return points
    .map(({ x, y }, index) => {
      if (index === 0) return `M${x},${y}`;
      const previous = points[index - 1];
      const middle = (previous.x + x) / 2;
      return `C${middle},${previous.y} ${middle},${y} ${x},${y}`;
    })
    .join(" ");
}
