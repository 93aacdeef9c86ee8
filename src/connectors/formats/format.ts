import type { Batch } from "../../data/batch.js";
import type { Field } from "../../data/types.js";
import type { FunctionContext } from "../../functions/definition.js";
import type { Option, Settings } from "../../options/option.js";
import type { ScanRequest, TableStatistics } from "../connector.js";

/** How rows are laid out in a file. */
export interface FileFormat {
  readonly options: readonly Option<unknown>[];
  /** The files hold changes. Batches that are read end with a column of row kinds, and those written may. */
  readonly changelog?: boolean;
  /** Reading costs by the columns that are wanted, and not by the size of the files. */
  readonly columnar?: boolean;
  /** Refuses types and combinations of options that the format cannot handle. */
  check(schema: FileSchema): void;
  /** The fields of files that nobody declared, and the options that read them. There is at least one file. */
  infer(
    files: readonly DataFile[],
    options: Settings,
    context: Warnings,
  ): Promise<Pick<FileSchema, "fields" | "options">>;
  /** Looks at only a few of the files, of which there is at least one. */
  estimate(files: readonly DataFile[], schema: FileSchema): Promise<TableStatistics>;
  reader(schema: FileSchema, request: FieldRequest, context: Warnings): RangeReader;
  encoder(schema: FileSchema): FileEncoder;
}

export interface FileSchema {
  /** What the files themselves hold: no partition keys and no metadata. */
  readonly fields: readonly Field[];
  readonly options: Settings;
  readonly inferred: boolean;
}

/** As for a scan, but positions count among the schema's fields. */
export type FieldRequest = Pick<ScanRequest, "columns" | "filters">;

/** All that a text format needs of a request. */
export interface WantedFields {
  readonly columns: readonly { readonly index: number }[];
}

export type Warnings = Pick<FunctionContext, "warn">;

export interface DataFile {
  readonly path: string;
  readonly size: number;
  readonly modifiedMs: number;
}

/** Any run of bytes. Ranges that together cover a file give each of its rows once, in order. */
export interface FileRange {
  readonly file: DataFile;
  readonly start: number;
  readonly end: number;
}

/** Reads one range at a time. */
export type RangeReader = (range: FileRange) => AsyncIterable<Batch>;

/** Turns batches into the bytes of one file. It may hold rows back until `finish`. */
export interface FileEncoder {
  encode(batch: Batch): Iterable<Uint8Array>;
  finish(): Iterable<Uint8Array>;
  /** About how many bytes the rows that it holds back will take, if it can tell. */
  readonly heldBytes?: () => number;
}
