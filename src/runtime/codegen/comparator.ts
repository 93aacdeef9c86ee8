import type { Batch } from "../../data/batch.js";
import { columnOperand } from "../../expr/code/column-operand.js";
import { FunctionWriter } from "../../expr/code/function-writer.js";
import { asKey, order } from "../../expr/code/key-code.js";
import { anyNull, type Operand } from "../../expr/code/operand.js";
import type { ColumnRef, SortKey } from "../../expr/expr.js";

/** Negative if row `a` comes first, positive if row `b` does, and zero if they tie. */
export type Comparator = (a: number, b: number) => number;

/** What is sorted: rows of a batch with these columns, by these keys. */
export interface Ordering {
  readonly keys: readonly SortKey[];
  readonly columns: readonly ColumnRef[];
}

export function ascending(column: ColumnRef): SortKey {
  return { column, descending: false, nullsFirst: true };
}

export function comparator(keys: readonly SortKey[], columns: readonly ColumnRef[], rows: Batch): Comparator {
  const writer = new FunctionWriter();
  writer.block("return (a, b) =>", () =>
    writer.line(`return ${writeComparison(writer, { keys, columns }, rows, rows)};`),
  );
  return writer.compile<(left: Batch, right: Batch) => Comparator>("comparator", ["left", "right"])(rows, rows);
}

/** The positions of the rows that come before the first row of `bar` or, `withTies`, that do not come after it. */
export function rowsAhead(ordering: Ordering, rows: Batch, bar: Batch, withTies: boolean): Int32Array {
  const writer = new FunctionWriter();
  writer.line("let count = 0;");
  writer.block("for (let a = 0, b = 0; a < ahead.length; a++)", () => {
    writer.line(`if (${writeComparison(writer, ordering, rows, bar)} ${withTies ? "<=" : "<"} 0) ahead[count++] = a;`);
  });
  writer.line("return count;");
  const select = writer.compile<(left: Batch, right: Batch, ahead: Int32Array) => number>("rowsAhead", [
    "left",
    "right",
    "ahead",
  ]);
  const ahead = new Int32Array(rows.length);
  return ahead.subarray(0, select(rows, bar, ahead));
}

/** Compares row `a` of the parameter `left` with row `b` of `right`, and gives the variable that holds the result. */
export function writeComparison(
  writer: FunctionWriter,
  { keys, columns }: Ordering,
  left: Batch,
  right: Batch,
): string {
  const result = writer.variable("0", "order");
  writer.escapable((decided) => {
    for (const { column, descending, nullsFirst } of keys) {
      const index = columns.findIndex(({ id }) => id === column.id);
      const a = asKey(writer, columnOperand(writer, `left.columns[${index}]`, left.columns[index], column.type, "a"));
      const b = asKey(writer, columnOperand(writer, `right.columns[${index}]`, right.columns[index], column.type, "b"));
      const byNulls = `(${a.isNull} === ${b.isNull} ? 0 : ${nullsFirst ? a.isNull : b.isNull} ? -1 : 1)`;
      const [first, second] = descending ? [b, a] : [a, b];
      const byValues = (left === right ? orderOfCodes(writer, first, second) : undefined) ?? order(first, second);
      writer.line(`if ((${result} = ${anyNull([a, b])} ? ${byNulls} : ${byValues}) !== 0) ${decided}`);
    }
  });
  return result;
}

/** Two codes of one small dictionary are ordered without reading their entries. */
function orderOfCodes(writer: FunctionWriter, { coded: a }: Operand, { coded: b }: Operand): string | undefined {
  if (a?.small !== true || b === undefined) return undefined;
  const ranks = writer.hoist(`rankDictionary(${a.dictionary})`, "ranks");
  return `(${ranks}[${a.code}] - ${ranks}[${b.code}])`;
}
