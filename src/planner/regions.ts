import { required } from "../common/assert.js";
import type { JobEdge, JobVertex } from "./job-graph.js";

/** The part of a job graph that decides its regions. */
export interface JobShape {
  readonly vertices: readonly Pick<JobVertex, "id" | "parallelism" | "slotSharingGroup">[];
  readonly edges: readonly Pick<JobEdge, "id" | "from" | "to" | "exchange" | "distribution">[];
}

export interface Subtask {
  readonly vertex: number;
  readonly subtask: number;
}

export interface RegionTask extends Subtask {
  /** Which of the region's slots runs it, from 0. */
  readonly slot: number;
}

/** Subtasks that must run at the same time, and that restart together. */
export interface Region {
  /** Its position in the job's list of regions. */
  readonly id: number;
  /** By vertex id, then by subtask. */
  readonly tasks: readonly RegionTask[];
  readonly slots: number;
  /** The sharing group of each of its slots. */
  readonly slotGroups: readonly string[];
}

/**
 * The job's pipelined regions, each after those that it reads from, whatever order the graph lists its parts in.
 *
 * A consumer depends on its producer, and a pipelined producer also depends on its consumer. The regions are the
 * strongly connected components of that graph, which merges regions that would wait for each other.
 */
export function buildRegions(job: JobShape): Region[] {
  const vertices = job.vertices.toSorted((a, b) => a.id - b.id);
  const tasks: Subtask[] = [];
  const nodesOf = new Map<number, number[]>();
  for (const { id, parallelism } of vertices) {
    nodesOf.set(
      id,
      Array.from({ length: parallelism }, (_, subtask) => tasks.push({ vertex: id, subtask }) - 1),
    );
  }
  const groupOf = new Map(vertices.map((vertex) => [vertex.id, vertex.slotSharingGroup]));
  return stronglyConnected(dependenciesOf(job, nodesOf, tasks.length))
    .map((nodes) => nodes.filter((node) => node < tasks.length).sort((a, b) => a - b))
    .filter((nodes) => nodes.length > 0)
    .map((nodes) => nodes.map((node) => tasks[node]))
    .map((members, id) => shareSlots(id, members, groupOf));
}

/** The fewest slots on which a job can finish: those of its largest region. */
export function slotsNeeded(regions: readonly Region[]): number {
  return regions.reduce((most, region) => Math.max(most, region.slots), 0);
}

/** An all-to-all edge goes through one extra node, so that it costs producers plus consumers and not their product. */
function dependenciesOf(job: JobShape, nodesOf: ReadonlyMap<number, number[]>, taskCount: number): number[][] {
  const dependencies = Array.from({ length: taskCount }, (): number[] => []);
  for (const edge of job.edges.toSorted((a, b) => a.id - b.id)) {
    const connect = (producer: number, consumer: number): void => {
      dependencies[consumer].push(producer);
      if (edge.exchange === "pipelined") dependencies[producer].push(consumer);
    };
    const producers = required(nodesOf, edge.from);
    const consumers = required(nodesOf, edge.to);
    if (edge.distribution.kind === "forward") {
      producers.forEach((producer, subtask) => connect(producer, consumers[subtask]));
    } else {
      const hub = dependencies.push([]) - 1;
      for (const producer of producers) connect(producer, hub);
      for (const consumer of consumers) connect(hub, consumer);
    }
  }
  return dependencies;
}

/** Tarjan's algorithm without recursion. Each component comes after those that it reaches. */
function stronglyConnected(successors: readonly (readonly number[])[]): number[][] {
  const [UNSEEN, PLACED] = [0, 2 ** 31 - 1];
  const order = new Int32Array(successors.length);
  const lowest = new Int32Array(successors.length);
  const followed = new Int32Array(successors.length);
  const unplaced: number[] = [];
  const components: number[][] = [];
  let seen = 0;
  for (let root = 0; root < successors.length; root++) {
    const path = order[root] === UNSEEN ? [root] : [];
    while (path.length > 0) {
      const node = path[path.length - 1];
      if (order[node] === UNSEEN) {
        order[node] = lowest[node] = ++seen;
        unplaced.push(node);
      }
      if (followed[node] < successors[node].length) {
        const next = successors[node][followed[node]];
        if (order[next] === UNSEEN) {
          path.push(next);
        } else {
          lowest[node] = Math.min(lowest[node], lowest[next]);
          followed[node]++;
        }
        continue;
      }
      path.pop();
      if (lowest[node] < order[node]) continue;
      const component = unplaced.splice(unplaced.lastIndexOf(node));
      for (const member of component) lowest[member] = PLACED;
      components.push(component);
    }
  }
  return components;
}

/** A slot holds tasks of one sharing group, and at most one subtask of each vertex. */
function shareSlots(id: number, members: readonly Subtask[], groupOf: ReadonlyMap<number, string>): Region {
  const slotsOfGroup = new Map<string, number[]>();
  const slotGroups: string[] = [];
  let position = 0;
  const tasks = members.map((task, index) => {
    position = index > 0 && members[index - 1].vertex === task.vertex ? position + 1 : 0;
    const group = required(groupOf, task.vertex);
    const groupSlots = slotsOfGroup.get(group) ?? [];
    slotsOfGroup.set(group, groupSlots);
    const slot = (groupSlots[position] ??= slotGroups.push(group) - 1);
    return { vertex: task.vertex, subtask: task.subtask, slot };
  });
  return { id, tasks, slots: slotGroups.length, slotGroups };
}
