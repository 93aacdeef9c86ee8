import type { Json } from "../../../common/json.js";
import type { WriterId } from "../../../connectors/stream-connector.js";
import type { OperatorState, SourceState, TaskState } from "../../checkpoint/stored-state.js";
import type { Barrier, Feedback } from "../../exchange/channel.js";

/** From the job manager to one stream task. */
export type StreamCommand =
  /** A deployed task waits for this, since former writers must be dealt with first. */
  | ({ readonly kind: "start" } & TaskStart)
  /** To sources only. */
  | Barrier
  | { readonly kind: "checkpointed"; readonly checkpoint: number }
  /** To sources only: end as if the input had, so that every window closes. */
  | { readonly kind: "drain" }
  | { readonly kind: "may-write" }
  /** From the client, about its rows. */
  | Feedback
  /** The final checkpoint is done. Only this ends a task, so that one whose input has ended still takes barriers. */
  | { readonly kind: "close" };

export interface TaskStart {
  readonly writer: WriterId | null;
  readonly restored: RestoredTask | null;
}

export interface RestoredTask {
  readonly directory: string;
  readonly source: SourceState | null;
  /** Cut to the key groups that the task owns. */
  readonly operators: readonly OperatorState[];
}

/** From one stream task to the job manager. */
export type StreamNotice =
  /** Once for each attempt: it has its state, and if it is a source, its splits. */
  | { readonly kind: "ready" }
  /** Rows for the client. */
  | { readonly kind: "rows"; readonly frame: Uint8Array }
  /** The task has its first rows for a table, and waits for `may-write`. */
  | { readonly kind: "about-to-write" }
  /** The task has given all the rows that it ever will. */
  | { readonly kind: "drained" }
  /** A source has read its first row without a time. `column` includes the table. */
  | { readonly kind: "null-time"; readonly column: string; readonly place: string }
  | Acknowledgement
  | { readonly kind: "figures"; readonly figures: TaskFigures };

export interface Acknowledgement {
  readonly kind: "acknowledged";
  readonly checkpoint: number;
  /** What the task's writer prepared, if it has one. */
  readonly prepared?: Json;
  /** Or why it could not be stored. */
  readonly state: TaskState | string;
}

/** Since the attempt began. */
export interface TaskFigures {
  readonly recordsRead: number;
  readonly recordsWritten: number;
  readonly lateRows: readonly (readonly [string, number])[];
  readonly counters: readonly (readonly [string, number])[];
  readonly source: SourceFigures | null;
  readonly totals: TaskTotals;
}

export interface TaskTotals {
  readonly recordsIn: number;
  readonly recordsOut: number;
  /** Working, waiting for its turn in the slot, or waiting for its sink. The three times add up to the task's age. */
  readonly busyMs: number;
  /** Waiting for another task, or the client, to take its rows. */
  readonly backPressuredMs: number;
  /** Waiting for input. */
  readonly idleMs: number;
  /** The last that was sent on, in milliseconds since 1970. */
  readonly watermark: number | null;
}

export interface SourceFigures {
  readonly lag: number | null;
  /** Those that are not finished. */
  readonly splits: number;
  readonly highestWatermark: number;
  /** The split with the lowest watermark, among those that are neither idle nor finished. */
  readonly slowest: { readonly split: string; readonly watermark: number; readonly isCaughtUp: boolean } | null;
}
