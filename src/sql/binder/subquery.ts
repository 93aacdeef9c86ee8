import { required } from "../../common/assert.js";
import type { Position } from "../../common/errors.js";
import { BOOLEAN, isFloating } from "../../data/types.js";
import { call } from "../../expr/build.js";
import type { ColumnRef, Expr } from "../../expr/expr.js";
import { COMPARISONS } from "../../expr/simplify.js";
import { somePart } from "../../expr/walk.js";
import type { Quantified, Query, Subquery } from "../ast.js";
import type { SubqueryUse } from "../logical-plan.js";
import { addStep, type Clause, settle } from "./clause.js";
import { compareRows } from "./comparison.js";
import { bindFields } from "./expression.js";
import { project, type Result } from "./plans.js";
import { bindQuery } from "./query.js";

interface BoundSubquery extends Result {
  /** What it reads of the clause that it stands in. */
  readonly needs: readonly Expr[];
}

export function bindScalarSubquery({ query, position }: Subquery, clause: Clause): readonly ColumnRef[] {
  const subquery = bindSubquery(query, clause);
  addApply(subquery, { kind: "scalar" }, clause, position);
  return subquery.output;
}

export function bindExists({ query, position }: Subquery, clause: Clause): Expr {
  const output = clause.environment.binding.newColumn("$exists", BOOLEAN);
  addApply(bindSubquery(query, clause), { kind: "exists", output }, clause, position);
  return output;
}

export function bindQuantified({ operand, operator, quantifier, query, position }: Quantified, clause: Clause): Expr {
  const values = bindFields(operand, clause).map((value) => settle(value, clause));
  const subquery = bindSubquery(query, clause);
  const compare = (name: string): Expr => compareRows(name, values, subquery.output, position);
  // Beside NaN, `a < b` and `a >= b` are both false, so one is not the other's negation.
  const hasOpposite = /^(=|<>)$/.test(operator) || !somePart(compare(operator), comparesFloating);
  const negated = (): Expr =>
    hasOpposite ? compare(required(COMPARISONS, operator).opposite) : call("NOT", [compare(operator)]);
  const test = quantifier === "any" ? compare(operator) : negated();
  const output = clause.environment.binding.newColumn("$any", BOOLEAN);
  addApply({ ...subquery, needs: [...subquery.needs, ...values] }, { kind: "any", test, output }, clause, position);
  return quantifier === "any" ? output : call("NOT", [output], position);
}

function comparesFloating(expr: Expr): boolean {
  return expr.kind === "call" && COMPARISONS.has(expr.name) && isFloating(expr.args[0].type);
}

function bindSubquery(query: Query, clause: Clause): BoundSubquery {
  const { environment, reads } = clause;
  const earlierReads = reads.length;
  const { plan, output } = bindQuery(query, { ...environment, outer: clause });
  const items = output.map((expr) => ({ name: expr.name, expr }));
  return { ...project(plan, items, environment.binding), needs: reads.slice(earlierReads).map(({ expr }) => expr) };
}

function addApply(
  { plan: subquery, needs }: BoundSubquery,
  use: SubqueryUse,
  clause: Clause,
  position: Position,
): void {
  addStep(clause, { needs, addTo: (input) => ({ kind: "apply", input, subquery, use }) }, position);
}
