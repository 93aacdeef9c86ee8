import { SqlError, WeirError } from "../common/errors.js";
import { TIMED_OUT } from "../common/time-limit.js";
import { isFloating, sameType } from "../data/types.js";
import type { FunctionContext } from "../functions/definition.js";
import { scalarFunction } from "../functions/registry.js";
import { and, call, isVolatile, or } from "./build.js";
import { evaluateConstant } from "./evaluate.js";
import type { Call, Expr, Literal } from "./expr.js";
import { constantOf, FALSE, literal, TRUE } from "./literal.js";
import { PLANNING_TIME_MS, sizeOfValue, whilePlanning } from "./planning-time.js";
import { isSafe } from "./safety.js";
import { exprKey, operandsOf, transform } from "./walk.js";

/** Each comparison, with the one that holds when it does not and the one that holds for swapped operands. */
export const COMPARISONS: ReadonlyMap<string, { readonly opposite: string; readonly mirrored: string }> = new Map([
  ["=", { opposite: "<>", mirrored: "=" }],
  ["<>", { opposite: "=", mirrored: "<>" }],
  ["<", { opposite: ">=", mirrored: ">" }],
  ["<=", { opposite: ">", mirrored: ">=" }],
  [">", { opposite: "<=", mirrored: "<" }],
  [">=", { opposite: "<", mirrored: "<=" }],
]);

export interface FoldingContext extends FunctionContext {
  /** A stream's state is described by its folded expressions, so the clock must not decide what is folded. */
  readonly isStream?: boolean;
}

/** Folds constants, moves NOT inwards and literals to the right, and drops what cannot affect the result. */
export function simplify(expr: Expr, context: FoldingContext): Expr {
  return transform(expr, (part) => (part.kind === "call" ? (fold(part, context) ?? simplifyCall(part)) : part));
}

/** Simplifies further where NULL is as good as FALSE, as in WHERE and ON. */
export function simplifyCondition(condition: Expr, context: FoldingContext): Expr {
  return twoValued(simplify(condition, context));
}

function twoValued(expr: Expr): Expr {
  if (expr.kind !== "call") return constantOf(expr) === null ? FALSE : expr;
  if (expr.name === "IS TRUE") return twoValued(expr.args[0]);
  if (expr.name !== "AND" && expr.name !== "OR") return expr;
  const args = expr.args.map(twoValued);
  return args.every((arg, index) => arg === expr.args[index]) ? expr : connect(expr.name, args);
}

/** A plan carries its literals to every slot, so a value that grows by more than this is made there instead. */
const MAX_FOLDED_GROWTH = { batch: 2 ** 16, stream: 2 ** 24 };

function fold(expr: Call, context: FoldingContext): Expr | undefined {
  if (!expr.args.every((arg) => arg.kind === "literal") || isVolatile(expr)) return undefined;
  const folded = tryFolding(expr, context);
  if (folded !== TIMED_OUT) return folded;
  if (!context.isStream) return expr;
  throw new SqlError(`The constants of a stream take more than ${PLANNING_TIME_MS} ms to compute.`, expr.position);
}

function tryFolding(expr: Call, context: FoldingContext): Expr | typeof TIMED_OUT {
  try {
    const folded = whilePlanning([expr], context, () => literal(expr.type, evaluateConstant(expr, context)));
    if (folded === TIMED_OUT) return folded;
    const given = expr.args.reduce((total, arg) => total + sizeOfValue((arg as Literal).json), 0);
    return sizeOfValue(folded.json) > given + MAX_FOLDED_GROWTH[context.isStream ? "stream" : "batch"] ? expr : folded;
  } catch (error) {
    // It is an error only if some row gets there. And a slot has more stack for a call of very many arguments.
    if (error instanceof WeirError || error instanceof RangeError) return expr;
    throw error;
  }
}

function simplifyCall(expr: Call): Expr {
  const { name, args } = expr;
  if (name === "AND" || name === "OR") return connect(name, args);
  if (name === "NOT") return negate(args[0]);
  if (name === "CASE") return dropDeadBranches(expr);
  if (args.some((arg) => arg.kind === "literal" && arg.json === null) && !scalarFunction(name).acceptsNulls) {
    return literal(expr.type, null);
  }
  const mirrored = COMPARISONS.get(name)?.mirrored;
  return mirrored && args[0].kind === "literal" ? { ...expr, name: mirrored, args: args.toReversed() } : expr;
}

function connect(name: "AND" | "OR", args: readonly Expr[]): Expr {
  const seen = new Set<string>();
  const isNew = (operand: Expr): boolean => seen.size < seen.add(exprKey(operand)).size || isVolatile(operand);
  const operands = args.flatMap((arg) => operandsOf(name, arg)).filter(isNew);
  const decisive = name === "AND" ? FALSE : TRUE;
  if (seen.has(exprKey(decisive))) return decisive;
  return name === "AND" ? and(operands) : factor(operands);
}

/** `(a AND b) OR (a AND c)` is `a AND (b OR c)`, in which `a` can be pushed down or become a join key. */
function factor(alternatives: readonly Expr[]): Expr {
  if (alternatives.length < 2) return or(alternatives);
  const [first, ...others] = alternatives.map((alternative) => operandsOf("AND", alternative));
  const common = others.reduce((candidates, other) => {
    if (candidates.length === 0) return candidates;
    const keys = new Set(other.map(exprKey));
    return candidates.filter((candidate) => keys.has(exprKey(candidate)));
  }, first.filter(isSafe));
  if (common.length === 0) return or(alternatives);
  const keys = new Set(common.map(exprKey));
  const rests = [first, ...others].map((parts) => and(parts.filter((part) => !keys.has(exprKey(part)))));
  return and([...common, connect("OR", rests)]);
}

function negate(expr: Expr): Expr {
  if (expr.kind === "literal") return expr.json === null ? expr : expr.json === true ? FALSE : TRUE;
  if (expr.kind === "call") {
    if (expr.name === "NOT") return expr.args[0];
    if (expr.name === "AND") return connect("OR", expr.args.map(negate));
    if (expr.name === "OR") return connect("AND", expr.args.map(negate));
    const opposite = COMPARISONS.get(expr.name)?.opposite;
    // Beside NaN, `a < b` and `a >= b` are both false.
    if (opposite && !isFloating(expr.args[0].type)) return { ...expr, name: opposite };
  }
  return call("NOT", [expr]);
}

function dropDeadBranches(expr: Call): Expr {
  const args: Expr[] = [];
  let otherwise = expr.args[expr.args.length - 1];
  for (let index = 0; index + 1 < expr.args.length; index += 2) {
    const [when, then] = [expr.args[index], expr.args[index + 1]];
    if (when.kind !== "literal") {
      args.push(when, then);
    } else if (when.json === true) {
      otherwise = then;
      break;
    }
  }
  if (args.length > 0) return { ...expr, args: [...args, otherwise] };
  return sameType(otherwise.type, expr.type) ? otherwise : expr;
}
