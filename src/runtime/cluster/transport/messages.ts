import type { AttemptId, SlotId } from "../../scheduler/events.js";
import type { TaskManagerReport, TaskManagerRequest } from "../protocol.js";

/** Where on the job manager's port task managers connect. */
export const CONTROL_PATH = "/taskmanagers/control";

/** How one task manager reaches another's data port. */
export interface PeerAddress {
  /** New each time that the task manager registers, so that nothing meant for an earlier self reaches it. */
  readonly registration: string;
  readonly id: string;
  readonly host: string;
  readonly dataPort: number;
  /** Of its certificate, if it speaks TLS. */
  readonly fingerprint: string | null;
}

export interface Peer extends PeerAddress {
  readonly slots: readonly SlotId[];
}

export type FromJobManager =
  /** Every task manager, whenever one comes or goes. The first of these confirms the registration. */
  | { readonly kind: "peers"; readonly peers: readonly Peer[] }
  | { readonly kind: "not-now"; readonly reason: string }
  /** A handle that is an array comes item by item, ahead of its job. */
  | { readonly kind: "handle-item"; readonly name: string; readonly item: unknown }
  | { readonly kind: "request"; readonly request: TaskManagerRequest }
  | { readonly kind: "exit" };

export interface Registration extends PeerAddress {
  readonly kind: "register";
  readonly slots: number;
  readonly cores: number;
  readonly memoryBytes: number;
}

export type FromTaskManager =
  | Registration
  /** The next part of a file of rows for the client, ahead of the report that names it. */
  | { readonly kind: "rows"; readonly job: number; readonly attempt: AttemptId; readonly bytes: Uint8Array }
  | ({ readonly kind: "report" } & TaskManagerReport)
  | { readonly kind: "leaving" };
