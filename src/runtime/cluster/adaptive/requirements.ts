import { SqlError } from "../../../common/errors.js";
import type { SchedulerKind } from "../../../options/scaling-options.js";
import { type AnyVertex, isStreamVertex, type StreamJobGraph } from "../../../planner/job-graph.js";
import type { Bounds, Requirements } from "../stream-controls.js";

/** The default scheduler is the adaptive one with no room between its bounds. */
export function initialRequirements(graph: StreamJobGraph, scheduler: SchedulerKind): Requirements {
  const boundsOf = (vertex: AnyVertex): Bounds => {
    const { parallelism } = vertex;
    if (scheduler === "default" || !isStreamVertex(vertex)) return { lowerBound: parallelism, upperBound: parallelism };
    return { lowerBound: 1, upperBound: scheduler === "reactive" ? vertex.maxParallelism : parallelism };
  };
  return new Map(graph.vertices.map((vertex) => [vertex.id, boundsOf(vertex)]));
}

export function withChanges(graph: StreamJobGraph, requirements: Requirements, changes: Requirements): Requirements {
  const changed = new Map(requirements);
  for (const [id, bounds] of changes) {
    const vertex = graph.vertices.find((candidate) => candidate.id === id);
    if (vertex === undefined) throw new SqlError(`The job has no vertex ${id}.`);
    changed.set(id, checked(vertex, bounds));
  }
  return changed;
}

function checked(vertex: AnyVertex, bounds: Bounds): Bounds {
  const [least, most] = isStreamVertex(vertex) ? [1, vertex.maxParallelism] : [vertex.parallelism, vertex.parallelism];
  const lowerBound = bounds.lowerBound === -1 ? least : bounds.lowerBound;
  const upperBound = bounds.upperBound === -1 ? most : bounds.upperBound;
  const refuse = (why: string): never => {
    throw new SqlError(`'${vertex.name}' cannot have the bounds ${lowerBound} and ${upperBound}: ${why}.`);
  };
  if (![lowerBound, upperBound].every((bound) => Number.isInteger(bound) && bound >= least && bound <= most)) {
    refuse(least === most ? `its parallelism can only be ${most}` : `expected whole numbers from ${least} to ${most}`);
  }
  if (lowerBound > upperBound) refuse("the lower bound is above the upper one");
  return { lowerBound, upperBound };
}
