import type { Value } from "../data/value.js";
import type { FunctionContext } from "../functions/definition.js";
import { ExprCompiler } from "./code/compiler.js";
import { FunctionWriter } from "./code/function-writer.js";
import { boxed, boxedOperand } from "./code/operand.js";
import type { ColumnRef, Expr } from "./expr.js";
import { valueOf } from "./literal.js";

/** The value of an expression that reads no column. */
export function evaluateConstant(expr: Expr, context: FunctionContext): Value {
  return expr.kind === "literal" ? valueOf(expr) : compileRowFunction(expr, [], context)([]);
}

/** A function from the values of `columns` to the expression's value, for the few rows that planning looks at. */
export function compileRowFunction(
  expr: Expr,
  columns: readonly ColumnRef[],
  context: FunctionContext,
): (values: readonly Value[]) => Value {
  const writer = new FunctionWriter();
  const compiler = new ExprCompiler(writer, context);
  columns.forEach(({ id, type }, index) => compiler.define(id, () => boxedOperand(type, `values[${index}]`)));
  writer.line(`return ${boxed(compiler.compile(expr))};`);
  return writer.compile("evaluate", ["values"]);
}
