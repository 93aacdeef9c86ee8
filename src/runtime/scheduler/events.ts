import type { RestartRule } from "./failover.js";
import type { RestartDecision } from "./restart-strategy.js";
import type { ResultGroup, Task, TaskId } from "./topology.js";

export type SlotId = number;

/** Unique within a job. */
export type AttemptId = number;

/** One run of one task. */
export interface Attempt {
  readonly id: AttemptId;
  readonly task: Task;
  /** Counts from 0 for each task. */
  readonly number: number;
  readonly slot: SlotId;
}

export interface SlotNeed {
  /** What the job holds, and what all of its ready regions would take. */
  readonly total: number;
  /** What its next region takes at once. Fewer are of no use and come straight back. */
  readonly next: number;
  /** The sharing group that each of those slots will serve, in the order in which they are granted. */
  readonly nextGroups?: readonly string[];
}

export interface Failure {
  /** Not for an error in the SQL or the data. */
  readonly retryable: boolean;
  readonly injected: boolean;
  /** Producers whose results are gone, beginning with the one that the task could not read. */
  readonly lostResults: readonly TaskId[];
}

export type SchedulerEvent =
  | { readonly kind: "start" }
  | { readonly kind: "slots-granted"; readonly slots: readonly SlotId[] }
  /** Every deployed attempt ends with exactly one of these three, once it has really stopped. */
  | { readonly kind: "attempt-finished"; readonly attempt: AttemptId }
  | { readonly kind: "attempt-failed"; readonly attempt: AttemptId; readonly failure: Failure }
  | { readonly kind: "attempt-cancelled"; readonly attempt: AttemptId }
  | { readonly kind: "timer"; readonly timer: number }
  | { readonly kind: "cancel" };

export type SchedulerCommand =
  /** Replaces the job's earlier declaration. A grant uses one up. */
  | { readonly kind: "declare"; readonly need: SlotNeed; readonly returned: readonly SlotId[] }
  /** All the tasks of one region. */
  | { readonly kind: "deploy"; readonly attempts: readonly Attempt[] }
  /** A blocking edge inside a running region is complete, so these consumers may read it. */
  | { readonly kind: "deliver"; readonly group: ResultGroup; readonly attempts: readonly Attempt[] }
  | { readonly kind: "cancel"; readonly attempts: readonly Attempt[] }
  /** What the tasks in `restarts` have produced no longer counts. There are none if the job gives up. */
  | {
      readonly kind: "fail-over";
      readonly attempt: Attempt;
      readonly decision: RestartDecision;
      readonly restarts: ReadonlyMap<number, RestartRule>;
    }
  | { readonly kind: "start-timer"; readonly timer: number; readonly delayMs: number }
  /** The last command. No attempt is running. */
  | { readonly kind: "end"; readonly outcome: JobOutcome };

export type JobOutcome =
  | { readonly kind: "finished" }
  | { readonly kind: "cancelled" }
  | { readonly kind: "too-few-slots"; readonly needed: number; readonly available: number }
  | { readonly kind: "failed"; readonly attempt: Attempt; readonly reason: string };
