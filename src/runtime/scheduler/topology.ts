import { required } from "../../common/assert.js";
import { buildRegions, type JobShape, type RegionTask } from "../../planner/regions.js";

/** A task's position in `Topology.tasks`. */
export type TaskId = number;

export interface Task extends RegionTask {
  readonly id: TaskId;
  readonly region: number;
  readonly inputs: readonly ResultGroup[];
  readonly outputs: readonly ResultGroup[];
}

export interface TaskRegion {
  readonly id: number;
  readonly slots: number;
  /** The sharing group of each of its slots. */
  readonly slotGroups: readonly string[];
  readonly tasks: readonly Task[];
  readonly inputs: readonly ResultGroup[];
}

/** Blocking results that each of `consumers` needs in full: a whole all-to-all edge, or one pair of a forward edge. */
export interface ResultGroup {
  readonly id: number;
  readonly edge: number;
  readonly producers: readonly Task[];
  readonly consumers: readonly Task[];
  /** The region that has both producers and consumers. Two such regions would form a cycle, so there is at most one. */
  readonly inner: { readonly region: number; readonly producers: number } | null;
}

/** A job's tasks and what they wait for. Its size is linear in the tasks. */
export interface Topology {
  readonly tasks: readonly Task[];
  readonly regions: readonly TaskRegion[];
  readonly groups: readonly ResultGroup[];
}

type UnlinkedTask = Task & { readonly inputs: ResultGroup[]; readonly outputs: ResultGroup[] };

export function buildTopology(job: JobShape): Topology {
  const tasks: UnlinkedTask[] = [];
  const tasksOfVertex = new Map(job.vertices.map((vertex) => [vertex.id, new Array<UnlinkedTask>(vertex.parallelism)]));
  // Fields are named and not spread: V8 gives each copy that is then extended a hidden class of its own.
  const regions = buildRegions(job).map((region) => {
    const members = region.tasks.map(({ vertex, subtask, slot }) => {
      const task = { vertex, subtask, slot, id: tasks.length, region: region.id, inputs: [], outputs: [] };
      tasks.push(task);
      return (required(tasksOfVertex, task.vertex)[task.subtask] = task);
    });
    return {
      id: region.id,
      slots: region.slots,
      slotGroups: region.slotGroups,
      tasks: members,
      inputs: new Array<ResultGroup>(),
    };
  });

  const groups: ResultGroup[] = [];
  const link = (edge: number, producers: UnlinkedTask[], consumers: UnlinkedTask[]): void => {
    const group = { id: groups.length, edge, producers, consumers, inner: innerRegionOf(producers, consumers) };
    groups.push(group);
    for (const producer of producers) producer.outputs.push(group);
    for (const consumer of consumers) consumer.inputs.push(group);
  };
  for (const edge of job.edges) {
    if (edge.exchange === "pipelined") continue;
    const producers = required(tasksOfVertex, edge.from);
    const consumers = required(tasksOfVertex, edge.to);
    if (edge.distribution.kind !== "forward") link(edge.id, producers, consumers);
    else producers.forEach((producer, subtask) => link(edge.id, [producer], [consumers[subtask]]));
  }

  for (const region of regions) region.inputs = [...new Set(region.tasks.flatMap((task) => task.inputs))];
  return { tasks, groups, regions };
}

function innerRegionOf(producers: readonly Task[], consumers: readonly Task[]): ResultGroup["inner"] {
  const producing = new Set(producers.map((task) => task.region));
  const region = consumers.find((task) => producing.has(task.region))?.region;
  if (region === undefined) return null;
  return { region, producers: producers.filter((task) => task.region === region).length };
}
