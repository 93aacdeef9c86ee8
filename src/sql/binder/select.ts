import { SqlError } from "../../common/errors.js";
import type { Expr } from "../../expr/expr.js";
import { TRUE } from "../../expr/literal.js";
import { columnsIn, exprKey } from "../../expr/walk.js";
import type { Expression, OrderItem, Select } from "../ast.js";
import type { LogicalPlan } from "../logical-plan.js";
import { asksForAnything, BLOCK_HINTS, hintsOn } from "../placement.js";
import { outputsOf } from "../plan-structure.js";
import { type Clause, newClause, settle, withSteps } from "./clause.js";
import type { Binding, Environment } from "./environment.js";
import { bindExpression, bindPredicate } from "./expression.js";
import { bindFrom } from "./from.js";
import { Grouping } from "./grouping.js";
import { hintedPlacement } from "./hints.js";
import { type Ordering, orderingOf, sortKeys } from "./ordering.js";
import { Windows } from "./over.js";
import { filter, labelOf, materialize, type NamedExpr, oneRow, project, replaceParts, type Result } from "./plans.js";
import { type Relation, Scope } from "./scope.js";
import { SelectList } from "./select-list.js";

/** The ORDER BY of the query around a SELECT is bound with it, since it may read columns that the SELECT drops. */
export function bindSelect(node: Select, orderBy: readonly OrderItem[], environment: Environment): Result {
  const { binding } = environment;
  const placement = hintedPlacement(node.hints, environment);
  const isHinted = Number(asksForAnything(placement));
  binding.placedBlocks += isHinted;
  const from = node.from === null ? { plan: oneRow(), scope: new Scope([]) } : bindFrom(node.from, environment);
  const { plan, output } = bindSelectOver(from, node, orderBy, environment);
  // A block without hints is marked too, so that those of the block around it stop here. SELECT * has no node of its own.
  const isMarked = binding.placedBlocks > 0 && !asksForAnything(hintsOn(plan) ?? {});
  binding.placedBlocks -= isHinted;
  return { plan: isMarked ? { ...plan, ...{ [BLOCK_HINTS]: placement } } : plan, output };
}

export function bindSelectOver(
  { plan: input, scope }: Relation,
  node: Select,
  orderBy: readonly OrderItem[],
  environment: Environment,
): Result {
  const where = newClause("WHERE", environment, scope);
  const whereCondition = bindOptional(node.where, where);

  const list = new SelectList(node.items, scope);
  const grouping = new Grouping(node.groupBy, list, scope, environment);
  const having = newClause("HAVING", environment, scope, { grouping, aliases: { list, hideColumns: false } });
  const havingCondition = bindOptional(node.having, having);

  // These three clauses see the same rows, so they share their steps.
  const select = newClause("SELECT", environment, scope, { grouping, windows: new Windows(node.windows) });
  const items = list
    .bindAll(select)
    .map(({ name, expr }) => ({ name, expr: grouping.restateItem(expr, select.reads) }));
  const aliases = { list, hideColumns: true };
  const qualifyCondition = bindOptional(node.qualify, { ...select, name: "QUALIFY", aliases });
  const sort: Clause = { ...select, name: "ORDER BY", aliases };
  const orderings = orderBy.map((item) => {
    const expr = list.bindSortOrdinal(item.expression, sort) ?? bindExpression(item.expression, sort);
    return orderingOf(settle(expr, sort), item);
  });

  let plan = filter(withSteps(input, where.steps), whereCondition);
  plan = grouping.addTo(plan, [select, having], node.having !== null);
  plan = filter(withSteps(plan, having.steps), havingCondition);
  plan = filter(withSteps(plan, select.steps), qualifyCondition);
  const { binding } = environment;
  return node.distinct
    ? distinctSorted(plan, items, orderings, orderBy, binding)
    : sorted(plan, items, orderings, binding);
}

function bindOptional(node: Expression | null, clause: Clause): Expr {
  return node === null ? TRUE : bindPredicate(node, clause);
}

/** Keys that are not among the items are projected with them, and left out of the output. */
function sorted(
  input: LogicalPlan,
  items: readonly NamedExpr[],
  orderings: readonly Ordering[],
  binding: Binding,
): Result {
  if (orderings.length === 0) return project(input, items, binding);
  const all = [...items];
  const indexes = new Map(items.map(({ expr }, index) => [exprKey(expr), index]));
  const places = orderings.map(({ expr }) => indexes.get(exprKey(expr)) ?? all.push({ name: labelOf(expr), expr }) - 1);
  const { plan, output } = project(input, all, binding);
  const keys = sortKeys(
    orderings,
    places.map((place) => output[place]),
  );
  return { plan: { kind: "sort", input: plan, keys }, output: output.slice(0, items.length) };
}

function distinctSorted(
  input: LogicalPlan,
  items: readonly NamedExpr[],
  orderings: readonly Ordering[],
  orderBy: readonly OrderItem[],
  binding: Binding,
): Result {
  const { plan: projected, output } = project(input, items, binding);
  const distinct: LogicalPlan = { kind: "aggregate", input: projected, keys: output, aggregates: [] };
  if (orderings.length === 0) return { plan: distinct, output };

  const replacements = new Map(items.map(({ expr }, index) => [exprKey(expr), output[index]]));
  const dropped = new Set(outputsOf(input).map(({ id }) => id));
  for (const { id } of output) dropped.delete(id);
  const exprs = orderings.map(({ expr }, index) => {
    const restated = replaceParts(expr, replacements);
    if (!columnsIn([restated]).some(({ id }) => dropped.has(id))) return restated;
    throw new SqlError("With SELECT DISTINCT, ORDER BY can only use what is selected.", orderBy[index].position);
  });
  const { plan, output: columns } = materialize(distinct, exprs, binding);
  return { plan: { kind: "sort", input: plan, keys: sortKeys(orderings, columns) }, output };
}
