import type { Json } from "../common/json.js";
import type { Batch } from "../data/batch.js";
import type { Lease } from "../data/memory.js";
import type { Field } from "../data/types.js";
import type { Value } from "../data/value.js";
import type { ColumnRef, Expr } from "../expr/expr.js";
import type { FunctionContext, QueryContext } from "../functions/definition.js";
import type { Option, Settings } from "../options/option.js";

/** What a connector is told about a table. Computed columns are the binder's business and do not appear. */
export interface ConnectorTable {
  /** Fully qualified and unique in its connection. */
  readonly name: string;
  readonly columns: readonly ConnectorColumn[];
  readonly partitionKeys: readonly string[];
  readonly primaryKey?: readonly string[];
  /** The WITH clause, hints applied. Without `connector`, the table is held in memory. */
  readonly options: Settings;
  /** Set when the columns were guessed from a sample, so that a value that does not fit them must be refused. */
  readonly inferred?: boolean;
}

export interface ConnectorColumn extends Field {
  readonly nullable: boolean;
  /** Set for a METADATA column, such as `file.name`. */
  readonly metadataKey?: string;
}

/**
 * All that the engine knows of a connector. `source` and `sink` run where the statement is planned; `read` and `write`
 * run in a slot's thread, and see only the JSON that planning gave them.
 */
export interface Connector {
  /** The options that this table may have, besides those that every table may. Any other is refused. */
  options?(table: ConnectorTable): Promise<readonly Option<unknown>[]> | readonly Option<unknown>[];
  /** Frees what the connection holds for a table that is being dropped. */
  drop?(table: ConnectorTable, context: PlanningContext): void;
  source?(table: ConnectorTable, context: PlanningContext): Promise<TableSource>;
  sink?(table: ConnectorTable, context: PlanningContext, overwrite: Overwrite): Promise<TableSink>;
  /** Streams the splits in order. The consumer may stop early. */
  read?(spec: Json, splits: readonly Json[], context: SlotContext): AsyncIterable<Batch> | Iterable<Batch>;
  write?(spec: Json, context: SlotContext): Promise<SinkWriter>;
}

/** `null` for INSERT INTO. For INSERT OVERWRITE, the values that its PARTITION clause fixes, by column. */
export type Overwrite = Readonly<Record<string, Value>> | null;

export interface PlanningContext extends QueryContext {
  readonly settings: Settings;
  /** The directory that relative paths start from. */
  readonly directory: string;
  /** Where in-memory tables count their bytes. */
  readonly memory?: { lease(): Lease };
  /** An object that lives as long as the connection, made on first use: the store of in-memory tables, say. */
  connectionState<T>(key: string, create: () => T): T;
}

export interface TableSource {
  readonly statistics: TableStatistics;
  /** Its size in storage, if a scan must parse all of that whichever columns it wants. */
  readonly bytes?: number;
  scan(request: ScanRequest): ScanPlan;
}

/** Estimates. They steer the planner and never decide a result. */
export interface TableStatistics {
  readonly rows: number;
  /** In the order of the table's columns. */
  readonly columns: readonly ColumnStatistics[];
}

export interface ColumnStatistics {
  readonly distinct?: number;
  /** For types whose `Value` is a number, on that scale. */
  readonly min?: number;
  readonly max?: number;
  readonly nullFraction?: number;
  readonly averageBytes?: number;
}

export interface ScanRequest {
  /** The columns that each batch must have, with their positions in the table. There may be none. */
  readonly columns: readonly { readonly index: number; readonly output: ColumnRef }[];
  /** Conditions on those outputs that may be used to skip data. The engine applies them again. */
  readonly filters: readonly Expr[];
  /** How many tasks the planner would like to keep busy. */
  readonly wantedSplits: number;
}

export interface ScanPlan {
  readonly connector: string;
  readonly spec: Json;
  /** In the table's order and of similar size. Each task reads a run of neighbours. */
  readonly splits: readonly Json[];
  /** What JSON cannot carry, under names that `spec` mentions. Each value must survive structured cloning. */
  readonly handles?: Readonly<Record<string, unknown>>;
}

/** One statement's write to a table. Nothing is visible before `commit`. */
export interface TableSink {
  readonly connector: string;
  readonly spec: Json;
  /** The positions in the table of the columns of a record's key. The records of one key must reach one writer in order. */
  readonly keyColumns?: readonly number[];
  /** Called before any writer is opened. */
  begin?(): Promise<void>;
  /** Publishes what the writers prepared: one entry per subtask, in order, from the attempt that counts. */
  commit(prepared: readonly unknown[]): Promise<void>;
  /** Removes whatever any attempt left unpublished. Called last, whether or not the job succeeded. */
  cleanUp(): Promise<void>;
}

/** Receives batches with the table's columns, in the table's order and types. */
export interface SinkWriter {
  write(batch: Batch): Promise<void> | void;
  /** Ends the input. The result goes to `commit` by structured cloning. */
  prepare(): Promise<unknown>;
  /** Called instead of `prepare` when the attempt fails, unless its thread is killed. */
  abort(): Promise<void> | void;
}

export interface SlotContext extends FunctionContext {
  readonly subtask: number;
  readonly parallelism: number;
  readonly attempt: number;
  /** For a batch's sink to count what it keeps until the commit. */
  readonly memory?: Lease;
  handle(name: string): unknown;
}
