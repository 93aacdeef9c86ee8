import { type Position, SqlError } from "../../common/errors.js";
import { TIMED_OUT } from "../../common/time-limit.js";
import { BOOLEAN, isInteger, typeName } from "../../data/types.js";
import { and, call, cast, or } from "../../expr/build.js";
import { evaluateConstant } from "../../expr/evaluate.js";
import type { Expr, Literal } from "../../expr/expr.js";
import { literal } from "../../expr/literal.js";
import { PLANNING_TIME_MS, whilePlanning } from "../../expr/planning-time.js";
import type { Between, Case, Expression, InList, Operation } from "../ast.js";
import { checkLimit, claimHeapFor } from "../limits.js";
import { type Clause, constantClause, settle } from "./clause.js";
import { compareRows, isRowConstructor, ROW_COMPARISONS } from "./comparison.js";
import { bindConstant, bindInterval } from "./constant.js";
import { type Environment, positioned } from "./environment.js";
import { bindFunctionCall } from "./function-call.js";
import { bindField, bindReference } from "./reference.js";
import { checkedSizeOf } from "./sizes.js";
import { bindExists, bindQuantified, bindScalarSubquery } from "./subquery.js";

export function bindExpression(node: Expression, clause: Clause): Expr {
  const { binding } = clause.environment;
  try {
    checkLimit("expressionDepth", binding.expressionDepth++, node.position);
    claimHeapFor("part", 1);
    const partsBefore = binding.expressionParts;
    const expr = bindByKind(node, clause);
    // The parts inside it have been counted already, but a shared one only once.
    binding.expressionParts = Math.max(binding.expressionParts, partsBefore + checkedSizeOf(expr, node.position));
    checkLimit("statementSize", binding.expressionParts, node.position);
    return expr;
  } catch (error) {
    throw positioned(error, node.position);
  } finally {
    binding.expressionDepth--;
  }
}

/** `what` names the place in an error. */
export function bindCondition(node: Expression, clause: Clause, what: string = clause.name): Expr {
  const expr = bindExpression(node, clause);
  if (expr.type.kind === "BOOLEAN" || expr.type.kind === "NULL") return cast(expr, BOOLEAN);
  throw new SqlError(`${what} needs a BOOLEAN condition, but this is ${typeName(expr.type)}.`, node.position);
}

/** A whole clause that is one condition. */
export function bindPredicate(node: Expression, clause: Clause): Expr {
  return settle(bindCondition(node, clause), clause);
}

/** Evaluates an expression that must not depend on any row. */
export function bindFolded(node: Expression, what: string, environment: Environment): Literal {
  const expr = bindExpression(node, constantClause(what, environment));
  const { context } = environment.binding.options;
  const value = whilePlanning([expr], context, () => evaluateConstant(expr, context));
  if (value !== TIMED_OUT) return literal(expr.type, value);
  throw new SqlError(`The value for ${what} takes more than ${PLANNING_TIME_MS} ms to compute.`, node.position);
}

export function bindCount(node: Expression, what: string, environment: Environment): number {
  const { type, json } = bindFolded(node, what, environment);
  const isWhole = isInteger(type) || (type.kind === "DECIMAL" && type.scale === 0);
  if (!isWhole || json === null || Number(json) < 0) {
    throw new SqlError(`${what} needs a whole number that is not negative.`, node.position);
  }
  return Math.min(Number(json), Number.MAX_SAFE_INTEGER);
}

/** The fields of a row constructor or the columns of a subquery. Anything else is its own only field. */
export function bindFields(node: Expression, clause: Clause): readonly Expr[] {
  if (node.kind === "subquery" && node.use === "scalar") return bindScalarSubquery(node, clause);
  return isRowConstructor(node) ? node.args.map((arg) => bindExpression(arg, clause)) : [bindExpression(node, clause)];
}

function bindByKind(node: Expression, clause: Clause): Expr {
  const { parameters, context } = clause.environment.binding.options;
  switch (node.kind) {
    case "constant":
      return bindConstant(node, context.timeZone);
    case "interval":
      return bindInterval(node);
    case "parameter":
      return parameters[node.index];
    case "reference":
      return bindReference(node.path, clause);
    case "field":
      return bindField(bindExpression(node.row, clause), node.field);
    case "operation":
      return bindOperation(node, clause);
    case "function":
      return bindFunctionCall(node, clause);
    case "cast":
      return cast(bindExpression(node.operand, clause), node.type, node.position, node.name);
    case "case":
      return bindCase(node, clause);
    case "between":
      return bindBetween(node, clause);
    case "in":
      return bindInList(node, clause);
    case "quantified":
      return bindQuantified(node, clause);
    case "subquery":
      return node.use === "exists"
        ? bindExists(node, clause)
        : onlyColumn(bindScalarSubquery(node, clause), node.position);
  }
}

function bindOperation({ name, args, position }: Operation, clause: Clause): Expr {
  if (name === "AND" || name === "OR") {
    return (name === "AND" ? and : or)(args.map((arg) => bindCondition(arg, clause, name)));
  }
  if (ROW_COMPARISONS.has(name) && args.some(isRowConstructor)) {
    return compareRows(name, bindFields(args[0], clause), bindFields(args[1], clause), position);
  }
  const bound: Expr[] = [];
  // A loop takes less stack than `map`, and long chains of operators recurse through here.
  for (const arg of args) bound.push(bindExpression(arg, clause));
  return call(name, bound, position);
}

function bindCase({ operand, branches, otherwise, position }: Case, clause: Clause): Expr {
  const subject = operand && bindFields(operand, clause);
  const test = (node: Expression): Expr =>
    subject ? compareRows("=", subject, bindFields(node, clause), node.position) : bindCondition(node, clause, "WHEN");
  const args = branches.flatMap(({ when, then }) => [or(when.map(test)), bindExpression(then, clause)]);
  return call("CASE", [...args, bindExpression(otherwise, clause)], position);
}

function bindBetween(node: Between, clause: Clause): Expr {
  const [value, low, high] = [node.operand, node.low, node.high].map((part) => bindFields(part, clause));
  const within = (from: readonly Expr[], to: readonly Expr[]): Expr =>
    and([compareRows(">=", value, from, node.position), compareRows("<=", value, to, node.position)]);
  return node.symmetric ? or([within(low, high), within(high, low)]) : within(low, high);
}

function bindInList({ operand, candidates, position }: InList, clause: Clause): Expr {
  if (!isRowConstructor(operand)) {
    return call(
      "IN",
      [operand, ...candidates].map((node) => bindExpression(node, clause)),
      position,
    );
  }
  const fields = bindFields(operand, clause);
  return or(candidates.map((node) => compareRows("=", fields, bindFields(node, clause), node.position)));
}

function onlyColumn(columns: readonly Expr[], position: Position): Expr {
  if (columns.length === 1) return columns[0];
  throw new SqlError(`A subquery that is used as a value must have one column, not ${columns.length}.`, position);
}
