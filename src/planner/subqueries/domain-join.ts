import { assert } from "../../common/assert.js";
import { BIGINT } from "../../data/types.js";
import { call } from "../../expr/build.js";
import type { ColumnRef, Expr } from "../../expr/expr.js";
import { literal } from "../../expr/literal.js";
import { isSafe } from "../../expr/safety.js";
import { type ColumnSet, extend, idsOf, outputIdsOf, pairUp, readsOnly, withoutRepeats } from "../columns.js";
import { conjunctsOf } from "../conditions.js";
import type { PlannerContext } from "../context.js";
import {
  type Aggregate,
  distinct,
  filter,
  type Join,
  join,
  type Limit,
  passThrough,
  type Plan,
  type SetOperation,
} from "../plan.js";
import { numberRows } from "../row-number.js";
import { exprsOf, inputsOf, mapColumns, nodesOf, outerColumnsOf } from "../tree.js";
import { copy, isFitToCopy, shared } from "./copy.js";
import { joinGroups } from "./empty-groups.js";
import { type Detached, isCorrelated } from "./pull-up.js";

/** A plan that gives a subquery's rows for every value of the outer columns, with that value in `domain`. */
interface Evaluated {
  readonly plan: Plan;
  readonly domain: readonly ColumnRef[];
}

/**
 * Detaches any subquery, by the method of Neumann and Kemper ("Unnesting Arbitrary Queries", 2015): the distinct values
 * of the outer columns, its domain, become a table that is joined in where the subquery reads them. The result must be
 * joined with the `input` that is returned. Rows whose `guard` is FALSE add nothing to the domain.
 */
export function joinDomain(
  input: Plan,
  subquery: Plan,
  guard: ColumnRef | undefined,
  context: PlannerContext,
): Detached & { input: Plan } {
  const read = outerColumnsOf(subquery);
  const columns = read.filter(({ id }) => outputIdsOf(input).has(id)).concat(guard ?? []);
  const exact = sourceOf(input, idsOf(columns), false);
  const stable = isFitToCopy(exact) ? input : (shared(input) ?? input);
  const source = stable !== input ? stable : isFitToCopy(exact) ? exact : widerSource(exact, idsOf(columns), subquery);
  const pusher = guard
    ? new DomainPusher(filter(source, [guard]), columns, idsOf(read), context)
    : new DomainPusher(source, columns, idsOf(columns), context);
  const { plan, domain } = pusher.push(subquery);
  return { input: stable, plan, conditions: sameValues(columns, domain) };
}

/** Skips the nodes that add no value to the columns. Unless `spareValues` will do, only those that drop none either. */
function sourceOf(plan: Plan, columns: ColumnSet, spareValues: boolean): Plan {
  const keepsRows = plan.kind === "project" || (plan.kind === "join" && ["left", "mark", "single"].includes(plan.type));
  const dropsRows = plan.kind === "filter" || (plan.kind === "join" && plan.type !== "full");
  if (!keepsRows && !(spareValues && dropsRows)) return plan;
  const [first] = inputsOf(plan);
  return [...columns].every((id) => outputIdsOf(first).has(id)) ? sourceOf(first, columns, spareValues) : plan;
}

/** A source with spare values. A subquery that can fail is still kept from those that a filter on the way excludes. */
function widerSource(plan: Plan, columns: ColumnSet, subquery: Plan): Plan {
  const source = sourceOf(plan, columns, true);
  if (nodesOf(subquery).every((node) => exprsOf(node).every(isSafe))) return source;
  const conditions: Expr[] = [];
  for (let node = plan; node !== source; node = inputsOf(node)[0]) {
    if (node.kind === "filter") conditions.push(...conjunctsOf(node.condition));
  }
  return filter(
    source,
    conditions.filter((each) => isSafe(each) && readsOnly(each, outputIdsOf(source))),
  );
}

function sameValues(a: readonly ColumnRef[], b: readonly ColumnRef[]): Expr[] {
  return a.map((column, index) => call("IS NOT DISTINCT FROM", [column, b[index]]));
}

class DomainPusher {
  constructor(
    private readonly source: Plan,
    private readonly columns: readonly ColumnRef[],
    /** The domain is joined in below everything that reads one of these. */
    private readonly outer: ColumnSet,
    private readonly context: PlannerContext,
  ) {}

