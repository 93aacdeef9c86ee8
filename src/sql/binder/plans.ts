import type { Assignment, ColumnRef, Expr } from "../../expr/expr.js";
import { constantOf } from "../../expr/literal.js";
import { exprKey } from "../../expr/walk.js";
import type { LogicalPlan } from "../logical-plan.js";
import { outputsOf } from "../plan-structure.js";
import type { Binding } from "./environment.js";

/** A plan with the columns that count, in order and under the names that the user sees. */
export interface Result {
  readonly plan: LogicalPlan;
  readonly output: readonly ColumnRef[];
}

export interface NamedExpr {
  readonly name: string;
  readonly expr: Expr;
}

export function oneRow(): LogicalPlan {
  return { kind: "values", columns: [], rows: [[]] };
}

export function filter(input: LogicalPlan, condition: Expr): LogicalPlan {
  return constantOf(condition) === true ? input : { kind: "filter", input, condition };
}

/**
 * Gives exactly these columns, each with an id of its own. A column of `input` keeps its id; one of an enclosing query
 * cannot, since that is produced elsewhere.
 */
export function project(input: LogicalPlan, items: readonly NamedExpr[], binding: Binding): Result {
  const available = new Set(outputsOf(input).map(({ id }) => id));
  const assignments = items.map(({ name, expr }) => ({
    output: expr.kind === "column" && available.delete(expr.id) ? expr : binding.newColumn(name, expr.type),
    expr,
  }));
  const isIdentity = available.size === 0 && assignments.every(({ output, expr }) => output === expr);
  return {
    plan: isIdentity ? input : { kind: "project", input, assignments },
    output: assignments.map(({ output }, index) => ({ ...output, name: items[index].name })),
  };
}

/** Adds columns to those of `input`. */
export function extend(input: LogicalPlan, added: readonly Assignment[]): LogicalPlan {
  if (added.length === 0) return input;
  const kept = outputsOf(input).map((column) => ({ output: column, expr: column }));
  return { kind: "project", input, assignments: [...kept, ...added] };
}

/** Gives a column for each expression, adding to `input` those that it does not already have. */
export function materialize(input: LogicalPlan, exprs: readonly Expr[], binding: Binding): Result {
  const available = new Set(outputsOf(input).map(({ id }) => id));
  const added: Assignment[] = [];
  const output = exprs.map((expr) => {
    if (expr.kind === "column" && available.has(expr.id)) return expr;
    const column = binding.newColumn(labelOf(expr), expr.type);
    added.push({ output: column, expr });
    return column;
  });
  return { plan: extend(input, added), output };
}

/** A name for a column that only EXPLAIN will show. */
export function labelOf(expr: Expr): string {
  return expr.kind === "column" ? expr.name : "$key";
}

/** Replaces the largest parts whose `exprKey` is in `replacements`. Literals stay, since some calls need them. */
export function replaceParts(expr: Expr, replacements: ReadonlyMap<string, Expr>): Expr {
  if (expr.kind === "literal") return expr;
  const replacement = replacements.get(exprKey(expr));
  if (replacement !== undefined || expr.kind === "column") return replacement ?? expr;
  return { ...expr, args: expr.args.map((arg) => replaceParts(arg, replacements)) };
}
