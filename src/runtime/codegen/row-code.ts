import { required } from "../../common/assert.js";
import type { Batch } from "../../data/batch.js";
import { columnOperand } from "../../expr/code/column-operand.js";
import { ExprCompiler } from "../../expr/code/compiler.js";
import { isWiderText } from "../../expr/code/fast-paths/cast.js";
import { FunctionWriter } from "../../expr/code/function-writer.js";
import type { Operand } from "../../expr/code/operand.js";
import type { Assignment, ColumnId, ColumnRef, Expr } from "../../expr/expr.js";
import type { FunctionContext } from "../../functions/definition.js";

/** A batch in which the current row has a position: the input, or the build side of a join. */
export interface RowSource {
  /** The batch itself if it is a build side. For the input, a batch of the same shape. */
  readonly batch: Batch;
  readonly isInput: boolean;
  /** The variable that holds the position. */
  readonly position: string;
}

/** Where a column's value lies untouched, so that it can be gathered after the loop instead of copied within it. */
export interface Origin {
  readonly source: RowSource;
  readonly index: number;
}

/** Counts a row or group that a fused loop has stored. Before that, `produced` is its position in the run. */
export const COUNT_PRODUCED = "tally[0] = ++produced;";

/** The current row of a fused loop, as its steps are written one inside the other. No row is ever materialised. */
export class RowCode {
  readonly writer = new FunctionWriter();
  readonly compiler: ExprCompiler;
  /** The statement that drops the current row and moves on to the next. */
  skip = "";
  private readonly origins = new Map<ColumnId, Origin | null>();

  constructor(context: FunctionContext) {
    this.compiler = new ExprCompiler(this.writer, context);
  }

  /** Makes the rest of the pipeline the body of a loop. */
  loop(header: string): void {
    const label = this.writer.name("rows");
    this.writer.open(`${label}: ${header}`);
    this.skip = `continue ${label};`;
  }

  addSource(source: RowSource, columns: readonly ColumnRef[]): void {
    columns.forEach(({ id, type }, index) => {
      this.origins.set(id, { source, index });
      this.compiler.define(id, () => {
        const batch = source.isInput ? "input" : this.writer.bind(source.batch, "build");
        return columnOperand(
          this.writer,
          `${batch}.columns[${index}]`,
          source.batch.columns[index],
          type,
          source.position,
        );
      });
    });
  }

  addComputed(column: ColumnRef, value: Operand): void {
    this.origins.set(column.id, null);
    this.compiler.define(column.id, () => value);
  }

  assign({ output, expr }: Assignment): void {
    const copied = unchangedColumn(expr);
    if (copied === undefined) return this.addComputed(output, this.compiler.compile(expr));
    if (copied.id === output.id) return;
    this.origins.set(output.id, this.originOf(copied));
    this.compiler.define(output.id, () => ({ ...this.compiler.compile(copied), type: output.type }));
  }

  originOf(column: ColumnRef): Origin | null {
    return required(this.origins, column.id);
  }
}

function unchangedColumn(expr: Expr): ColumnRef | undefined {
  if (expr.kind !== "call") return expr.kind === "column" ? expr : undefined;
  return expr.name === "CAST" && isWiderText(expr.args[0].type, expr.type) ? unchangedColumn(expr.args[0]) : undefined;
}
