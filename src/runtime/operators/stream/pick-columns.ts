import type { Batch } from "../../../data/batch.js";
import type { ColumnRef } from "../../../expr/expr.js";
import type { StatelessOperator } from "../../../planner/stream-vertex.js";

interface StatelessRun {
  readonly inputColumns: readonly ColumnRef[];
  readonly operators: readonly StatelessOperator[];
  readonly outputColumns: readonly ColumnRef[];
}

/** Operators that only drop, rename and reorder columns need no loop over the rows. */
export function pickerFor(run: StatelessRun): { process(batch: Batch): Batch[] } | undefined {
  const positions = new Map(run.inputColumns.map(({ id }, position) => [id, position]));
  for (const operator of run.operators) {
    if (operator.kind !== "project") return undefined;
    for (const { output, expr } of operator.assignments) {
      const position = expr.kind === "column" ? positions.get(expr.id) : undefined;
      if (position === undefined) return undefined;
      positions.set(output.id, position);
    }
  }
  const picked = run.outputColumns.map(({ id }) => positions.get(id)!);
  return { process: ({ length, columns }) => [{ length, columns: picked.map((position) => columns[position]) }] };
}
