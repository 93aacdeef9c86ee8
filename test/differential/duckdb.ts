import { DuckDBDateValue, DuckDBDecimalValue, DuckDBInstance, DuckDBTimestampValue } from "@duckdb/node-api";
import type { DuckDBConnection } from "@duckdb/node-api";
import { type Answer, cell, line } from "./answers.js";
import { DUCKDB_SETTINGS, toDuckDb } from "./dialect.js";
import { times } from "./generate/dice.js";
import { statementsFor, type Table } from "./generate/tables.js";
import type { Term } from "./generate/term.js";

const TIMEOUT_MS = 20_000;

/** The judge. */
export class DuckDb {
  private instance: DuckDBInstance | undefined;
  private connection!: DuckDBConnection;
  private isOptimised: boolean | undefined;
  private tables: readonly Table[] = [];

  async load(tables: readonly Table[]): Promise<void> {
    if (this.instance === undefined) {
      this.instance = await DuckDBInstance.create(":memory:", {
        threads: "1",
        memory_limit: "1GB",
        temp_directory: "",
      });
      this.connection = await this.instance.connect();
      for (const [key, value] of Object.entries(DUCKDB_SETTINGS)) await this.connection.run(`SET ${key} = '${value}'`);
    }
    for (const table of tables.filter((each) => !this.tables.includes(each))) {
      await this.connection.run(
        [`DROP TABLE IF EXISTS ${table.name}`, ...statementsFor(table).map(toDuckDb)].join(";"),
      );
    }
    this.tables = tables;
  }

  async answer(query: Term, isOptimised: boolean): Promise<Answer> {
    const timer = setTimeout(() => this.connection.interrupt(), TIMEOUT_MS);
    try {
      if (isOptimised !== this.isOptimised)
        await this.connection.run(`PRAGMA ${isOptimised ? "enable" : "disable"}_optimizer`);
      this.isOptimised = isOptimised;
      const result = await this.connection.run(toDuckDb(query));
      const chunks = times(result.chunkCount, (index) => result.getChunk(index));
      return { rows: chunks.flatMap((chunk) => chunk.getRows().map((row) => line(row.map(cellOf)))) };
    } catch (error) {
      const { message } = error as Error;
      // After one of these, the database refuses everything.
      if (/INTERNAL|FATAL/.test(message)) await this.restart();
      return { error: message.split("\n")[0] };
    } finally {
      clearTimeout(timer);
    }
  }

  close(): void {
    this.connection?.closeSync();
    this.instance?.closeSync();
    [this.instance, this.isOptimised, this.tables] = [undefined, undefined, []];
  }

  private async restart(): Promise<void> {
    const { tables } = this;
    this.close();
    await this.load(tables);
  }
}

function cellOf(value: unknown): string {
  if (value instanceof DuckDBDecimalValue) return cell(value.value, value.scale);
  if (value instanceof DuckDBDateValue) return cell(value.days);
  return cell(value instanceof DuckDBTimestampValue ? value.micros : value);
}
