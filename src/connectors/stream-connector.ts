import type { Json } from "../common/json.js";
import type { Batch } from "../data/batch.js";
import type { ChangelogMode } from "../data/row-kind.js";
import type { ConnectorTable, PlanningContext, ScanRequest, SlotContext } from "./connector.js";

/** What a connector offers to streams. As for batches, planning gives JSON, and slots see only that. */
export interface StreamConnector {
  /** Why a batch job cannot read the table, if it cannot. Decided by the options alone, with no I/O. */
  streamNeed?(table: ConnectorTable): Promise<StreamNeed | undefined> | StreamNeed | undefined;
  streamSource?(table: ConnectorTable, context: PlanningContext): Promise<StreamSource>;
  streamSink?(table: ConnectorTable, context: PlanningContext): Promise<StreamSink>;
  readStream?(spec: Json, context: ReaderContext): StreamReader;
  writeStream?(spec: Json, context: WriterContext): Promise<StreamWriter>;
}

export interface StreamNeed {
  /** Such as "it is unbounded". */
  readonly reason: string;
  /** How to make it readable as a batch, such as "set 'scan.bounded.mode'". */
  readonly remedy?: string;
}

export interface StreamSource {
  readonly bounded: boolean;
  /** Unless it is `insert-only`, each batch ends with a column of row kinds. */
  readonly changelog: ChangelogMode;
  /** The positions in the table of the columns of a record's key. The records of one key come in order. */
  readonly keyColumns?: readonly number[];
  /** What must stay the same for stored positions to mean anything, such as the topic. No secrets. */
  readonly identity: Readonly<Record<string, string>>;
  scan(request: Pick<ScanRequest, "columns" | "filters">): StreamScan;
  /** Starts what the planning thread does for the readers, just before the job. Returns what stops it, just after. */
  serve?(): () => void;
}

export interface StreamScan {
  readonly connector: string;
  readonly spec: Json;
  readonly handles?: Readonly<Record<string, unknown>>;
  /** More readers than this would have nothing to read at the start. */
  readonly usefulReaders: number;
  /** Set if a rescale to more readers than this would change the result. */
  readonly maxReaders?: number;
  /** Without this, the job fails where it would have restarted. */
  readonly replayable: boolean;
}

export interface StreamContext extends SlotContext {
  /** Aborted when the task stops, for whatever reason. Every wait must end then. */
  readonly signal: AbortSignal;
  /** Adds to a named figure in the job's report, such as the messages that were skipped. */
  count(name: string, amount: number): void;
}

export interface ReaderContext extends StreamContext {
  /**
   * The stored position of every split of the source, whoever read it, or `null` on a first start. Each reader takes the
   * splits that are its own by some fixed rule of their ids and the parallelism.
   */
  readonly restored: ReadonlyMap<string, Json> | null;
}

export interface StreamReader {
  /** Ends when the source does. Nothing is asked for while the task is back-pressured. */
  readonly events: AsyncIterable<SourceEvent>;
  /** Names what is to come when splits come and go. While there is none, this stands in for a caught-up one. */
  readonly awaits?: string;
  /** The unread records of all its splits, if it can tell that even while no event is asked for. */
  lag?(): number | undefined;
  /** These positions are now part of a complete checkpoint. Must not throw. */
  checkpointed?(positions: ReadonlyMap<string, Json>): Promise<void>;
}

/**
 * A split is a part of the source with an order and a watermark of its own, such as a partition. Its id is shown to
 * people. The task stores the last position that it was given for each, so a reader may read ahead as it likes.
 */
export type SourceEvent =
  /** Always the first event, even with no splits, and then again for splits found later. It includes finished ones. */
  | { readonly kind: "assigned"; readonly positions: ReadonlyMap<string, Json> }
  /** Reading from `position` would give what follows the batch, which may be empty. `lag` counts unread records. */
  | {
      readonly kind: "rows";
      readonly split: string;
      readonly batch: Batch;
      readonly position: Json;
      readonly lag?: number;
      /** Where a row of the batch comes from, for errors: "in row 7 of a.csv". */
      readonly placeOf?: (row: number) => string;
    }
  /** The reader asked, and the split has nothing more for now. Only this starts its idle time. */
  | { readonly kind: "caught-up"; readonly split: string }
  /** The split no longer holds the watermark back. */
  | { readonly kind: "finished"; readonly split: string; readonly position: Json };

export type DeliveryGuarantee = "none" | "at-least-once" | "exactly-once";

/** The half of a sink that lives with the job's coordinator. Calls never overlap. */
export interface StreamSink {
  readonly connector: string;
  readonly spec: Json;
  /** Unless it is `insert-only`, each batch ends with a column of row kinds. */
  readonly accepts: ChangelogMode;
  readonly guarantee: DeliveryGuarantee;
  /** The positions in the table of the columns of a record's key. The records of one key must reach one writer in order. */
  readonly keyColumns?: readonly number[];
  /** What is prepared keeps for any time, so a job that ends needs no checkpoints to write exactly once. */
  readonly canCommitAtEnd?: boolean;
  /**
   * Publishes what writers prepared, oldest first, once a checkpoint that holds it is durable, or when the job ends.
   * After a restart the same values come again, perhaps in another process. It rejects with a `DataError` if the data is
   * lost; any other error is worth another try.
   */
  commit(prepared: readonly Json[]): Promise<void>;
  /** Drops what these writers, which have stopped, left unpublished. All that was checkpointed is committed before. */
  discard(writers: readonly PastWriter[]): Promise<void>;
  close(): Promise<void>;
}

export interface WriterId {
  /** Tells this job from others that write to the same place. It stays the same when the job resumes. */
  readonly job: string;
  /** Recorded durably before the writer starts, and never used again by that subtask of the job, in any process. */
  readonly attempt: number;
  readonly subtask: number;
}

export interface PastWriter extends WriterId {
  /** The last of its prepared values that a complete checkpoint held, if any. */
  readonly lastPrepared: Json | null;
}

export interface WriterContext extends StreamContext {
  readonly writer: WriterId;
}

export interface StreamWriter {
  /** Stays pending while the destination can take no more. Rows must not wait for a later call to be sent. */
  write(batch: Batch): Promise<void> | void;
  /** Makes all rows so far safe, and gives what `commit` needs to publish them. At each barrier, and at the end. */
  prepare(): Promise<Json>;
  /** Called last, however the task ends, unless its thread is killed. Leaves what was prepared as it is. */
  close(): Promise<void>;
}
