import { WeirError } from "../src/common/errors.js";
import type { TableName } from "./schema.js";

const MIN_SCALE_FACTOR = 0.001;

/** From 30,000 on, dbgen switches to another random generator. */
const MAX_SCALE_FACTOR = 10_000;

/** Refuses what dbgen would silently round: fractions above 1, and more than three decimals below. */
export function parseScaleFactor(text: string): number {
  const value = Number(text);
  const exact = value >= 1 ? Number.isInteger(value) : Math.round(1000 * value) / 1000 === value;
  if (exact && value >= MIN_SCALE_FACTOR && value <= MAX_SCALE_FACTOR) return value;
  throw new WeirError(
    `Expected a whole number up to ${MAX_SCALE_FACTOR}, or a multiple of ${MIN_SCALE_FACTOR} below 1.`,
  );
}

const UNITS_AT_SCALE_1 = {
  supplier: 10_000,
  customer: 150_000,
  part: 200_000,
  partsupp: 200_000,
  orders: 1_500_000,
  lineitem: 1_500_000,
};

/** A unit is what is generated as one: a row, but for partsupp a part's rows, and for lineitem an order's. */
export function unitCount(table: TableName, scaleFactor: number): number {
  if (table === "region") return 5;
  if (table === "nation") return 25;
  return Math.round(scaleFactor * UNITS_AT_SCALE_1[table]);
}
