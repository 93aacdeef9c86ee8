import { type Position, SqlError } from "../../common/errors.js";
import type { Expr } from "../../expr/expr.js";
import { constantOf, TRUE } from "../../expr/literal.js";
import { columnsIn } from "../../expr/walk.js";
import type { JoinClause, Joined, TableExpression } from "../ast.js";
import { checkLimit } from "../limits.js";
import type { LogicalPlan } from "../logical-plan.js";
import { depthOf, outputsOf } from "../plan-structure.js";
import { newClause, type Step, withSteps } from "./clause.js";
import type { Environment } from "./environment.js";
import { bindPredicate } from "./expression.js";
import { bindFrom } from "./from.js";
import { filter } from "./plans.js";
import { type Relation, Scope } from "./scope.js";
import { bindTemporalJoin } from "./temporal-join.js";
import { bindUsing } from "./using.js";

export interface Pairing {
  readonly type: JoinClause["type"];
  readonly left: LogicalPlan;
  readonly right: LogicalPlan;
  /** Whether `right` reads the columns of `left`. */
  readonly correlated: boolean;
  readonly condition: Expr;
  /** The subqueries of the condition. */
  readonly steps: readonly Step[];
  readonly position: Position;
}

export function bindJoins({ first, joins, position }: Joined, environment: Environment): Relation {
  checkLimit("joinedTables", joins.length + 1, position);
  let relation = bindFrom(first, environment);
  for (const join of joins) {
    relation = bindJoin(relation, join, environment);
    checkLimit("planDepth", depthOf(relation.plan), join.position);
  }
  return relation;
}

function bindJoin(left: Relation, clause: JoinClause, environment: Environment): Relation {
  const { type, table, asOf, match, position } = clause;
  const lateral = newClause("FROM", environment, left.scope);
  const right = bindFrom(table, isLateral(table) ? { ...environment, outer: lateral } : environment);
  checkTableNames(left.scope, right.scope, table.position);
  const pairing = { type, left: left.plan, right: right.plan, correlated: lateral.reads.length > 0, position };
  const planOf = (condition: Expr, steps: readonly Step[]): LogicalPlan =>
    asOf === undefined
      ? joinPlan({ ...pairing, condition, steps })
      : bindTemporalJoin({ ...pairing, condition, steps }, asOf, left.scope, environment);

  if (match.kind === "using" || match.kind === "natural") {
    const names = match.kind === "using" ? match.columns : null;
    const { scope, condition } = bindUsing(left.scope, right.scope, names, type, position);
    return { plan: planOf(condition, []), scope };
  }
  const scope = new Scope([...left.scope.columns, ...right.scope.columns]);
  const steps: Step[] = [];
  const condition =
    match.kind === "on" ? bindPredicate(match.condition, newClause("ON", environment, scope, { steps })) : TRUE;
  return { plan: planOf(condition, steps), scope };
}

function isLateral(table: TableExpression): boolean {
  if (table.kind === "aliased") return isLateral(table.table);
  if (table.kind === "table-function") return table.args.every(({ kind }) => kind === "value");
  return table.kind === "unnest" || (table.kind === "derived" && table.lateral);
}

function checkTableNames(left: Scope, right: Scope, position: Position): void {
  const tablesOf = ({ columns }: Scope): (readonly string[])[] => [...new Set(columns.map(({ table }) => table))];
  const taken = new Set(tablesOf(left).map((table) => JSON.stringify(table)));
  const repeated = tablesOf(right).find((table) => table.length > 0 && taken.has(JSON.stringify(table)));
  if (repeated !== undefined) {
    throw new SqlError(
      `The name '${repeated.at(-1)}' is used twice in FROM. Give one of them another alias.`,
      position,
    );
  }
}

function joinPlan(pairing: Pairing): LogicalPlan {
  const { type, left, right, condition, steps, correlated, position } = pairing;
  if (correlated && (type === "right" || type === "full")) {
    throw new SqlError(`The right side of a ${type.toUpperCase()} JOIN cannot read its left side.`, position);
  }
  if (steps.length > 0) {
    if (type !== "inner") return outerJoinWithSubqueries(pairing);
    return filter(withSteps(joinPlan({ ...pairing, condition: TRUE, steps: [] }), steps), condition);
  }
  if (!correlated || type === "right" || type === "full") return { kind: "join", type, left, right, condition };
  const isBareUnnest = right.kind === "unnest" && right.input.kind === "values" && right.input.columns.length === 0;
  if (isBareUnnest && (type === "inner" || constantOf(condition) === true)) {
    return filter({ ...right, input: left, outer: type === "left" }, condition);
  }
  return { kind: "apply", input: left, subquery: right, use: { kind: "lateral", type, condition } };
}

/**
 * A subquery that reads one side is evaluated on that side, before the join. For one that reads both, each row of the
 * preserved side looks for its partners in a lateral subquery.
 */
function outerJoinWithSubqueries(pairing: Pairing): LogicalPlan {
  const sides = [pairing.left, pairing.right];
  const spanning: Step[] = [];
  for (const step of pairing.steps) {
    const needed = new Set(columnsIn(step.needs).map(({ id }) => id));
    const [readsLeft, readsRight] = sides.map((side) => outputsOf(side).some(({ id }) => needed.has(id)));
    if (spanning.length > 0 || (readsLeft && readsRight)) spanning.push(step);
    else sides[Number(readsRight)] = step.addTo(sides[Number(readsRight)]);
  }
  if (spanning.length === 0) return joinPlan({ ...pairing, left: sides[0], right: sides[1], steps: [] });
  if (pairing.type === "full") {
    throw new SqlError("A subquery that reads both sides of a FULL JOIN is not supported.", pairing.position);
  }
  const [input, other] = pairing.type === "left" ? sides : sides.reverse();
  const subquery = filter(withSteps(other, spanning), pairing.condition);
  return { kind: "apply", input, subquery, use: { kind: "lateral", type: "left", condition: TRUE } };
}
