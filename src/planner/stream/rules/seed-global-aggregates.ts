import { call, cast } from "../../../expr/build.js";
import type { ColumnId, Expr } from "../../../expr/expr.js";
import { literal, TRUE } from "../../../expr/literal.js";
import { transform } from "../../../expr/walk.js";
import { INT } from "../../../data/types.js";
import { perNode, readsAny } from "../../columns.js";
import type { PlannerContext, Rule } from "../../context.js";
import type { Aggregate, Plan } from "../../plan.js";
import { mapExprs, mapInputs } from "../../tree.js";
import { withColumnArguments } from "../call-arguments.js";

/**
 * An aggregate of a stream has no row until its first input. Under a join that would lose the rows that SQL keeps, so
 * there it is given one row to start with, which every call filters out.
 */
export const seedGlobalAggregates: Rule = (plan, context) => {
  const counts = new Set<ColumnId>();
  const visitSource = perNode((source) => visit(source, true));
  const visit = (node: Plan, isJoined: boolean): Plan => {
    if (node.kind === "shared") return { ...node, source: visitSource(node.source) };
    if (node.kind === "temporal-join") return { ...node, left: visit(node.left, isJoined) };
    const visited = mapInputs(node, (input) => visit(input, isJoined || node.kind === "join"));
    if (isJoined && visited.kind === "aggregate" && visited.keys.length === 0) {
      for (const { name, output } of visited.aggregates) if (name === "COUNT") counts.add(output.id);
      return seeded(visited, context);
    }
    if (counts.size === 0) return visited;
    if (visited.kind === "project") {
      for (const { output, expr } of visited.assignments) if (readsAny(expr, counts)) counts.add(output.id);
    }
    return mapExprs(visited, (expr) => toleratingZero(expr, counts));
  };
  return visit(plan, false);
};

function seeded(plan: Aggregate, context: PlannerContext): Plan {
  const filtered = plan.aggregates.map((each) => ({ ...each, filter: each.filter ?? TRUE }));
  const { assignments, columns: read, calls } = withColumnArguments(filtered, context);
  const passed = read.filter((column) => !assignments.some(({ output }) => output === column));
  const rows = [...passed.map((output) => ({ output, expr: output })), ...assignments];
  const [columns, blanks] = [read.map(context.newColumn), read.map(context.newColumn)];
  const inputs = [
    { plan: { kind: "project", input: plan.input, assignments: rows }, columns: read },
    { plan: { kind: "values", columns: blanks, rows: [read.map(({ type }) => literal(type, null))] }, columns: blanks },
  ] as const;
  const united = (expr: Expr): Expr =>
    columns[read.findIndex(({ id }) => expr.kind === "column" && id === expr.id)] ?? expr;
  return {
    ...plan,
    input: { kind: "set-operation", operator: "union", all: true, inputs, columns },
    aggregates: calls.map((each) => ({ ...each, args: each.args.map(united), filter: united(each.filter) })),
  };
}

/** A count that is still 0 only because its rows are on their way must not fail the job. */
function toleratingZero(expr: Expr, counts: ReadonlySet<ColumnId>): Expr {
  return transform(expr, (part) => {
    if (part.kind !== "call" || !["/", "%", "MOD"].includes(part.name) || !readsAny(part.args[1], counts)) return part;
    const [dividend, divisor] = part.args;
    return { ...part, args: [dividend, cast(call("NULLIF", [divisor, literal(INT, 0)]), divisor.type)] };
  });
}
