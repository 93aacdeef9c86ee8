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
export async function rewriteTables(source: string, target: string, scramble: boolean): Promise<void> {
  const instance = await DuckDBInstance.create();
  const db = await instance.connect();
  for (const table of TABLE_NAMES) {
    const file = pathOf(source, table, "parquet");
    await db.run(`COPY (${scramble ? scrambled(table, file) : `FROM ${file}`}) TO ${pathOf(target, table, "parquet")}`);
  }
  db.closeSync();
  instance.closeSync();
}

/** The rows in an order that follows no column, with each key replaced by a 40-bit number that no other key gets. */
function scrambled(table: TableName, file: string): string {
  const names = SCHEMA[table].map(({ name }) => name);
  // Each step can be undone: a product with an odd number, and folding the upper half into the lower.
  const multiplied = (key: string): string => `((${key})::HUGEINT * 679535556991 % ${2 ** 40})::BIGINT`;
  const sparse = (key: string): string => multiplied(`xor(${multiplied(key)}, ${multiplied(key)} >> 20)`);
  const columns = names.map((name) => (name.endsWith("key") ? `${sparse(`${name} + 1`)} AS ${name}` : name));
  return `SELECT ${columns.join(", ")} FROM ${file} AS original ORDER BY hash(original)`;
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
