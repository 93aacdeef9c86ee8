import { availableParallelism } from "node:os";
import { join } from "node:path";
import { type DuckDBConnection, DuckDBInstance, DuckDBTypeId } from "@duckdb/node-api";
import { TABLE_NAMES } from "../tpch/schema.js";
import type { Answer } from "./answers.js";
import type { Engine, EngineSetup } from "./engine.js";

export async function openEngine({ directory, from }: EngineSetup): Promise<Engine> {
  const instance = await DuckDBInstance.create(":memory:", { threads: String(availableParallelism()) });
  const db = await instance.connect();
  for (const table of TABLE_NAMES) {
    const path = join(directory, `${table}.parquet`).replaceAll("'", "''");
    await db.run(`CREATE ${from === "memory" ? "TABLE" : "VIEW"} ${table} AS SELECT * FROM read_parquet('${path}')`);
  }
  return {
    run: (sql) => db.run(inDuckDbDialect(sql)),
    answer: (sql) => duckDbAnswer(db, sql),
    close() {
      db.closeSync();
      instance.closeSync();
    },
  };
}

export async function duckDbAnswer(db: DuckDBConnection, sql: string): Promise<Answer> {
  const result = await db.runAndReadAll(inDuckDbDialect(sql));
  const isDouble = result.columnTypes().map(({ typeId }) => typeId === DuckDBTypeId.DOUBLE);
  const rows = result
    .getRows()
    .map((row) => row.map((value, at) => (value === null ? null : isDouble[at] ? Number(value) : value.toString())));
  return { names: result.columnNames(), rows };
}

function inDuckDbDialect(sql: string): string {
  return sql.replaceAll("`", '"');
}
