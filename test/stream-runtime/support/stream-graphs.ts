import { BIGINT } from "../../../src/data/types.js";
import { JOB_GRAPH_VERSION, type StreamJobGraph } from "../../../src/planner/job-graph.js";

export const key = { kind: "column", id: 1, name: "key", type: BIGINT } as const;
export const time = { kind: "column", id: 2, name: "time", type: BIGINT } as const;

export const client = { sink: { kind: "stream-client" } };
export const table = {
  sink: { kind: "stream-table", index: 0, identity: { uid: "sink", shape: {} }, connector: "test", spec: {} },
};

export function source(
  parallelism: number,
  spec: object,
  { uid = "numbers", idleTimeoutMs = 0, replayable = true } = {},
) {
  const watermark = { label: `${uid}.time`, expr: time, idleTimeoutMs };
  const identity = { uid, shape: {} };
  return { parallelism, input: { kind: "stream-source", identity, connector: "test", spec, replayable, watermark } };
}

export function counter(parallelism: number, { uid = "count", keys = "key", ...more }: Record<string, unknown> = {}) {
  return { parallelism, operators: [{ kind: "count", identity: { uid, shape: { keys } }, ...more }] };
}

/** A stream of two BIGINT columns, with edges written as "a key-group b". A batch vertex's edges are blocking. */
export function graphOf(vertices: Record<string, object>, links: string[], settings = {}): StreamJobGraph {
  const names = Object.keys(vertices);
  const isBatch = (name: string) => "isBatch" in vertices[name];
  const edges = links.map((link, id) => {
    const [from, kind, to] = link.split(" ");
    const ends = { from: names.indexOf(from), to: names.indexOf(to) };
    const exchange = isBatch(from) ? "blocking" : "pipelined";
    return { id, ...ends, exchange, distribution: { kind, keys: [0] }, types: [BIGINT, BIGINT] };
  });
  const complete = (name: string, id: number) => {
    const inputs = [edges.filter((edge) => edge.to === id && edge.exchange === "pipelined").map((edge) => edge.id)];
    const columns = { inputColumns: [key, time], outputColumns: [key, time] };
    const common = { id, name, parallelism: 1, slotSharingGroup: "default", operators: [], sink: null, ...columns };
    const stream = isBatch(name)
      ? {}
      : { streaming: true, maxParallelism: 128, input: { kind: "stream-edges", inputs } };
    return { ...common, ...stream, ...vertices[name] };
  };
  const context = { timeZone: "UTC", startMs: 0 };
  const parts = { vertices: names.map(complete), edges };
  return { version: JOB_GRAPH_VERSION, name: "job", context, settings, keyGroups: 128, ...parts } as never;
}

/** Four splits, counted by key into a table. */
export function countingJob(parallelism: number, rows: number | undefined, settings = {}, operator = {}) {
  const vertices = { a: source(parallelism, { splits: 4, rows }), b: { ...counter(parallelism, operator), ...table } };
  return graphOf(vertices, ["a key-group b"], settings);
}

export function sorted(rows: number[][]): number[][] {
  return rows.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
}

/** What splits of these lengths hold. */
export function rowsOfSplits(...lengths: number[]): number[][] {
  const rowsOf = (length: number, split: number) =>
    Array.from({ length }, (_, row) => [row % 7, row * lengths.length + split]);
  return sorted(lengths.flatMap(rowsOf));
}

export function countsOfSplits(...lengths: number[]): number[][] {
  const counts = new Array(7).fill(0);
  return rowsOfSplits(...lengths).map(([key]) => [key, ++counts[key]]);
}
