import { join } from "node:path";
import { connect, type Row, type RowValue } from "../src/index.js";
import { columnDefinitions, fileTableDefinitions, TABLE_NAMES } from "../tpch/schema.js";
import type { Cell } from "./answers.js";
import type { Engine, EngineSetup } from "./engine.js";

/** Weir or, with a target, Flink. Both get the same SQL. */
export async function openEngine({ directory, from, options, slots, target }: EngineSetup): Promise<Engine> {
  // The first `query` would load it, and that may be a timed one.
  await import("apache-arrow");
  const db = await connect({ options, slots, target });
  await db.execute(from === "tbl" ? tblDefinitions(directory) : fileTableDefinitions(directory));
  if (from === "memory") {
    await db.execute("CREATE DATABASE loaded; USE loaded");
    for (const table of TABLE_NAMES)
      await db.execute(`CREATE TABLE ${table} AS SELECT * FROM default_database.${table}`);
  }
  return {
    run: (sql) => db.query(sql),
    async answer(sql) {
      const rows: Row[] = [];
      for await (const { row } of db.stream(sql)) rows.push(row);
      return { names: Object.keys(rows[0] ?? {}), rows: rows.map((row) => Object.values(row).map(cellOf)) };
    },
    close: () => db.close(),
  };
}

function tblDefinitions(directory: string): string {
  return TABLE_NAMES.map((table) => {
    const path = join(directory, `${table}.tbl`).replaceAll("'", "''");
    const options = `'connector' = 'filesystem', 'format' = 'csv', 'csv.field-delimiter' = '|', 'path' = '${path}'`;
    return `CREATE TABLE ${table} (${columnDefinitions(table)}) WITH (${options});\n`;
  }).join("");
}

function cellOf(value: RowValue): Cell {
  return value === null ? null : (value as string | number | bigint).toString();
}
