import type { Batch } from "../../data/batch.js";
import { columnOperand } from "../../expr/code/column-operand.js";
import { FunctionWriter } from "../../expr/code/function-writer.js";
import { order } from "../../expr/code/key-code.js";
import { anyNull } from "../../expr/code/operand.js";
import type { ColumnRef, SortKey } from "../../expr/expr.js";

/** Negative if row `a` comes first, positive if row `b` does, and zero if they tie. */
export type Comparator = (a: number, b: number) => number;

export function ascending(column: ColumnRef): SortKey {
  return { column, descending: false, nullsFirst: true };
}

/** Compares a row of `left` with a row of `right`. Both batches have the given columns. */
export function comparator(
  keys: readonly SortKey[],
  columns: readonly ColumnRef[],
  left: Batch,
  right = left,
): Comparator {
  const writer = new FunctionWriter();
  writer.block("return (a, b) =>", () => {
    for (const { column, descending, nullsFirst } of keys) {
      const index = columns.findIndex(({ id }) => id === column.id);
      const a = columnOperand(writer, `left.columns[${index}]`, left.columns[index], column.type, "a");
      const b = columnOperand(writer, `right.columns[${index}]`, right.columns[index], column.type, "b");
      writer.block(`if (${anyNull([a, b])})`, () => {
        writer.line(`if (${a.isNull} !== ${b.isNull}) return ${nullsFirst ? a.isNull : b.isNull} ? -1 : 1;`);
      });
      writer.block("else", () => {
        const result = writer.constant(descending ? order(b, a) : order(a, b), "order");
        writer.line(`if (${result} !== 0) return ${result};`);
      });
    }
    writer.line("return 0;");
  });
  return writer.compile<(left: Batch, right: Batch) => Comparator>("comparator", ["left", "right"])(left, right);
}
