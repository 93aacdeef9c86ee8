import type { ResultFile } from "../exchange/result-file.js";
import type { AttemptId, SlotId } from "../scheduler/events.js";
import type { BlockingInput, JobDescriptor, PlacedTask, TaskDescriptor, TaskReport } from "../tasks/protocol.js";
import type { StreamCommand } from "../tasks/stream/stream-protocol.js";

/** From the job manager to a task manager. Apart from the handles, it is plain data. */
export type TaskManagerRequest =
  | { readonly kind: "open-job"; readonly descriptor: JobDescriptor }
  /** Sent once none of the job's tasks runs. */
  | { readonly kind: "close-job"; readonly job: number }
  /** Has the slot's thread load what the job needs, even while it runs another's tasks. */
  | { readonly kind: "warm-up"; readonly job: number; readonly slot: SlotId }
  /** One region, or with `spread` this task manager's part of it, into slots that run nothing else. */
  | {
      readonly kind: "deploy";
      readonly job: number;
      readonly tasks: readonly TaskDescriptor[];
      readonly spread?: SpreadRegion;
    }
  | { readonly kind: "delete-result"; readonly file: ResultFile }
  | {
      readonly kind: "input-complete";
      readonly slot: SlotId;
      readonly attempt: AttemptId;
      readonly input: BlockingInput;
    }
  | {
      readonly kind: "stream-command";
      readonly slot: SlotId;
      readonly attempt: AttemptId;
      readonly command: StreamCommand;
    }
  /** Stops every task in the slot. After `graceMs`, unless that is 0, its thread is terminated. */
  | { readonly kind: "cancel"; readonly slot: SlotId; readonly graceMs: number }
  /** For rehearsals. The fault may precede the attempt's deployment. */
  | { readonly kind: "inject-fault"; readonly slot: SlotId; readonly attempt: AttemptId }
  | { readonly kind: "kill-slot"; readonly slot: SlotId };

/** One run of a region on several task managers. */
export interface SpreadRegion {
  /** Unique in the cluster. */
  readonly id: number;
  readonly placement: readonly PlacedTask[];
}

/** An attempt is running once it is with a thread that has loaded. */
export type AttemptStatus = { readonly kind: "running"; readonly attempt: AttemptId } | TaskReport;

/** From a task manager to the job manager. Each deployed attempt is reported as ended exactly once. */
export interface TaskManagerReport {
  readonly job: number;
  readonly report: AttemptStatus | { readonly kind: "warm"; readonly slot: SlotId };
}
