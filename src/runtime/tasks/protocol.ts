import type { MessagePort } from "node:worker_threads";
import type { Position } from "../../common/errors.js";
import type { AnyJobGraph } from "../../planner/job-graph.js";
import type { Subtask } from "../../planner/regions.js";
import type { Extent, FilledSubpartition, ResultFile, StoredRows, Subpartition } from "../exchange/result-file.js";
import type { TaskProfile } from "../operators/profile.js";
import type { AttemptId, SlotId } from "../scheduler/events.js";
import type { StreamCommand, StreamNotice } from "./stream/stream-protocol.js";

/** What a slot's thread is told and what it answers. Everything here survives structured cloning. */

export interface SlotThreadData {
  readonly memoryCounters: SharedArrayBuffer;
  readonly threadNumber: number;
  readonly signals: Int32Array;
}

/** Positions in the shared `signals`, which reach a task even while its thread takes no messages. */
export const SIGNAL = {
  /** Not 0 when the slot's tasks are to stop. */
  cancelled: 0,
  /** The attempt that is to throw, or `NO_ATTEMPT`. */
  faultyAttempt: 1,
} as const;

export const NO_ATTEMPT = -1;

export interface JobDescriptor {
  readonly job: number;
  readonly graph: AnyJobGraph;
  readonly handles: Readonly<Record<string, unknown>>;
  readonly resultDirectory: string;
  /** Set by a task manager that has options of its own. */
  readonly memoryBudgetBytes?: number;
  /** The `holder` of the files that this task manager writes. */
  readonly holder?: string;
}

/** Parts of a file that another task manager holds. */
export interface ResultRead {
  readonly holder: string;
  readonly path: string;
  readonly extents: readonly Extent[];
}

/** The bytes of each extent, or what completes "The persisted result …". */
export type ResultAnswer = Uint8Array[] | string;

/** One task's part of a complete blocking edge. */
export interface BlockingInput extends Subpartition {
  /** Of the producers that had rows for it, in the order of their subtasks. */
  readonly files: readonly ResultFile[];
}

export interface PlacedTask extends Subtask {
  readonly slot: SlotId;
}

export interface TaskDescriptor extends PlacedTask {
  readonly attempt: AttemptId;
  readonly attemptNumber: number;
  /** Those produced inside the task's own region follow later. */
  readonly inputs: readonly BlockingInput[];
}

/** One slot's part of a region. A slot runs one at a time. */
export interface Deployment {
  readonly job: number;
  readonly tasks: readonly TaskDescriptor[];
  /** Every task of the region. */
  readonly placement: readonly PlacedTask[];
  /** To each of the region's other slots. */
  readonly links: ReadonlyMap<SlotId, MessagePort>;
}

export type SlotRequest =
  | { readonly kind: "open-job"; readonly descriptor: JobDescriptor }
  | { readonly kind: "close-job"; readonly job: number }
  | { readonly kind: "warm-up"; readonly job: number; readonly slot: SlotId }
  | { readonly kind: "deploy"; readonly deployment: Deployment }
  | { readonly kind: "input-complete"; readonly attempt: AttemptId; readonly input: BlockingInput }
  | { readonly kind: "stream-command"; readonly attempt: AttemptId; readonly command: StreamCommand }
  | { readonly kind: "result-read"; readonly id: number; readonly answer: ResultAnswer }
  /** Makes waiting tasks look at the signals. */
  | { readonly kind: "wake" }
  | { readonly kind: "collect-garbage" };

/** A thread says once that it is ready. It does not say that a task has started, which would wake the main thread. */
export type SlotReport =
  | { readonly kind: "warm"; readonly job: number; readonly slot: SlotId }
  | { readonly kind: "ready" }
  | { readonly kind: "read-result"; readonly id: number; readonly read: ResultRead }
  | TaskReport;

export type TaskReport =
  | { readonly kind: "warning"; readonly message: string }
  | { readonly kind: "stream-notice"; readonly attempt: AttemptId; readonly notice: StreamNotice }
  | { readonly kind: "ended"; readonly attempt: AttemptId; readonly end: TaskEnd; readonly metrics?: TaskMetrics };

export type TaskEnd =
  | { readonly kind: "finished"; readonly output: TaskOutput }
  | { readonly kind: "failed"; readonly error: TaskError }
  | { readonly kind: "cancelled" };

export interface TaskOutput {
  /** For all of the task's blocking edges. */
  readonly file: ResultFile | null;
  /** The file's subpartitions. A consumer that has none of them need not open it. */
  readonly filled: readonly FilledSubpartition[];
  readonly clientRows: StoredRows | null;
  /** What a table sink's writer prepared. */
  readonly prepared: unknown;
}

export type TaskError = { readonly message: string; readonly stack?: string } & (
  | { readonly kind: "sql" | "data"; readonly position?: Position }
  | { readonly kind: "task" | "slot"; readonly injected: boolean }
  | { readonly kind: "memory" | "heap" }
  | { readonly kind: "result"; readonly path: string }
);

export interface TaskMetrics {
  readonly recordsIn: number;
  readonly recordsOut: number;
  /** Neither waiting for another task's output nor for credit. */
  readonly busyMs: number;
  readonly backPressuredMs: number;
  readonly persistedBytes: number;
  readonly peakMemoryBytes: number;
  /** What its operators wrote to disk because the memory budget was used up. */
  readonly spilledBytes: number;
  /** Only under EXPLAIN ANALYZE. */
  readonly profile?: TaskProfile;
}
