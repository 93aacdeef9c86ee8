import { isVolatile } from "../../expr/build.js";
import type { ColumnId, ColumnRef, Expr } from "../../expr/expr.js";
import { constantOf, FALSE, TRUE } from "../../expr/literal.js";
import { isSafe } from "../../expr/safety.js";
import { simplifyCondition } from "../../expr/simplify.js";
import { exprKey, somePart, substitute } from "../../expr/walk.js";
import { type ColumnSet, extend, idsOf, outputIdsOf, outputsOf, pairUp, readsOnly } from "../columns.js";
import { conjunctsOf } from "../conditions.js";
import type { PlannerContext, Rule } from "../context.js";
import { impliedByEqualities, impliedOn } from "../implied-conditions.js";
import { type Apply, filter, type Join, join, type Plan, type Project } from "../plan.js";
import { mapInputs } from "../tree.js";

/** Nested views can double a condition's size at each level, so inlining has a bound. */
const MAX_INLINED_PARTS = 200;
/** Each level can also make it deeper, and every later stage recurses that deep. */
const MAX_INLINED_DEPTH = 1000;
/** Each branch of a union gets a copy, which for a long list and many branches would cost their product. */
const MAX_COPIED_PARTS = 100_000;

/**
 * Tests each condition as early as it can be. One that can fail never moves to where it would meet rows that it did
 * not meet before, and a volatile one does not move at all.
 */
export const pushFilters: Rule = (plan, context) => push(plan, [], context);

function push(plan: Plan, given: readonly Expr[], context: PlannerContext): Plan {
  if (given.some((condition) => constantOf(condition) === false)) {
    return { kind: "values", columns: outputsOf(plan), rows: [] };
  }
  const seen = new Set<string>();
  const conditions = given.filter((each) => seen.size < seen.add(exprKey(each)).size || isVolatile(each));
  switch (plan.kind) {
    case "filter":
      return push(plan.input, conjunctsOf(plan.condition).concat(conditions), context);
    case "project":
      return throughProject(plan, conditions, context);
    case "join":
      return throughJoin(plan, conditions, context);
    case "temporal-join": {
      // A version that fails a condition still hides the one before it, so nothing moves to the right.
      const [moved, kept] = divide(conditions, (condition) => readsOnly(condition, outputIdsOf(plan.left)), false);
      return filter(
        mapInputs(plan, (input, side) => push(input, side === 0 ? moved : [], context)),
        kept,
      );
    }
    case "apply":
      return throughApply(plan, conditions, context);
    case "set-operation": {
      const isSmall = (condition: Expr): boolean => {
        let parts = 0;
        return !somePart(condition, () => (parts += plan.inputs.length) > MAX_COPIED_PARTS);
      };
      const [moved, kept] = divide(conditions, isSmall, true);
      const into = (input: Plan, index: number): Plan =>
        push(input, inline(moved, pairUp(plan.columns, plan.inputs[index].columns), context), context);
      return filter(mapInputs(plan, into), kept);
    }
    default: {
      const passage = passageThrough(plan);
      const canPass = (condition: Expr): boolean => passage !== null && readsOnly(condition, passage.columns);
      const [moved, kept] = divide(conditions, canPass, passage?.keepsRows ?? false);
      return filter(
        mapInputs(plan, (input) => push(input, moved, context)),
        kept,
      );
    }
  }
}

/** The columns that a condition may read to pass below a node, and whether all their values come out of the node. */
function passageThrough(plan: Plan): { columns: ColumnSet; keepsRows: boolean } | null {
  switch (plan.kind) {
    case "aggregate":
      return plan.keys.length > 0 ? { columns: idsOf(plan.keys), keepsRows: true } : null;
    case "over":
    case "match-recognize":
    case "top-n":
      return { columns: idsOf(plan.partitionBy), keepsRows: plan.kind !== "match-recognize" };
    case "sort":
    case "expand":
      return { columns: outputIdsOf(plan.input), keepsRows: true };
    case "unnest":
      return { columns: outputIdsOf(plan.input), keepsRows: plan.outer };
    case "time-window": {
      const { window, input } = plan;
      return { columns: window.kind === "session" ? idsOf(window.partitionBy) : outputIdsOf(input), keepsRows: false };
    }
    default:
      return null;
  }
}

/** Splits conditions into those that move and those that stay. One that can fail overtakes neither a guard nor a loss of rows. */
function divide(
  conditions: readonly Expr[],
  canMove: (condition: Expr) => boolean,
  keepsRows: boolean,
): [moved: Expr[], kept: Expr[]] {
  const [moved, kept]: Expr[][] = [[], []];
  for (const condition of conditions) {
    const mayMove = isSafe(condition) || (keepsRows && kept.length === 0 && !isVolatile(condition));
    (mayMove && canMove(condition) ? moved : kept).push(condition);
  }
  return [moved, kept];
}

function inline(conditions: readonly Expr[], exprs: ReadonlyMap<ColumnId, Expr>, context: PlannerContext): Expr[] {
  return conditions.flatMap((condition) => {
    const inlined = substitute(condition, exprs);
    return inlined === condition ? [condition] : conjunctsOf(simplifyCondition(inlined, context.functions));
  });
}

