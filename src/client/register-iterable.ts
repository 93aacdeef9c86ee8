import { SqlError } from "../common/errors.js";
import type { PlanningContext } from "../connectors/connector.js";
import { registerIterable } from "../connectors/iterable/iterable-connector.js";
import { CONNECTOR } from "../connectors/table-options.js";
import { quoteName } from "../data/types.js";
import type { Catalog } from "../sql/catalog/catalog.js";
import { type CatalogTable, connectorTableOf } from "../sql/catalog/entry.js";
import { batchesOf } from "./object-rows.js";

export interface IterableTable {
  readonly name: string;
  /** As between the parentheses of CREATE TABLE. */
  readonly columns: string;
  readonly rows: AsyncIterable<object>;
}

/** Makes a temporary table, in place of an earlier iterable of that name. */
export async function createIterableTable(
  { name, columns, rows }: IterableTable,
  catalog: Catalog,
  planning: PlanningContext,
  execute: (sql: string) => Promise<void>,
): Promise<void> {
  if (typeof name !== "string" || typeof columns !== "string" || typeof rows?.[Symbol.asyncIterator] !== "function") {
    throw new SqlError("Expected a table's name, its columns as in CREATE TABLE, and an async iterable of objects.");
  }
  const find = (): CatalogTable | undefined =>
    catalog
      .entries()
      .filter((entry) => entry.kind === "table")
      .find((entry) => entry.name === name && entry.temporary && CONNECTOR.read(entry.options) === "iterable");
  if (find() !== undefined) await execute(`DROP TEMPORARY TABLE ${quoteName(name)}`);
  await execute(`CREATE TEMPORARY TABLE ${quoteName(name)} (${columns}\n) WITH ('connector' = 'iterable')`);
  const created = find();
  if (created === undefined) throw new SqlError(`Expected only the columns of table ${name}.`);
  const table = connectorTableOf(created, "read");
  registerIterable(table, batchesOf(rows, table.columns), planning);
}
