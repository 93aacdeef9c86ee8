import type { Batch } from "../../data/batch.js";
import { allRows } from "../../data/gather.js";
import { FunctionWriter } from "../../expr/code/function-writer.js";
import { type Ordering, writeComparison } from "./comparator.js";

/** Merges each pair of neighbouring sorted runs of `width` positions from `source` into `target`. */
type MergePass = (left: Batch, right: Batch, source: Int32Array, target: Int32Array, width: number) => void;

/** The positions of the rows in order. Rows that tie keep theirs. The comparison is written into the merging loop. */
export function sortedPositions(ordering: Ordering, rows: Batch): Int32Array {
  let source = allRows(rows.length);
  if (ordering.keys.length === 0) return source;
  let target: Int32Array = new Int32Array(rows.length);
  const mergePass = generateMergePass(ordering, rows);
  for (let width = 1; width < rows.length; width *= 2) {
    mergePass(rows, rows, source, target, width);
    [source, target] = [target, source];
  }
  return source;
}

function generateMergePass(ordering: Ordering, rows: Batch): MergePass {
  const writer = new FunctionWriter();
  writer.block("for (let at = 0; at < source.length; )", () => {
    writer.line("const middle = Math.min(at + width, source.length), end = Math.min(middle + width, source.length);");
    writer.line("let first = at, second = middle;");
    writer.block("while (first < middle && second < end)", () => {
      writer.line("const a = source[first], b = source[second];");
      writer.line(`if (${writeComparison(writer, ordering, rows, rows)} <= 0) { target[at++] = a; first++; }`);
      writer.line("else { target[at++] = b; second++; }");
    });
    writer.line("while (first < middle) target[at++] = source[first++];");
    writer.line("while (second < end) target[at++] = source[second++];");
  });
  return writer.compile("mergePass", ["left", "right", "source", "target", "width"]);
}
