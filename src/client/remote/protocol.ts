import {
  CancelledError,
  DataError,
  JobError,
  messageOf,
  type Position,
  SqlError,
  WeirError,
} from "../../common/errors.js";
import type { Field } from "../../data/types.js";
import type { JobProgress } from "../../runtime/cluster/cluster.js";
import type { FailureReport, JobReport, StreamProgress } from "../../runtime/cluster/report.js";
import type { StreamTraits } from "../outcome.js";

/** The start of Weir's own routes. */
export const API = "/weir/v1";
/** Each side names its release in this header. Frames are internal, so the two must be the same. */
export const VERSION_HEADER = "weir-version";
/** How often a running statement says that it is still there. */
export const PING_MS = 5000;

/** What the answer to a statement is made of, besides rows. The last is `done` or `error`. */
export type StatementEvent =
  | { readonly kind: "ping" | "stopping" | "done" }
  | { readonly kind: "job"; readonly id: string; readonly outlivesClient: boolean }
  | { readonly kind: "plan"; readonly regions: string }
  | { readonly kind: "progress"; readonly progress: JobProgress }
  | { readonly kind: "stream-progress"; readonly progress: StreamProgress }
  | { readonly kind: "failure"; readonly failure: FailureReport }
  | { readonly kind: "warning" | "notice"; readonly message: string }
  | { readonly kind: "report"; readonly report: JobReport }
  | ({ readonly kind: "result" } & ResultHead)
  | { readonly kind: "error"; readonly error: ErrorDescription };

export interface ResultHead {
  readonly columns: readonly Field[];
  readonly timeZone: string;
  readonly preformatted?: boolean;
  readonly stream?: Omit<StreamTraits, "ended">;
}

export interface ErrorDescription {
  readonly name: string;
  readonly message: string;
  readonly position?: Position;
  readonly savepoint?: string;
}

export function describeError(error: unknown): ErrorDescription {
  const { position, savepoint } = error instanceof WeirError ? (error as Partial<ErrorDescription>) : {};
  return {
    name: error instanceof WeirError ? error.name : "WeirError",
    message: messageOf(error),
    position,
    savepoint,
  };
}

export function reviveError({ name, message, position, savepoint }: ErrorDescription): WeirError {
  switch (name) {
    case "SqlError":
      return new SqlError(message, position);
    case "DataError":
      return new DataError(message, position);
    case "JobError":
      return new JobError(message);
    case "CancelledError":
      return new CancelledError(message, savepoint);
    default:
      return new WeirError(message);
  }
}

export function versionMismatch(client: string, server: string): string {
  return `The client is Weir ${client}, but the job manager is Weir ${server}. Use the same version for both.`;
}
