import type { Answer } from "./answers.js";

export type Storage = "memory" | "parquet" | "tbl";

export interface EngineSetup {
  /** Holds the TPC-H tables: as .tbl files for that storage, and otherwise as Parquet. */
  readonly directory: string;
  /** Tables in memory are loaded first. Files are read by each query. */
  readonly from: Storage;
  /** DuckDB ignores the rest. */
  readonly options: Readonly<Record<string, string>>;
  readonly slots?: number;
  /** Where Flink runs. */
  readonly target?: string;
}

export interface Engine {
  /** Takes SQL text to a whole result in the engine's own columnar form. This is what is timed. */
  run(sql: string): Promise<unknown>;
  answer(sql: string): Promise<Answer>;
  close(): Promise<void> | void;
}
