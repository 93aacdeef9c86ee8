import { INT } from "../../data/types.js";
import { argumentOf, call } from "../../expr/build.js";
import type { AggregateCall, ColumnRef, Expr } from "../../expr/expr.js";
import { literal } from "../../expr/literal.js";
import { aggregateFunction } from "../../functions/registry.js";
import type { LogicalPlan } from "../logical-plan.js";
import type { Binding } from "./environment.js";
import type { GroupingSet } from "./grouping-sets.js";
import { materialize } from "./plans.js";

export interface SetAggregation {
  readonly keys: readonly Expr[];
  /** Where each key comes out. It is NULL in the sets that lack it. */
  readonly keyColumns: readonly ColumnRef[];
  readonly sets: readonly GroupingSet[];
  /** Counts the sets from 1. */
  readonly setColumn: ColumnRef;
  readonly aggregates: readonly AggregateCall[];
}

/** Aggregates by several grouping sets at once, by giving each set its own copy of every row. */
export function aggregateSets(input: LogicalPlan, aggregation: SetAggregation, binding: Binding): LogicalPlan {
  const { keyColumns, sets, setColumn, aggregates } = aggregation;
  const { plan, output: keys } = materialize(input, aggregation.keys, binding);
  const variants = sets.map((set, index) => {
    const present = new Set(set);
    return [
      ...keys.map((key, number) => (present.has(number) ? key : literal(key.type, null))),
      literal(INT, index + 1),
    ];
  });
  const aggregateInto = (setOutput: ColumnRef, calls: readonly AggregateCall[]): LogicalPlan => {
    const columns = [...keyColumns, setOutput];
    return {
      kind: "aggregate",
      input: { kind: "expand", input: plan, columns, variants },
      keys: columns,
      aggregates: calls,
    };
  };
  const emptySets = sets.flatMap((set, index) => (set.length === 0 ? [[literal(INT, index + 1)]] : []));
  if (emptySets.length === 0) return aggregateInto(setColumn, aggregates);

  // An empty set has a row even when there is no input. An outer join with the numbers of those sets supplies it.
  const [found, wanted] = [binding.newColumn("$set", INT), binding.newColumn("$set", INT)];
  const inner = aggregates.map((each) => ({ ...each, output: binding.newColumn(each.output.name, each.output.type) }));
  const joined: LogicalPlan = {
    kind: "join",
    type: "full",
    left: aggregateInto(found, inner),
    right: { kind: "values", columns: [wanted], rows: emptySets },
    condition: call("=", [found, wanted]),
  };
  const assignments = [
    ...keyColumns.map((key) => ({ output: key, expr: key })),
    { output: setColumn, expr: call("COALESCE", [found, wanted]) },
    ...inner.map((each, index) => ({ output: aggregates[index].output, expr: orResultOfNoRows(each, found, binding) })),
  ];
  return { kind: "project", input: joined, assignments };
}

function orResultOfNoRows({ name, args, output }: AggregateCall, found: ColumnRef, binding: Binding): Expr {
  const typed = { args: args.map(argumentOf), result: output.type };
  const result = aggregateFunction(name).implement(typed, binding.options.context)().result();
  return result === null ? output : call("CASE", [call("IS NULL", [found]), literal(output.type, result), output]);
}
