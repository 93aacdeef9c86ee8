import type { JobShape } from "../../../src/planner/regions.js";

export type NamedShape = JobShape & { names: string[] };

/** `shape({ a: 2, b: 1 }, ["a blocking gather b"])`. A vertex is its parallelism, or that and its sharing group. */
export function shape(vertices: Record<string, number | [number, string]>, edges: string[]): NamedShape {
  const names = Object.keys(vertices);
  return {
    names,
    vertices: Object.values(vertices).map((vertex, id) => {
      const [parallelism, slotSharingGroup] = typeof vertex === "number" ? [vertex, "default"] : vertex;
      return { id, parallelism, slotSharingGroup };
    }),
    edges: edges.map((edge, id) => {
      const [from, exchange, kind, to] = edge.split(" ");
      return { id, from: names.indexOf(from), to: names.indexOf(to), exchange, distribution: { kind } } as never;
    }),
  };
}
