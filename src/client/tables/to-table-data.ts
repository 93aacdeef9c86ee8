import type { Table } from "apache-arrow";
import { SqlError } from "../../common/errors.js";
import { type Batch, BATCH_ROWS } from "../../data/batch.js";
import { batchOf } from "../../data/builders.js";
import { type Field, quoteName, typeName } from "../../data/types.js";
import { type NullableField, toRow } from "../../functions/from-row-value.js";
import { inferFields } from "./infer-fields.js";
import { storedFields, type TableData } from "./table-data.js";

/** Copies an array of objects or an Arrow table. Without `columns`, their types are inferred. */
export async function toTableData(name: unknown, rows: unknown, declared: unknown): Promise<TableData> {
  const isNamed = typeof name === "string" && name !== "";
  if (!isNamed || !(Array.isArray(rows) || isArrow(rows)) || (declared !== undefined && typeof declared !== "string")) {
    throw new SqlError(
      "Expected a table's name, an array of objects or an Arrow table, and perhaps its columns as in CREATE TABLE.",
    );
  }
  if (Array.isArray(rows)) {
    const columns = declared ?? columnsText(inferFields(rows as object[]));
    return { name, columns, batches: objectBatches(rows, storedFields(columns)) };
  }
  const { arrowBatches, arrowFields, copyOf } = await import("./arrow-rows.js");
  const table = copyOf(rows);
  const columns = declared ?? columnsText(arrowFields(table));
  return { name, columns, batches: arrowBatches(table, storedFields(columns)) };
}

/** By its shape, so that the library need not be loaded to tell. */
function isArrow(value: unknown): value is Table | Uint8Array {
  if (value instanceof Uint8Array) return true;
  return typeof value === "object" && value !== null && "schema" in value && "batches" in value;
}

function columnsText(fields: readonly Field[]): string {
  if (fields.length === 0) throw new SqlError("The rows show no columns. Give them as a third argument.");
  return fields.map(({ name, type }) => `${quoteName(name)} ${typeName(type)}`).join(", ");
}

function objectBatches(objects: readonly unknown[], fields: readonly NullableField[]): Batch[] {
  const types = fields.map(({ type }) => type);
  const batches: Batch[] = [];
  for (let start = 0; start < objects.length; start += BATCH_ROWS) {
    const rows = Array.from(objects.slice(start, start + BATCH_ROWS), (row, at) => toRow(row, fields, start + at + 1));
    batches.push(batchOf(types, rows));
  }
  return batches;
}
