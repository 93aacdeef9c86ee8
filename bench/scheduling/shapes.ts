import { type AnyJobGraph, type Distribution, JOB_GRAPH_VERSION, type JobEdge } from "../../src/planner/job-graph.js";

/** A job with ten tasks for each of the cluster's slots. */
export interface Shape {
  readonly name: string;
  /** One task in a hundred fails once, and one task manager in a hundred is replaced. */
  readonly hasFailures?: boolean;
  graph(slots: number): AnyJobGraph;
}

type Link = readonly [from: number, to: number, exchange: JobEdge["exchange"], kind: Distribution["kind"]];

const VERTICES = 10;
const KEY_GROUPS = 2 ** 15;

const chain = (exchange: JobEdge["exchange"], kind: Distribution["kind"], length = VERTICES): Link[] =>
  Array.from({ length: length - 1 }, (_, from) => [from, from + 1, exchange, kind]);

/** Five shuffled vertices that run at once. Each has a blocking input from outside, and the last also one from inside. */
const ONE_REGION: Link[] = [
  ...chain("pipelined", "hash", 5),
  ...[0, 1, 2, 3, 4].map((to): Link => [5 + to, to, "blocking", "forward"]),
  [0, 4, "blocking", "forward"],
];

const PAIRS = chain("blocking", "forward").map(([from, to]): Link => [
  from,
  to,
  from % 2 === 0 ? "pipelined" : "blocking",
  "forward",
]);

export const SHAPES: readonly Shape[] = [
  { name: "one-stage", graph: (slots) => graphOf(1, () => ({ parallelism: VERTICES * slots }), []) },
  { name: "shuffles", graph: (slots) => batch(slots, chain("blocking", "hash")) },
  { name: "one-region", graph: (slots) => batch(slots, ONE_REGION) },
  {
    name: "two-groups",
    graph: (slots) => graphOf(VERTICES, (id) => ({ parallelism: slots, slotSharingGroup: `${id % 2}` }), PAIRS),
  },
  { name: "failures", hasFailures: true, graph: (slots) => batch(slots, chain("blocking", "forward")) },
  { name: "keyed-stream", graph: (slots) => stream(slots, "key-group") },
  { name: "stream-regions", graph: (slots) => stream(slots, "forward") },
];

function batch(parallelism: number, links: readonly Link[]): AnyJobGraph {
  return graphOf(VERTICES, () => ({ parallelism }), links);
}

function stream(parallelism: number, kind: "key-group" | "forward"): AnyJobGraph {
  const vertexOf = (id: number): object => {
    const identity = { uid: `${id}`, shape: {} };
    return {
      streaming: true,
      parallelism,
      maxParallelism: KEY_GROUPS,
      input:
        id === 0 ? { kind: "stream-source", identity, replayable: true, watermark: null } : { kind: "stream-edges" },
      operators: id > 0 && kind === "key-group" ? [{ kind: "group-aggregate", identity }] : [],
      sink: id === VERTICES - 1 ? { kind: "stream-table", index: 0, identity, connector: "none" } : null,
    };
  };
  const graph = graphOf(VERTICES, vertexOf, chain("pipelined", kind));
  const whenUnequal = kind === "forward" ? ({ kind: "rebalance" } as const) : undefined;
  return { ...graph, edges: graph.edges.map((edge) => ({ ...edge, whenUnequal })), keyGroups: KEY_GROUPS };
}

/** It has only what a job manager looks at, since no task runs. */
function graphOf(vertices: number, vertexOf: (id: number) => object, links: readonly Link[]): AnyJobGraph {
  const common = { slotSharingGroup: "default", operators: [], sink: null };
  return {
    version: JOB_GRAPH_VERSION,
    name: "scheduling",
    context: { timeZone: "UTC", startMs: 0 },
    settings: {},
    vertices: Array.from({ length: vertices }, (_, id) => ({ id, name: `${id}`, ...common, ...vertexOf(id) })),
    edges: links.map(([from, to, exchange, kind], id) => ({
      id,
      from,
      to,
      exchange,
      distribution: { kind },
      types: [],
    })),
  } as unknown as AnyJobGraph;
}
