/** A BIGINT is a `bigint`. Decimals, dates, times and intervals are strings, so that no digit is lost. */
export type RowValue =
  null | boolean | number | bigint | string | Uint8Array | RowValue[] | Map<RowValue, RowValue> | Row;

export interface Row {
  [column: string]: RowValue;
}
