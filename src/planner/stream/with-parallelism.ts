import { assert, required } from "../../common/assert.js";
import { type AnyVertex, isStreamVertex, type JobEdge, type StreamJobGraph } from "../job-graph.js";

/**
 * The same stream, with the same vertex ids and state, at other parallelisms. `targets` is by vertex id, and a vertex
 * that it leaves out stays as it is. Each target must be from 1 to the vertex's `maxParallelism`.
 */
export function withParallelism(graph: StreamJobGraph, targets: ReadonlyMap<number, number>): StreamJobGraph {
  const vertices = graph.vertices.map((vertex) => resized(vertex, targets.get(vertex.id) ?? vertex.parallelism));
  const tasks = new Map(vertices.map(({ id, parallelism }) => [id, parallelism]));
  const edges = graph.edges.map((edge): JobEdge => {
    if (edge.whenUnequal === undefined) return edge;
    const isEqual = required(tasks, edge.from) === required(tasks, edge.to);
    return { ...edge, distribution: isEqual ? { kind: "forward" } : edge.whenUnequal };
  });
  return { ...graph, vertices, edges };
}

function resized(vertex: AnyVertex, parallelism: number): AnyVertex {
  if (parallelism === vertex.parallelism) return vertex;
  assert(isStreamVertex(vertex), "the batch that feeds a lookup join is not rescaled");
  const fits = Number.isInteger(parallelism) && parallelism >= 1 && parallelism <= vertex.maxParallelism;
  assert(fits, `vertex ${vertex.id} can have ${parallelism} tasks`);
  return { ...vertex, parallelism };
}
