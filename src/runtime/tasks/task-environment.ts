import type { Connector, SlotContext } from "../../connectors/connector.js";
import type { StreamConnector } from "../../connectors/stream-connector.js";
import type { MemoryPool } from "../../data/memory.js";
import type { AnyVertex, JobEdge, JobVertex } from "../../planner/job-graph.js";
import type { StreamVertex } from "../../planner/stream-vertex.js";
import type { InputChannel, OutputChannel } from "../exchange/channel.js";
import type { Switchboard } from "../exchange/switchboard.js";
import type { ChainContext, Operator } from "../operators/operator.js";
import type { Profiler } from "../operators/profile.js";
import type { StreamChain, StreamChainContext } from "../operators/stream/stream-operator.js";
import type { PlacedTask, TaskDescriptor } from "./protocol.js";
import type { RemoteResults } from "./remote-results.js";
import type { SlotJob } from "./slot-job.js";
import type { TaskControl } from "./task-control.js";

/** The code that a slot runs, as opposed to the way in which it runs it. */
export interface SlotServices {
  loadConnector(name: string): Promise<Connector & StreamConnector>;
  createChain(
    vertex: Pick<JobVertex, "inputColumns" | "operators" | "outputColumns">,
    context: ChainContext,
  ): Promise<Operator>;
  createStreamChain?(vertex: StreamVertex, context: StreamChainContext, profiler?: Profiler): Promise<StreamChain>;
  loadStreamOperators?(): Promise<unknown>;
}

/** All that one attempt is given. */
export interface TaskEnvironment<Vertex = JobVertex> {
  readonly task: TaskDescriptor;
  readonly vertex: Vertex;
  readonly job: SlotJob;
  readonly control: TaskControl;
  readonly switchboard: Switchboard;
  readonly remoteResults: RemoteResults;
  readonly memory: MemoryPool;
  readonly services: SlotServices;
  /** The tasks of this region, by vertex, in the order of their subtasks. */
  readonly placement: ReadonlyMap<number, readonly PlacedTask[]>;
}

/** The tasks at the other end of a pipelined edge. */
function peersOf({ task, placement }: TaskEnvironment<AnyVertex>, edge: JobEdge): readonly PlacedTask[] {
  const peers = placement.get(edge.from === task.vertex ? edge.to : edge.from) ?? [];
  return edge.distribution.kind === "forward" ? peers.filter((peer) => peer.subtask === task.subtask) : peers;
}

export function slotContextOf({ task, vertex, job }: TaskEnvironment<AnyVertex>): SlotContext {
  return {
    ...job.context,
    subtask: task.subtask,
    parallelism: vertex.parallelism,
    attempt: task.attemptNumber,
    handle: (name) => job.handle(name),
  };
}

export function openInputChannels(environment: TaskEnvironment<AnyVertex>, edge: JobEdge): InputChannel[] {
  const { task, switchboard, control } = environment;
  return peersOf(environment, edge).map(({ subtask, slot }) =>
    switchboard.openInput({ edge: edge.id, producer: subtask, consumer: task.subtask }, slot, control.wake),
  );
}

export function openOutputChannels(environment: TaskEnvironment<AnyVertex>, edge: JobEdge): OutputChannel[] {
  const { task, switchboard, control } = environment;
  return peersOf(environment, edge).map(({ subtask, slot }) =>
    switchboard.openOutput({ edge: edge.id, producer: task.subtask, consumer: subtask }, slot, control.wake),
  );
}
