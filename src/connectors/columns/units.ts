import type { Column } from "../../data/batch.js";
import { NumberBuilder } from "../../data/builders.js";
import { divideFlooring, type Exact, multiply } from "../../data/exact.js";
import { readValue } from "../../data/read.js";
import { BIGINT } from "../../data/types.js";

/** Changes the unit of a column of times: multiplies, then divides, rounding down. */
export function changeUnit(column: Column, rows: number, factor: number, divisor: number): Column {
  if (factor === divisor) return column;
  const builder = new NumberBuilder(false);
  for (let row = 0; row < rows; row++) {
    const value = readValue(column, BIGINT, row) as Exact | null;
    builder.append(value === null ? null : divideFlooring(multiply(value, factor), divisor));
  }
  return builder.finish();
}
