import type { Json } from "../../common/json.js";
import type { PastWriter } from "../../connectors/stream-connector.js";
import type { StateIdentity } from "../../planner/stream-operators.js";

/** The stored format, as docs/checkpoints.md describes it. Whatever changes here needs a new version. */
export const FORMAT_VERSION = 1;

/** A number as text, since JSON has no infinities. */
export type StoredWatermark = string;

export interface SplitState {
  readonly id: string;
  readonly position: Json;
  readonly watermark: StoredWatermark;
}

export interface SourceState {
  /** Its end has closed the windows after it, so it is never read again. */
  readonly isEnded: boolean;
  readonly splits: readonly SplitState[];
}

export type StoredKeyGroup = readonly [keyGroup: number, offset: number, length: number, crc: number];

export interface OperatorState {
  readonly uid: string;
  readonly watermark: StoredWatermark;
  /** Where several have a key group, each later one holds changes to it. */
  readonly parts: readonly { readonly file: string; readonly keyGroups: readonly StoredKeyGroup[] }[];
}

export interface StateFile {
  /** In the checkpoint's folder or, if it starts with `shared/`, beside it. */
  readonly name: string;
  readonly length: number;
  readonly crc: number;
}

/** One task's share of a checkpoint. */
export interface TaskState {
  readonly source: SourceState | null;
  readonly operators: readonly OperatorState[];
  readonly files: readonly StateFile[];
}

export interface SinkState extends StateIdentity {
  readonly connector: string;
  /** Held by a checkpoint, and not known to be committed. Oldest first. */
  readonly prepared: readonly Json[];
}

/** The contents of `_metadata`. */
export interface Metadata {
  readonly job: string;
  readonly id: number;
  /** Random. A savepoint shares it with the checkpoint that it is a copy of. */
  readonly token: string;
  /** Every sink had all of its rows. */
  readonly isFinished: boolean;
  readonly keyGroups: number;
  readonly sources: readonly (StateIdentity & SourceState)[];
  readonly operators: readonly (StateIdentity & OperatorState)[];
  readonly sinks: readonly SinkState[];
  readonly files: readonly StateFile[];
}

export interface StoredCheckpoint {
  readonly path: string;
  readonly metadata: Metadata;
}

export interface SinkRecord extends SinkState {
  /** Those that may have left something unpublished. */
  readonly writers: readonly PastWriter[];
}

/** What two-phase commit has to remember. */
export interface Ledger {
  readonly writerJob: string;
  readonly nextAttempt: number;
  readonly sinks: readonly SinkRecord[];
}

/** The contents of `_job`. A checkpoint counts from the moment that this names it. */
export interface Journal extends Ledger {
  /** Those that are kept, oldest first. */
  readonly checkpoints: readonly number[];
  /** The savepoint that they descend from. */
  readonly origin: { readonly path: string; readonly token: string } | null;
  /** No checkpoint up to this number is taken again, since a former holder of the folder may be about to delete it. */
  readonly usedUpTo?: number;
  /** Random for each run, so that no two runs write the same bytes. S3 tells versions apart by their bytes. */
  readonly run?: string;
}
