import { ok } from "node:assert";
import { sameType } from "../../../src/data/types.js";
import type { AggregateCall, ColumnRef, Expr } from "../../../src/expr/expr.js";
import { columnsIn } from "../../../src/expr/walk.js";
import type { BoundQuery, LogicalPlan } from "../../../src/sql/logical-plan.js";
import { inputsOf, outputsOf } from "../../../src/sql/plan-structure.js";

/** Checks what the planner relies on: a column is produced once, and is read only where it is available. */
export function checkPlan({ plan, output, nextColumnId }: BoundQuery): void {
  const produced = new Set<number>();
  const visit = (node: LogicalPlan, outer: readonly ColumnRef[]): void => {
    const inputs = inputsOf(node);
    const available = inputs.flatMap(outputsOf);
    for (const input of inputs) {
      visit(input, node.kind === "apply" && input === node.subquery ? [...outer, ...outputsOf(node.input)] : outer);
    }
    const [exprs, columns] = readsOf(node);
    checkAvailable(columnsIn(exprs), node.kind === "values" ? [] : [...outer, ...available], node.kind);
    checkAvailable(columns, available, node.kind);

    const passed = new Set(available.map(({ id }) => id));
    const ids = outputsOf(node).map(({ id }) => id);
    ok(new Set(ids).size === ids.length, `${node.kind} gives a column twice`);
    for (const id of ids.filter((each) => !passed.has(each))) {
      ok(!produced.has(id) && id < nextColumnId, `${node.kind} produces #${id}, which is not its to produce`);
      produced.add(id);
    }
  };
  visit(plan, []);
  checkAvailable(output, outputsOf(plan), "the result");
}

function checkAvailable(wanted: readonly ColumnRef[], available: readonly ColumnRef[], reader: string): void {
  const types = new Map(available.map(({ id, type }) => [id, type]));
  for (const { id, name, type } of wanted) {
    ok(types.has(id) && sameType(types.get(id)!, type), `${reader} reads ${name}#${id}, which it is not given`);
  }
}

/** Expressions may read an enclosing query. Keys must come from the node's own input. */
function readsOf(node: LogicalPlan): [exprs: readonly Expr[], keys: readonly ColumnRef[]] {
  const ofCall = ({ args, filter }: AggregateCall) => (filter ? [...args, filter] : args);
  switch (node.kind) {
    case "values":
      return [node.rows.flat(), []];
    case "filter":
    case "join":
      return [[node.condition], []];
    case "project":
      return [node.assignments.map(({ expr }) => expr), []];
    case "apply":
      return ["test" in node.use ? [node.use.test] : "condition" in node.use ? [node.use.condition] : [], []];
    case "aggregate":
      return [node.aggregates.flatMap(ofCall), node.keys];
    case "expand":
      return [node.variants.flat(), []];
    case "over":
      return [node.calls.flatMap(ofCall), [...node.partitionBy, ...node.orderBy.map(({ column }) => column)]];
    case "unnest":
      return [[node.collection], []];
    case "time-window":
      return [[], [node.time, ...(node.window.kind === "session" ? node.window.partitionBy : [])]];
    case "sort":
      return [[], node.keys.map(({ column }) => column)];
    case "set-operation":
      return [[], node.inputs.flatMap(({ columns }) => columns)];
    default:
      return [[], []];
  }
}
