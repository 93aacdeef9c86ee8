import type { Connector, SlotContext } from "../../connectors/connector.js";
import type { MemoryPool } from "../../data/memory.js";
import type { JobEdge, JobVertex } from "../../planner/job-graph.js";
import type { Switchboard } from "../exchange/switchboard.js";
import type { ChainContext, Operator } from "../operators/operator.js";
import type { PlacedTask, TaskDescriptor } from "./protocol.js";
import type { SlotJob } from "./slot-job.js";
import type { TaskControl } from "./task-control.js";

/** The code that a slot runs, as opposed to the way in which it runs it. */
export interface SlotServices {
  loadConnector(name: string): Promise<Connector>;
  createChain(vertex: JobVertex, context: ChainContext): Promise<Operator>;
}

/** All that one attempt is given. */
export interface TaskEnvironment {
  readonly task: TaskDescriptor;
  readonly vertex: JobVertex;
  readonly job: SlotJob;
  readonly control: TaskControl;
  readonly switchboard: Switchboard;
  readonly memory: MemoryPool;
  readonly services: SlotServices;
  /** The tasks of this region, by vertex, in the order of their subtasks. */
  readonly placement: ReadonlyMap<number, readonly PlacedTask[]>;
}

/** The tasks at the other end of a pipelined edge. */
export function peersOf({ task, placement }: TaskEnvironment, edge: JobEdge): readonly PlacedTask[] {
  const peers = placement.get(edge.from === task.vertex ? edge.to : edge.from) ?? [];
  return edge.distribution.kind === "forward" ? peers.filter((peer) => peer.subtask === task.subtask) : peers;
}

export function slotContextOf({ task, vertex, job }: TaskEnvironment): SlotContext {
  return {
    ...job.context,
    subtask: task.subtask,
    parallelism: vertex.parallelism,
    attempt: task.attemptNumber,
    handle: (name) => job.handle(name),
  };
}
