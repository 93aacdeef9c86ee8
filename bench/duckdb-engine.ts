import { availableParallelism } from "node:os";
import { join } from "node:path";
import { type DuckDBConnection, DuckDBInstance, DuckDBTypeId } from "@duckdb/node-api";
import { typeName } from "../src/data/types.js";
import { SCHEMA, TABLE_NAMES, type TableName } from "../tpch/schema.js";
import type { Answer } from "./answers.js";
import type { Engine, EngineSetup } from "./engine.js";

export async function openEngine({ directory, from }: EngineSetup): Promise<Engine> {
  const instance = await DuckDBInstance.create(":memory:", { threads: String(availableParallelism()) });
  const db = await instance.connect();
  for (const table of TABLE_NAMES) {
    const source = from === "tbl" ? readTbl(directory, table) : `read_parquet(${pathOf(directory, table, "parquet")})`;
    await db.run(`CREATE ${from === "memory" ? "TABLE" : "VIEW"} ${table} AS SELECT * FROM ${source}`);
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

/** Writes the Parquet tables again, as DuckDB does by default. */
export async function rewriteTables(source: string, target: string): Promise<void> {
  const instance = await DuckDBInstance.create();
  const db = await instance.connect();
  for (const table of TABLE_NAMES) {
    await db.run(`COPY (FROM ${pathOf(source, table, "parquet")}) TO ${pathOf(target, table, "parquet")}`);
  }
  db.closeSync();
  instance.closeSync();
}

/** With the types given, so that no time goes to guessing them. */
function readTbl(directory: string, table: TableName): string {
  const columns = SCHEMA[table].map(({ name, type }) => `${name}: '${typeName(type)}'`).join(", ");
  return `read_csv(${pathOf(directory, table, "tbl")}, delim = '|', auto_detect = false, columns = {${columns}})`;
}

function pathOf(directory: string, table: TableName, extension: string): string {
  return `'${join(directory, `${table}.${extension}`).replaceAll("'", "''")}'`;
}

function inDuckDbDialect(sql: string): string {
  return sql.replaceAll("`", '"');
}
