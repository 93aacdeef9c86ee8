import type { Answer } from "./answers.js";

export interface EngineSetup {
  /** Holds the TPC-H tables as Parquet files. */
  readonly directory: string;
  /** Whether the tables are loaded first, or read by each query. */
  readonly from: "memory" | "parquet";
  /** These two are for Weir. DuckDB ignores them. */
  readonly options: Readonly<Record<string, string>>;
  readonly slots?: number;
}

export interface Engine {
  /** Takes SQL text to a whole result in the engine's own columnar form. This is what is timed. */
  run(sql: string): Promise<unknown>;
  answer(sql: string): Promise<Answer>;
  close(): Promise<void> | void;
}