function throughProject(plan: Project, conditions: readonly Expr[], context: PlannerContext): Plan {
  const exprs = new Map(plan.assignments.map(({ output, expr }) => [output.id, expr]));
  const canInline = (condition: Expr): boolean => {
    let parts = 0;
    if (isDeeperThan(MAX_INLINED_DEPTH, condition)) return false;
    return !somePart(condition, (part) => {
      const expr = part.kind === "column" ? exprs.get(part.id) : undefined;
      return expr?.kind === "call" && (isVolatile(expr) || somePart(expr, () => ++parts > MAX_INLINED_PARTS));
    });
  };
  const [moved, kept] = divide(conditions, canInline, true);
  return filter({ ...plan, input: push(plan.input, inline(moved, exprs, context), context) }, kept);
}

function isDeeperThan(depth: number, expr: Expr): boolean {
  return expr.kind === "call" && (depth === 0 || expr.args.some((arg) => isDeeperThan(depth - 1, arg)));
}

function throughApply(plan: Apply, conditions: readonly Expr[], context: PlannerContext): Plan {
  const { use } = plan;
  const keepsRows = use.kind !== "lateral" || use.type === "left";
  const [moved, kept] = divide(conditions, (condition) => readsOnly(condition, outputIdsOf(plan.input)), keepsRows);
  const mustHold = use.kind === "any" && kept.some((condition) => isColumn(condition, use.output));
  const [input, subquery] = [push(plan.input, moved, context), push(plan.subquery, [], context)];
  return filter({ ...plan, input, subquery, use: mustHold ? { ...use, kind: "matches" } : use }, kept);
}

function throughJoin(plan: Join, conditions: readonly Expr[], context: PlannerContext): Plan {
  if (plan.type === "inner") return throughInnerJoin(plan, conjunctsOf(plan.condition).concat(conditions), context);
  if (plan.type === "full") {
    return filter(
      mapInputs(plan, (input) => push(input, [], context)),
      conditions,
    );
  }
  return (plan.mark && decideMark(plan, plan.mark, conditions, context)) ?? throughLeftSide(plan, conditions, context);
}

function throughInnerJoin(plan: Join, conditions: readonly Expr[], context: PlannerContext): Plan {
  const all = conditions.concat(impliedByEqualities(conditions, conditions, [plan.left, plan.right]));
  const [left, right] = [outputIdsOf(plan.left), outputIdsOf(plan.right)];
  const [toLeft, others] = divide(all, (condition) => readsOnly(condition, left), false);
  const [toRight, kept] = divide(others, (condition) => readsOnly(condition, right), false);
  const volatileFrom = kept.findIndex(isVolatile);
  const staysAbove = (condition: Expr, index: number): boolean =>
    volatileFrom >= 0 && index >= volatileFrom && !isSafe(condition);
  const joined = join(
    "inner",
    push(plan.left, toLeft.concat(impliedOn(left, kept)), context),
    push(plan.right, toRight.concat(impliedOn(right, kept)), context),
    kept.filter((condition, index) => !staysAbove(condition, index)),
  );
  return filter(joined, kept.filter(staysAbove));
}

/** For the joins that decide each left row by its matches. */
function throughLeftSide(plan: Join, conditions: readonly Expr[], context: PlannerContext): Plan {
  const [left, right] = [outputIdsOf(plan.left), outputIdsOf(plan.right)];
  const keepsRows = plan.type !== "semi" && plan.type !== "anti";
  const [toLeft, above] = divide(conditions, (condition) => readsOnly(condition, left), keepsRows);
  const own = conjunctsOf(plan.condition);
  const [toRight, rest] = divide(own, (condition) => readsOnly(condition, right), false);
  const [ownToLeft, kept] = divide(rest, (condition) => plan.type === "semi" && readsOnly(condition, left), false);
  const implied = impliedByEqualities(own, own.concat(toLeft), [plan.left]).filter((each) => readsOnly(each, right));
  const joined = join(
    plan.type,
    push(plan.left, toLeft.concat(ownToLeft), context),
    push(plan.right, toRight.concat(implied, impliedOn(right, kept)), context),
    kept,
    plan.mark,
  );
  return filter(joined, above);
}

/** A mark join whose mark must be TRUE is a semi join, and one whose mark must be FALSE is an anti join. */
function decideMark(plan: Join, mark: ColumnRef, conditions: readonly Expr[], context: PlannerContext): Plan | null {
  const isNegation = (each: Expr): boolean =>
    each.kind === "call" && each.name === "NOT" && isColumn(each.args[0], mark);
  const decisive = conditions.find((condition) => isColumn(condition, mark) || isNegation(condition));
  if (decisive === undefined) return null;
  const [type, value] = decisive.kind === "column" ? (["semi", TRUE] as const) : (["anti", FALSE] as const);
  return push(extend({ ...plan, type, mark: undefined }, [{ output: mark, expr: value }]), conditions, context);
}

function isColumn(expr: Expr, column: ColumnRef): boolean {
  return expr.kind === "column" && expr.id === column.id;
}
