import type { IncomingHttpHeaders } from "node:http";
import type { AttemptId, SlotId } from "../../scheduler/events.js";
import type { TaskManagerReport, TaskManagerRequest } from "../protocol.js";
import type { Pulse } from "./connection.js";
import type { HandleItem } from "./handles.js";

/** Where on the job manager's port task managers connect. */
export const CONTROL_PATH = "/taskmanagers/control";

/** What the job manager states as it accepts a connection. */
export interface Terms {
  readonly pulse: Pulse;
  readonly epoch?: number;
}

export function termsHeaders(terms: Terms): Record<string, string> {
  return { "weir-terms": JSON.stringify(terms) };
}

export function termsIn(headers: IncomingHttpHeaders): Terms {
  return JSON.parse(String(headers["weir-terms"])) as Terms;
}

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

/** Ids appear in logs and URLs. */
export const ID_PATTERN = /^\w[\w.:-]{0,252}$/;

export const HOST_PATTERN = /^[\w.:%-]{1,253}$/;

export type FromJobManager =
  /** Every task manager, whenever one comes or goes. The first of these confirms the registration. */
  | { readonly kind: "peers"; readonly peers: readonly Peer[] }
  | { readonly kind: "not-now"; readonly reason: string }
  | HandleItem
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
