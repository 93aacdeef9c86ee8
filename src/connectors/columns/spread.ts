import { type Column, isValid, type Validity } from "../../data/batch.js";
import { gatherColumn } from "../../data/gather.js";

/** Puts the values of a column without NULLs, of which there is at least one, in the rows that are valid. */
export function spreadColumn(values: Column, validity: Validity, rows: number): Column {
  /** How many values lie before each row. */
  const before = new Int32Array(rows + 1);
  for (let row = 0; row < rows; row++) before[row + 1] = before[row] + Number(isValid(validity, row));
  if (values.encoding === "bytes") return { ...values, validity, offsets: before.map((at) => values.offsets[at]) };
  const last = before[rows] - 1;
  return {
    ...gatherColumn(
      values,
      before.subarray(0, rows).map((at) => Math.min(at, last)),
    ),
    validity,
  };
}
