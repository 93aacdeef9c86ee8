import type { Holdings } from "../../../data/memory.js";
import type { SlotId } from "../../scheduler/events.js";
import type { ResultAnswer, ResultRead } from "../../tasks/protocol.js";
import type { TaskManagerReport, TaskManagerRequest } from "../protocol.js";
import type { Limits, Pulse } from "../transport/connection.js";
import type { HandleItem } from "../transport/handles.js";
import type { RelayMessage } from "./port-relay.js";

/** The job process's end of the pipe to its task manager. */
export const PIPE_FD = 3;

/** A pipe closes when either process ends, so it needs no heartbeats. */
export const NO_PULSE: Pulse = { intervalMs: 2 ** 30, timeoutMs: Infinity };

/** All that a frame's header can state, since one report has all that a task writes to an in-memory table. */
export const MAX_MESSAGE_BYTES = 2 ** 32 - 8;
export const PIPE_LIMITS: Limits = { receivedBytes: MAX_MESSAGE_BYTES, sentBytes: MAX_MESSAGE_BYTES };

export type OutputName = "stdout" | "stderr";

/** What a job process is started with. */
export interface JobProcessSetup {
  readonly entry?: string;
  readonly warmSlots: number;
}

export type ToJobProcess =
  | { readonly kind: "request"; readonly request: TaskManagerRequest }
  | HandleItem
  | RelayMessage
  | { readonly kind: "result-read"; readonly id: number; readonly answer: ResultAnswer }
  | { readonly kind: "holdings"; readonly holdings: Holdings }
  | { readonly kind: "written"; readonly output: OutputName; readonly bytes: number }
  /** The working directory, which a program may change between jobs. */
  | { readonly kind: "directory"; readonly path: string }
  | { readonly kind: "close" };

export type FromJobProcess =
  /** With `sharesPrepared`, what the task's sink prepared was in shared memory, and belongs there again. */
  | ({ readonly kind: "report"; readonly sharesPrepared: boolean } & TaskManagerReport)
  | RelayMessage
  | {
      readonly kind: "carry";
      readonly job: number;
      readonly region: number;
      readonly links: readonly { readonly from: SlotId; readonly to: SlotId; readonly port: string }[];
    }
  | { readonly kind: "read-result"; readonly id: number; readonly read: ResultRead }
  | { readonly kind: "holdings"; readonly holdings: Holdings }
  | { readonly kind: "write"; readonly output: OutputName; readonly bytes: Uint8Array };
