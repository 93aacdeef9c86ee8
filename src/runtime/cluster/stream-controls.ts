import type { StreamJobGraph } from "../../planner/job-graph.js";
import type { ScalingDecision } from "../autoscaler/policy.js";
import type { Purpose } from "../checkpoint/coordinator.js";
import type { CheckpointReport } from "./report.js";
import type { VertexMetrics } from "./stream/stream-metrics.js";

/** What an operator can see and change of a stream while it runs. Times of day are milliseconds since 1970. */
export interface StreamControls {
  /** At the parallelism that it runs at, or last ran at. Before that, as it was planned. Vertex ids never change. */
  currentGraph(): StreamJobGraph;
  status(): StreamStatus;
  /** Has an entry for each of the graph's vertices. */
  requirements(): Requirements;
  /** Vertices that are left out keep their bounds. Throws a `SqlError` that names what is wrong, and then changes nothing. */
  setRequirements(requirements: Requirements, reason?: string): void;
  /** The latest hundred, oldest first. */
  rescales(): readonly RescaleRecord[];
  metrics(): readonly VertexMetrics[];
  /** Empty without the autoscaler. */
  scalingDecisions(): readonly ScalingDecision[];
  checkpointHistory(): CheckpointHistory;
  /** Takes a checkpoint now. Rejects if the job takes none, or if this one fails. */
  checkpoint(): Promise<CheckpointReport>;
  /**
   * Stops as `stop` does, and gives the path of a savepoint of that moment. With `drain`, the sources first end for
   * good, so that every window fires.
   */
  stopWithSavepoint(options?: { readonly directory?: string; readonly drain?: boolean }): Promise<string>;
}

export interface StreamStatus {
  readonly phase: "waiting" | "running" | "rescaling" | "restarting" | "ended";
  readonly scheduler: "default" | "adaptive" | "reactive";
  /** A sentence about the slots that it lacks. A stream that runs on fewer than it wants has one too. */
  readonly waitingFor: string | null;
  readonly slots: number;
  readonly wantedSlots: number;
}

export interface Bounds {
  readonly lowerBound: number;
  /** When it is set, -1 stands for the most that the vertex can have. So it does for 1 as a lower bound. */
  readonly upperBound: number;
}

/** By vertex id. */
export type Requirements = ReadonlyMap<number, Bounds>;

export interface RescaleRecord {
  readonly atMs: number;
  readonly reason: string;
  /** Parallelism by vertex id. */
  readonly from: Readonly<Record<number, number>>;
  readonly to: Readonly<Record<number, number>>;
  readonly fromSlots: number;
  readonly toSlots: number;
  /** From when the sources stopped, or their loss was noticed, until every new task was at work. `null` until then. */
  readonly pauseMs: number | null;
}

export interface CheckpointHistory {
  readonly completed: number;
  readonly failed: number;
  /** How often tasks were started from a checkpoint or savepoint. */
  readonly restored: number;
  readonly latestRestore: { readonly id: number; readonly path: string; readonly atMs: number } | null;
  /** The latest hundred, oldest first. Only the last can be in progress. */
  readonly recent: readonly CheckpointRecord[];
}

export interface CheckpointRecord {
  readonly id: number;
  readonly purpose: Purpose;
  readonly status: "IN_PROGRESS" | "COMPLETED" | "FAILED";
  readonly triggeredMs: number;
  readonly tasks: number;
  readonly acknowledgedTasks: number;
  /** Once it has ended. */
  readonly durationMs?: number;
  /** Once it has completed. For a savepoint, `path` is the savepoint's. */
  readonly path?: string;
  readonly stateBytes?: number;
  readonly failure?: string;
}
