import type { Subtask } from "../../planner/regions.js";
import type { ScalingDecision } from "../autoscaler/policy.js";
import type { RestartRule } from "../scheduler/failover.js";
import type { TaskMetrics } from "../tasks/protocol.js";
import type { RescaleRecord } from "./stream-controls.js";

/** What `--report` writes. Times are milliseconds since the job was submitted. */
export interface JobReport {
  readonly name: string;
  readonly state: "RUNNING" | "FINISHED" | "STOPPED" | "FAILED" | "CANCELED";
  /** Why a job failed. */
  readonly error?: string;
  readonly durationMs: number;
  readonly regions: number;
  readonly tasks: number;
  readonly taskAttempts: number;
  readonly failures: number;
  readonly failoverStrategy: "region" | "full";
  /** The slots of the largest region. */
  readonly slotsNeeded: number;
  readonly peakSlots: number;
  readonly vertices: readonly VertexReport[];
  readonly regionDetails: readonly RegionReport[];
  readonly attemptDetails: readonly AttemptReport[];
  /** The latest thousand. */
  readonly failureDetails: readonly FailureReport[];
  readonly stream?: StreamProgress;
  readonly rescales?: readonly RescaleRecord[];
  /** The autoscaler's latest, oldest first. */
  readonly scalingDecisions?: readonly ScalingDecision[];
}

/** What a stream has done since it was submitted. Work that a failure made it repeat counts twice. */
export interface StreamProgress {
  /** Rows read from sources, and rows given to sinks. */
  readonly recordsIn: number;
  readonly recordsOut: number;
  /** The lowest among the sources that have one and are neither idle nor finished, in milliseconds since 1970. */
  readonly watermark: number | null;
  /** Records that the sources have yet to read, if any of them knows. */
  readonly lag: number | null;
  readonly lateRows: number;
  readonly lateRowsByOperator: readonly { readonly operator: string; readonly rows: number }[];
  /** What connectors counted, such as the messages that were skipped. */
  readonly counters: readonly { readonly name: string; readonly count: number }[];
  readonly completedCheckpoints: number;
  readonly abortedCheckpoints: number;
  readonly latestCheckpoint: CheckpointReport | null;
}

export interface CheckpointReport {
  readonly id: number;
  readonly path: string;
  readonly durationMs: number;
  readonly stateBytes: number;
}

export interface VertexReport {
  readonly id: number;
  readonly name: string;
  readonly parallelism: number;
  readonly slotSharingGroup: string;
  /** Set if its parallelism was chosen as the job ran, from these bytes. */
  readonly adaptive?: { readonly maxParallelism: number; readonly inputBytes: number };
}

export interface RegionReport {
  readonly id: number;
  readonly slots: number;
  readonly tasks: readonly Subtask[];
}

/** The metrics are missing while the attempt runs, and if its thread died. */
export interface AttemptReport extends Subtask, Partial<TaskMetrics> {
  /** Counts from 0 for each task. */
  readonly attempt: number;
  readonly region: number;
  readonly slot: number;
  /** The id of the task manager that has the slot. */
  readonly taskManager?: string;
  readonly startMs: number;
  readonly endMs?: number;
  readonly outcome: "RUNNING" | "FINISHED" | "FAILED" | "CANCELED";
  readonly reason: "first-run" | "rescale" | RestartRule;
  /** The failure that made it run again, counted from 0 among all of the job's. */
  readonly failure?: number;
}

export interface FailureReport extends Subtask {
  readonly attempt: number;
  readonly atMs: number;
  /** The task threw, its thread died, or it could not read another task's result. */
  readonly kind: "task" | "slot" | "result";
  readonly cause: string;
  /** Brought about by the `chaos.*` options. */
  readonly injected: boolean;
  /** `null` if the failure ended the job. */
  readonly restartDelayMs: number | null;
  readonly restarted: readonly (Subtask & { readonly rule: RestartRule })[];
}
