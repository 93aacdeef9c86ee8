import { required } from "../../common/assert.js";
import { isStreamVertex, type StreamJobGraph, streamVerticesOf } from "../job-graph.js";
import { buildRegions, slotsNeeded } from "../regions.js";

/** Stream vertices whose tasks share slots, with at most one task of each in a slot. */
export interface SlotGroup {
  /** Pipelines that no edge connects restart apart, and so share no slot: each has its own entry under the name. */
  readonly name: string;
  readonly vertices: readonly number[];
  /** The highest parallelism among them. */
  readonly slots: number;
}

/** Only `slots` depends on the parallelisms: the groups and their order are the same after a rescale. */
export function slotGroupsOf(graph: StreamJobGraph): SlotGroup[] {
  const pipelineOf = pipelinesOf(graph);
  const groups = new Map<string, SlotGroup>();
  for (const { id, slotSharingGroup: name, parallelism } of streamVerticesOf(graph)) {
    const key = `${pipelineOf(id)} ${name}`;
    const { vertices = [], slots = 0 } = groups.get(key) ?? {};
    groups.set(key, { name, vertices: [...vertices, id], slots: Math.max(slots, parallelism) });
  }
  return [...groups.values()];
}

/** All of a stream's regions run at once. The batches that feed its lookup joins borrow from a region that waits for them. */
export function streamSlotsOf(graph: StreamJobGraph): number {
  // A scheduler asks this for many parallelisms, and finding the regions takes time for each task.
  if (graph.vertices.every(isStreamVertex)) return slotGroupsOf(graph).reduce((sum, { slots }) => sum + slots, 0);
  const streamed = new Set(streamVerticesOf(graph).map(({ id }) => id));
  const waiting = new Set(graph.edges.filter(({ exchange }) => exchange === "blocking").map(({ to }) => to));
  const regions = buildRegions(graph);
  const streams = regions.filter(({ tasks }) => streamed.has(tasks[0].vertex));
  const batches = regions.filter(({ tasks }) => !streamed.has(tasks[0].vertex));
  const lenders = streams.filter(({ tasks }) => tasks.some(({ vertex }) => waiting.has(vertex)));
  const lent = Math.min(...lenders.map(({ slots }) => slots));
  return streams.reduce((sum, { slots }) => sum + slots, 0) + Math.max(0, slotsNeeded(batches) - lent);
}

function pipelinesOf({ vertices, edges }: StreamJobGraph): (vertex: number) => number {
  const parents = new Map(vertices.map(({ id }) => [id, id]));
  const rootOf = (vertex: number): number => {
    while (required(parents, vertex) !== vertex) vertex = required(parents, vertex);
    return vertex;
  };
  for (const { from, to, exchange } of edges) if (exchange === "pipelined") parents.set(rootOf(from), rootOf(to));
  return rootOf;
}
