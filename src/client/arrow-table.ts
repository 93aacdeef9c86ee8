import type { Table } from "apache-arrow";
import { SqlError } from "../common/errors.js";
import type { Batch } from "../data/batch.js";
import type { Field } from "../data/types.js";

export function arrowTableOf(columns: readonly Field[], batches: readonly Batch[]): Table {
  throw new SqlError(`Arrow tables are not supported yet (${columns.length} columns, ${batches.length} batches).`);
}
