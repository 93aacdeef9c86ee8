/** How large expressions and types are. A shared part counts each time, as every later stage will visit it each time. */
import type { Position } from "../../common/errors.js";
import type { SqlType } from "../../data/types.js";
import { controlFlow } from "../../expr/code/control-flow.js";
import type { Expr } from "../../expr/expr.js";
import { partsOf } from "../../functions/coercion.js";
import { checkLimit } from "../limits.js";

const expressionSizes = new WeakMap<Expr, number>();

export function checkedSizeOf(expr: Expr, position: Position): number {
  if (expr.kind !== "call") return 1;
  let size = expressionSizes.get(expr);
  if (size !== undefined) return size;
  // The others become calls in JavaScript, which has a limit of its own.
  if (!controlFlow.has(expr.name)) checkLimit("callArguments", expr.args.length, position);
  checkType(expr.type, position);
  size = expr.args.reduce((total, arg) => total + checkedSizeOf(arg, position), 1);
  checkLimit("expressionSize", size, position);
  expressionSizes.set(expr, size);
  return size;
}

/** Each query can wrap the columns of the one before, so the parser's limit on nesting does not bound a type. */
function checkType(type: SqlType, position: Position): void {
  const { depth, size } = measure(type);
  checkLimit("typeDepth", depth, position);
  checkLimit("typeSize", size, position);
}

interface Measures {
  readonly depth: number;
  readonly size: number;
}

const PLAIN: Measures = { depth: 0, size: 0 };
const typeMeasures = new WeakMap<SqlType, Measures>();

function measure(type: SqlType): Measures {
  let measures = typeMeasures.get(type);
  if (measures !== undefined) return measures;
  measures = (partsOf(type) ?? [])
    .map(measure)
    .reduce((all, part) => ({ depth: Math.max(all.depth, part.depth + 1), size: all.size + part.size + 1 }), PLAIN);
  if (measures !== PLAIN) typeMeasures.set(type, measures);
  return measures;
}
