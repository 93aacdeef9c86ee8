import { SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import { and, argumentOf, call, coerce } from "../../expr/build.js";
import type { AggregateCall, Expr } from "../../expr/expr.js";
import type { SqlType } from "../../data/types.js";
import { exprKey } from "../../expr/walk.js";
import type { AggregateFunction, WindowFunction } from "../../functions/definition.js";
import { findScalarFunction, findWindowFunction, functionNames } from "../../functions/registry.js";
import type { Expression, FunctionCall, Node } from "../ast.js";
import { type Clause, levelsOf, notAllowed, settle } from "./clause.js";
import { textLiteral } from "./constant.js";
import type { Environment } from "./environment.js";
import { bindCondition, bindExpression } from "./expression.js";
import { isGroupWindow, isGroupWindowProperty } from "./group-window.js";
import type { Grouping } from "./grouping.js";
import { findColumn } from "./reference.js";
import { findAggregate, findUserFunction, userCall, userFunctionNames } from "./user-call.js";

/** A typed call of an aggregate or window function that has no column for its result yet. */
export interface PendingCall extends Omit<AggregateCall, "output"> {
  readonly type: SqlType;
}

export const GROUPING_FUNCTIONS = ["GROUPING", "GROUPING_ID", "GROUP_ID"];

let callableNames: ReadonlySet<string> | undefined;

export function bindFunctionCall(node: FunctionCall, clause: Clause): Expr {
  const { name, position } = node;
  const { environment } = clause;
  if (node.star && name !== "COUNT") throw new SqlError(`${name} cannot take *. Only COUNT can.`, position);
  if (node.over !== null) {
    const definition = findWindowFunction(name) ?? findAggregate(name, environment);
    if (definition === undefined) throw misused(node, environment, "OVER");
    if (clause.windows === undefined) throw notAllowed("OVER", clause, position);
    return clause.windows.bind(node, node.over, definition, clause);
  }
  const lookup = clause.lookups?.bindCall(node, clause);
  if (lookup !== undefined) return lookup;
  const aggregate = findAggregate(name, environment);
  if (aggregate !== undefined) {
    const grouping = groupingFor(node, clause);
    return grouping.aggregate(bindPendingCall(node, aggregate, grouping.argumentClause));
  }
  if (findWindowFunction(name) !== undefined) throw new SqlError(`${name} needs an OVER clause.`, position);
  if (node.distinct) throw misused(node, environment, "DISTINCT");
  if (node.filter !== null) throw misused(node, environment, "FILTER");
  if (node.nulls !== null) throw misused(node, environment, `${node.nulls.toUpperCase()} NULLS`);
  if (GROUPING_FUNCTIONS.includes(name)) return groupingFor(node, clause).bindGroupingFunction(node);
  if (isGroupWindowProperty(name)) return groupingFor(node, clause).bindWindowProperty(node);
  if (isGroupWindow(node)) throw new SqlError(`${name} can only be a table function or a key of GROUP BY.`, position);
  if (name === "CURRENT_DATABASE" && node.args.length === 0) return textLiteral(clause.environment.database);
  const user = findUserFunction(name, environment);
  if (user === undefined && !isScalarFunction(name)) throw unknownFunction(node, environment);
  if (user?.definition.kind === "table") {
    throw new SqlError(
      `'${user.name}' is a table function. Use it in FROM, as LATERAL TABLE(${user.name}(…)).`,
      position,
    );
  }
  const args = node.args.map((arg) => bindExpression(arg, clause));
  return user === undefined ? call(name, args, position) : userCall(user, args, environment, position);
}

export function bindPendingCall(
  node: FunctionCall,
  definition: AggregateFunction | WindowFunction,
  clause: Clause,
): PendingCall {
  const args = node.args.map((arg) => settle(bindExpression(arg, clause), clause));
  const signature = definition.resolve(args.map(argumentOf));
  const conditions = node.filter === null ? [] : [settle(bindCondition(node.filter, clause, "FILTER"), clause)];
  if (node.nulls === "ignore" && args.length > 0) conditions.push(call("NOT", [call("IS NULL", [args[0]])]));
  if (node.nulls === "respect" && definition.name !== "ARRAY_AGG" && findWindowFunction(node.name) === undefined) {
    throw new SqlError(`RESPECT NULLS is not supported for ${node.name}, which always skips NULLs.`, node.position);
  }
  return {
    name: definition.name,
    args: coerce(args, signature, node.position),
    distinct: node.distinct,
    filter: conditions.length === 0 ? null : and(conditions),
    type: signature.result,
  };
}

/** Equal for calls that can share a result. */
export function callKey({ name, args, distinct, filter }: PendingCall): string {
  return JSON.stringify([name, args.map(exprKey), distinct, filter && exprKey(filter)]);
}

/** Whether the expression can only be evaluated once the rows are grouped. */
export function needsGroups(node: Expression, environment: Environment): boolean {
  return partsOf(node).some(
    (part) =>
      part.kind === "function" &&
      (part.over !== null ||
        findAggregate(part.name, environment) !== undefined ||
        GROUPING_FUNCTIONS.includes(part.name) ||
        isGroupWindowProperty(part.name)),
  );
}

/** An aggregate belongs to the innermost query whose columns it reads. */
function groupingFor(node: FunctionCall, clause: Clause): Grouping {
  const levels = levelsOf(clause);
  const parts = levels.length > 1 ? partsOf(node) : [];
  const read = parts.map((part) => {
    if (part.kind === "subquery" || part.kind === "quantified") return clause;
    if (part.kind !== "reference") return undefined;
    return (findColumn(part.path, clause, true) ?? findColumn(part.path, clause, false))?.level;
  });
  const owner = levels.find((level) => read.includes(level)) ?? clause;
  if (owner.grouping === undefined) throw notAllowed(`The aggregate function ${node.name}`, owner, node.position);
  return owner.grouping;
}

/** The expression and all those inside it, short of its subqueries. */
function partsOf(root: Expression): Expression[] {
  const pending: object[] = [root];
  for (const part of pending) {
    for (const [key, child] of Object.entries(part) as [string, unknown][]) {
      if (typeof child === "object" && child !== null && key !== "query" && key !== "type") pending.push(child);
    }
  }
  return pending.filter((part): part is Expression => "kind" in part);
}

function isScalarFunction(name: string): boolean {
  callableNames ??= new Set(functionNames());
  return callableNames.has(name) && findScalarFunction(name) !== undefined;
}

function misused(node: FunctionCall, environment: Environment, feature: string): SqlError {
  const isBuiltIn = isScalarFunction(node.name) || GROUPING_FUNCTIONS.includes(node.name);
  if (!isBuiltIn && findUserFunction(node.name, environment) === undefined) return unknownFunction(node, environment);
  return new SqlError(
    `${feature} cannot be used with ${node.name}, which is not an aggregate function.`,
    node.position,
  );
}

function unknownFunction({ name, position }: Node & { name: string }, environment: Environment): SqlError {
  if (name === "PARSE_JSON" || name === "TRY_PARSE_JSON") {
    return new SqlError(
      `${name} is not supported, since there is no VARIANT type. Use JSON_VALUE or JSON_QUERY.`,
      position,
    );
  }
  return new SqlError(
    `Unknown function '${name}'.${didYouMean(name, [...functionNames(), ...GROUPING_FUNCTIONS, ...userFunctionNames(environment)])}`,
    position,
  );
}
