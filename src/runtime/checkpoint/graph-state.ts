import { randomBytes } from "node:crypto";
import { groupBy } from "../../common/group-by.js";
import { ownerOf } from "../../data/key-groups.js";
import { type StreamJobGraph, streamVerticesOf } from "../../planner/job-graph.js";
import type { StateIdentity } from "../../planner/stream-operators.js";
import type { StreamVertex } from "../../planner/stream-vertex.js";
import { END_OF_TIME } from "../operators/stream/stream-operator.js";
import type { RestoredTask } from "../tasks/stream/stream-protocol.js";
import type { Metadata, OperatorState, SinkState, StoredCheckpoint, TaskState } from "./stored-state.js";

/** Puts the tasks' shares together into a checkpoint, and deals a checkpoint out to tasks again. */

export function sourceOf({ input }: StreamVertex): StateIdentity[] {
  return input.kind === "stream-edges" ? [] : [input.identity];
}

export function operatorsOf({ operators }: StreamVertex): StateIdentity[] {
  return operators.flatMap((operator) => ("identity" in operator ? [operator.identity] : []));
}

export interface Shares {
  readonly id: number;
  readonly isFinished: boolean;
  readonly byVertex: ReadonlyMap<number, readonly TaskState[]>;
  readonly sinks: readonly SinkState[];
}

export function assemble(graph: StreamJobGraph, shares: Shares, previous: Metadata | undefined): Metadata {
  const vertices = streamVerticesOf(graph).map((vertex) => ({ vertex, tasks: shares.byVertex.get(vertex.id) ?? [] }));
  const sources = vertices.flatMap(({ vertex, tasks }) =>
    sourceOf(vertex).map(({ uid, shape }) => {
      // A split that no reader has now, such as one of a source that has ended, keeps its position.
      const earlier = previous?.sources.find((source) => source.uid === uid)?.splits ?? [];
      const splits = [...earlier, ...tasks.flatMap(({ source }) => source?.splits ?? [])];
      const isEnded = tasks.every(({ source }) => source?.isEnded);
      return { uid, shape, isEnded, splits: [...new Map(splits.map((split) => [split.id, split])).values()] };
    }),
  );
  const operators = vertices.flatMap(({ vertex, tasks }) =>
    operatorsOf(vertex).map(({ uid, shape }) => {
      const own = tasks.flatMap((task) => task.operators.filter((operator) => operator.uid === uid));
      const watermark = highestWatermark(own.map((operator) => Number(operator.watermark)));
      return { uid, shape, watermark: `${watermark}`, parts: own.flatMap(({ parts }) => parts) };
    }),
  );
  return {
    job: graph.name,
    id: shares.id,
    token: randomBytes(8).toString("hex"),
    isFinished: shares.isFinished,
    keyGroups: graph.keyGroups,
    sources,
    operators,
    sinks: shares.sinks.map(({ uid, shape, connector, prepared }) => ({ uid, shape, connector, prepared })),
    files: vertices.flatMap(({ tasks }) => tasks.flatMap(({ files }) => files)),
  };
}

/** By subtask. */
export function sharesOf({ path, metadata }: StoredCheckpoint, vertex: StreamVertex): RestoredTask[] {
  const uids = new Set([...sourceOf(vertex), ...operatorsOf(vertex)].map(({ uid }) => uid));
  const source = metadata.sources.find(({ uid }) => uids.has(uid)) ?? null;
  const operators = metadata.operators
    .filter(({ uid }) => uids.has(uid))
    .map((operator) => ({ operator, parts: partsBySubtask(operator, metadata.keyGroups, vertex.parallelism) }));
  return Array.from({ length: vertex.parallelism }, (_, subtask) => ({
    directory: path,
    source,
    operators: operators.map(({ operator: { uid, watermark }, parts }) => ({ uid, watermark, parts: parts[subtask] })),
  }));
}

function partsBySubtask({ parts }: OperatorState, groups: number, parallelism: number): OperatorState["parts"][] {
  const dealt = Array.from({ length: parallelism }, (): OperatorState["parts"][number][] => []);
  for (const { file, keyGroups } of parts) {
    const byOwner = groupBy(keyGroups, ([group]) => ownerOf(group, groups, parallelism));
    for (const [owner, own] of byOwner) dealt[owner].push({ file, keyGroups: own });
  }
  return dealt;
}

/** One task's end is not the operator's: the others' rows would all be late. */
function highestWatermark(watermarks: readonly number[]): number {
  const open = watermarks.filter((watermark) => watermark < END_OF_TIME);
  return open.length === 0 && watermarks.length > 0 ? END_OF_TIME : Math.max(...open);
}
