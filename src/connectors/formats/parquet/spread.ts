import type { Column } from "../../../data/batch.js";
import { gatherColumn } from "../../../data/gather.js";
import { withHeap } from "../kernels/heap.js";

/** Puts the `count` values of a column without NULLs, of which there is at least one, in the rows that are valid. */
export function spreadColumn(values: Column, count: number, validity: Uint8Array, rows: number): Column {
  return withHeap((heap) => {
    const before = heap.allocate(4 * (rows + 1));
    // A NULL is an empty text, or else repeats a neighbour.
    heap.kernels.countValidBefore(heap.place(validity), rows, values.encoding === "bytes" ? count : count - 1, before);
    switch (values.encoding) {
      case "number":
        return { ...values, validity, values: heap.lookUp(values.values, before, rows) };
      case "dictionary":
        return { ...values, validity, codes: heap.lookUp(values.codes, before, rows) };
      case "bytes":
        return { ...values, validity, offsets: heap.lookUp(values.offsets, before, rows + 1) };
      default:
        return { ...gatherColumn(values, heap.take(Int32Array, before, rows)), validity };
    }
  });
}
