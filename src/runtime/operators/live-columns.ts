import type { Batch } from "../../data/batch.js";
import type { ColumnId, ColumnRef, Expr } from "../../expr/expr.js";
import { columnsIn } from "../../expr/walk.js";
import type { HashJoinOperator, PhysicalOperator } from "../../planner/operators.js";

/** An operator, with the columns that it and everything after it still need. */
export interface LiveOperator {
  readonly operator: PhysicalOperator;
  readonly before: readonly ColumnRef[];
  readonly after: readonly ColumnRef[];
}

/** Works back from a chain's output, dropping the assignments that nothing reads. */
export function withLiveColumns(operators: readonly PhysicalOperator[], output: readonly ColumnRef[]): LiveOperator[] {
  let after = columnsIn(output);
  const reversed = operators.toReversed().map((original) => {
    const operator = withoutDeadAssignments(original, after);
    const { reads, adds } = effectOf(operator);
    const added = idsOf(adds);
    const kept = after.filter((column) => !added.has(column.id));
    const read = columnsIn(reads).filter((column) => operator.kind === "project" || !added.has(column.id));
    const live = { operator, before: columnsIn([...kept, ...read]), after };
    after = live.before;
    return live;
  });
  return reversed.reverse();
}

/** An edge that other vertices read too may bring a join columns that it has no use for. */
export function narrowBuildSide(
  join: HashJoinOperator,
  after: readonly ColumnRef[],
): { join: HashJoinOperator; withoutSpareColumns: (batch: Batch) => Batch } {
  const needed = idsOf(columnsIn([...after, ...join.keys.map((key) => key.build), ...optional(join.residual)]));
  const isNeeded = (_: unknown, index: number): boolean => needed.has(join.buildColumns[index].id);
  return {
    join: { ...join, buildColumns: join.buildColumns.filter(isNeeded) },
    withoutSpareColumns: ({ length, columns }) => ({ length, columns: columns.filter(isNeeded) }),
  };
}

function withoutDeadAssignments(operator: PhysicalOperator, live: readonly ColumnRef[]): PhysicalOperator {
  if (operator.kind !== "project") return operator;
  const needed = idsOf(live);
  return { ...operator, assignments: operator.assignments.filter(({ output }) => needed.has(output.id)) };
}

function idsOf(columns: readonly ColumnRef[]): Set<ColumnId> {
  return new Set(columns.map((column) => column.id));
}

function effectOf(operator: PhysicalOperator): { reads: readonly Expr[]; adds: readonly ColumnRef[] } {
  switch (operator.kind) {
    case "filter":
      return { reads: [operator.condition], adds: [] };
    case "project":
      return {
        reads: operator.assignments.map((each) => each.expr),
        adds: operator.assignments.map((each) => each.output),
      };
    case "hash-join":
      return {
        reads: [...operator.keys.map((key) => key.probe), ...optional(operator.residual)],
        adds: [...operator.buildColumns, ...optional(operator.mark)],
      };
    case "expand":
      return { reads: operator.variants.flat(), adds: operator.columns };
    case "unnest":
      return { reads: [operator.collection], adds: [operator.item, ...optional(operator.ordinality)] };
    case "time-window": {
      const { time, window, start, end } = operator;
      return { reads: [time, ...(window.kind === "session" ? window.partitionBy : [])], adds: [start, end] };
    }
    case "aggregate":
      return {
        reads: [...operator.keys, ...operator.aggregates.flatMap((call) => [...call.args, ...optional(call.filter)])],
        adds: operator.aggregates.map((call) => call.output),
      };
    case "over": {
      const inputs = operator.calls.flatMap(({ args, filter, frame }) => [
        ...args,
        ...optional(filter),
        ...[frame.start, frame.end].flatMap((bound) => (bound.kind === "value" ? [bound.limit] : [])),
      ]);
      return {
        reads: [...operator.partitionBy, ...operator.orderBy.map((key) => key.column), ...inputs],
        adds: operator.calls.map((call) => call.output),
      };
    }
    case "sort":
      return { reads: operator.keys.map((key) => key.column), adds: [] };
    case "top-n":
      return { reads: [...operator.partitionBy, ...operator.keys.map((key) => key.column)], adds: [] };
    case "limit":
      return { reads: [], adds: [] };
  }
}

function optional<T>(item: T | null | undefined): T[] {
  return item === null || item === undefined ? [] : [item];
}