  push(plan: Plan): Evaluated {
    if (!isCorrelated(plan, this.outer)) {
      const values = this.newDomain();
      return { plan: join("inner", values.plan, plan, []), domain: values.domain };
    }
    if (plan.kind === "join") return this.throughJoin(plan);
    if (plan.kind === "set-operation") return this.throughUnion(plan);
    if (plan.kind === "limit") return this.throughLimit(plan);
    assert("input" in plan, "a leaf reads no outer column");
    const { plan: input, domain } = this.push(plan.input);
    const node = this.reading(domain, { ...plan, input });
    const perValue = (keys: readonly ColumnRef[]): ColumnRef[] => withoutRepeats([...domain, ...keys]);
    switch (node.kind) {
      case "project": {
        const missing = domain.filter(({ id }) => !outputIdsOf(node).has(id));
        return { plan: { ...node, assignments: node.assignments.concat(missing.map(passThrough)) }, domain };
      }
      case "aggregate": {
        const groups = { ...node, keys: perValue(node.keys) };
        return node.keys.length > 0 ? { plan: groups, domain } : this.withEmptyGroups(groups);
      }
      case "over":
        return { plan: { ...node, partitionBy: perValue(node.partitionBy) }, domain };
      case "time-window": {
        const shape = node.window;
        const window = shape.kind === "session" ? { ...shape, partitionBy: perValue(shape.partitionBy) } : shape;
        return { plan: { ...node, window }, domain };
      }
      default:
        return { plan: node, domain };
    }
  }

  private newDomain(): Evaluated {
    const { plan, twinOf } = copy(this.source, this.context);
    const domain = this.columns.map(twinOf);
    return { plan: distinct(plan, domain), domain };
  }

  /** Makes one node read `domain` in place of the outer columns. */
  private reading(domain: readonly ColumnRef[], node: Plan): Plan {
    const replacements = pairUp(this.columns, domain);
    return mapColumns(node, (column) => replacements.get(column.id) ?? column);
  }

  private withEmptyGroups(groups: Aggregate): Evaluated {
    const { plan, domain } = this.newDomain();
    return { plan: joinGroups(plan, groups, sameValues(domain, groups.keys), this.context), domain };
  }

  private throughJoin(plan: Join): Evaluated {
    const [inLeft, inRight] = [plan.left, plan.right].map((side) => isCorrelated(side, this.outer));
    if (plan.type === "inner" && inRight && !inLeft) {
      return this.throughJoin({ ...plan, left: plan.right, right: plan.left });
    }
    const left = this.push(plan.left);
    if (!inRight && plan.type !== "full") {
      return { plan: this.reading(left.domain, { ...plan, left: left.plan }), domain: left.domain };
    }
    const right = this.push(plan.right);
    const conditions = [...sameValues(left.domain, right.domain), plan.condition];
    const joined = this.reading(left.domain, join(plan.type, left.plan, right.plan, conditions, plan.mark));
    if (plan.type !== "full") return { plan: joined, domain: left.domain };
    const either = left.domain.map((column, index) => ({
      output: this.context.newColumn(column),
      expr: call("COALESCE", [column, right.domain[index]]),
    }));
    return { plan: extend(joined, either), domain: either.map(({ output }) => output) };
  }

  private throughUnion(plan: SetOperation): Evaluated {
    const inputs = plan.inputs.map((input) => {
      const branch = this.push(input.plan);
      return { plan: branch.plan, columns: input.columns.concat(branch.domain) };
    });
    const domain = this.columns.map(this.context.newColumn);
    return { plan: { ...plan, inputs, columns: plan.columns.concat(domain) }, domain };
  }

  private throughLimit({ input, offset, count }: Limit): Evaluated {
    const { plan: rows, domain } = this.push(input.kind === "sort" ? input.input : input);
    const order = input.kind === "sort" ? input.keys.filter(({ column }) => !this.outer.has(column.id)) : [];
    const { plan, number } = numberRows(rows, domain, order, this.context);
    const after = offset === 0 ? [] : [call(">", [number, literal(BIGINT, offset)])];
    const upTo = count === null ? [] : [call("<=", [number, literal(BIGINT, offset + count)])];
    return { plan: filter(plan, [...after, ...upTo]), domain };
  }
}
