import type { PlanningContext } from "../../connectors/connector.js";
import { connector as memory } from "../../connectors/memory/memory-connector.js";
import { packRows } from "../../connectors/memory/pack-rows.js";
import { quoteName } from "../../data/types.js";
import type { Catalog } from "../../sql/catalog/catalog.js";
import { type CatalogTable, connectorTableOf } from "../../sql/catalog/entry.js";
import { storedFields, type TableData } from "./table-data.js";

/** Makes a temporary table in memory, in place of any that has its name. */
export async function createTableOf(
  { name, columns, batches }: TableData,
  catalog: Catalog,
  planning: PlanningContext,
  execute: (sql: string) => Promise<unknown>,
): Promise<void> {
  const types = storedFields(columns).map(({ type }) => type);
  const contents = packRows(batches, types);
  await execute(`CREATE OR REPLACE TEMPORARY TABLE ${quoteName(name)} (${columns}\n)`);
  const created = catalog.entries().find((entry) => entry.name === name && entry.temporary) as CatalogTable;
  const sink = await memory.sink!(connectorTableOf(created, "write"), planning, {});
  await sink.commit([contents]);
}
