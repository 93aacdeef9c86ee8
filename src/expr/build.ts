import { SqlError, type Position } from "../common/errors.js";
import { BOOLEAN, sameType, type SqlType, typeName } from "../data/types.js";
import type { Argument, Signature } from "../functions/definition.js";
import { canCast, scalarFunction } from "../functions/registry.js";
import type { Expr } from "./expr.js";
import { constantOf, FALSE, literal, TRUE } from "./literal.js";
import { operandsOf, somePart } from "./walk.js";

/** A typed call of a scalar function or operator, with the casts that its arguments need. */
export function call(name: string, args: readonly Expr[], position?: Position): Expr {
  const definition = scalarFunction(name);
  const signature = definition.resolve(args.map(argumentOf));
  return {
    kind: "call",
    name: definition.name,
    args: coerce(args, signature, position),
    type: signature.result,
    position,
  };
}

export function argumentOf(expr: Expr): Argument {
  return { type: expr.type, constant: constantOf(expr) };
}

export function coerce(args: readonly Expr[], { parameters }: Signature, position?: Position): Expr[] {
  return args.map((arg, index) => cast(arg, parameters[index], position));
}

export function cast(expr: Expr, type: SqlType, position?: Position, name: "CAST" | "TRY_CAST" = "CAST"): Expr {
  if (sameType(expr.type, type)) return expr;
  if (!canCast(expr.type, type))
    throw new SqlError(`Cannot cast ${typeName(expr.type)} to ${typeName(type)}.`, position);
  if (expr.kind === "literal" && expr.json === null) return literal(type, null);
  return { kind: "call", name, args: [expr], type, position };
}

export function and(conditions: readonly Expr[]): Expr {
  return connect("AND", conditions, TRUE);
}

export function or(conditions: readonly Expr[]): Expr {
  return connect("OR", conditions, FALSE);
}

export function isVolatile(expr: Expr): boolean {
  return somePart(
    expr,
    (part) => part.kind === "call" && (part.volatile ?? scalarFunction(part.name).volatile) === true,
  );
}

function connect(name: "AND" | "OR", conditions: readonly Expr[], neutral: Expr): Expr {
  const args = conditions
    .flatMap((condition) => operandsOf(name, condition))
    .filter((operand) => constantOf(operand) !== constantOf(neutral));
  return args.length > 1 ? { kind: "call", name, args, type: BOOLEAN } : (args[0] ?? neutral);
}
