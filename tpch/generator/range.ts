import type { Batch, Column, NumberColumn } from "../../src/data/batch.js";
import type { TableName } from "../schema.js";
import { lineitem, orders } from "./orders.js";
import { customer, nation, region, supplier } from "./parties.js";
import { part, partsupp } from "./parts.js";
import { Rows } from "./rows.js";

/** Neighbouring units of a table. Any range can be generated on its own, and the ranges in order make the table. */
export interface Range {
  readonly table: TableName;
  readonly scaleFactor: number;
  readonly firstUnit: number;
  readonly units: number;
}

const GENERATORS: Record<TableName, (units: Rows, scaleFactor: number) => Column[]> = {
  region,
  nation,
  supplier,
  customer,
  part,
  partsupp,
  orders,
  lineitem,
};

export function generateRange({ table, scaleFactor, firstUnit, units }: Range, textPool: Uint8Array): Batch {
  const columns = GENERATORS[table](new Rows(firstUnit, new Uint8Array(units).fill(1), textPool), scaleFactor);
  // Every table starts with a key.
  return { length: (columns[0] as NumberColumn).values.length, columns };
}
