import type { AggregateCall, Assignment, ColumnRef, Expr, FrameBound, SortKey, WindowCall } from "../../expr/expr.js";
import { type ColumnNamer, printExpr, printList } from "../../expr/print.js";
import type { WindowShape } from "../../sql/logical-plan.js";
import type { PhysicalOperator } from "../operators.js";
import { passesThrough } from "../plan.js";

const NAMES: Record<PhysicalOperator["kind"], string> = {
  filter: "Filter",
  project: "Project",
  "hash-join": "HashJoin",
  expand: "Expand",
  unnest: "Unnest",
  "time-window": "TimeWindow",
  aggregate: "Aggregate",
  over: "Over",
  sort: "Sort",
  "top-n": "TopN",
  limit: "Limit",
};

export function operatorName(operator: PhysicalOperator): string {
  if (operator.kind === "hash-join" && operator.keys.length === 0) return "NestedLoopJoin";
  return operator.kind === "aggregate" && operator.partial ? "PartialAggregate" : NAMES[operator.kind];
}

/** One line. Most plan nodes have the shape of an operator, and are printed as one. */
export function printOperator(operator: PhysicalOperator, nameOf: ColumnNamer): string {
  return words(operatorName(operator), ...new Details(nameOf).of(operator));
}

export function words(...parts: readonly string[]): string {
  return parts.filter((part) => part !== "").join(" ");
}

/** Nothing if the list is empty. */
export function clause<T>(keyword: string, items: readonly T[], print: (item: T) => string): string {
  return items.length === 0 ? "" : words(keyword, printList(items, print));
}

export class Details {
  constructor(private readonly name: ColumnNamer) {}

  of(operator: PhysicalOperator): string[] {
    const { name, expr, sortKey } = this;
    switch (operator.kind) {
      case "filter":
        return [expr(operator.condition)];
      case "project":
        return [printList(operator.assignments, (assignment) => this.assignment(assignment))];
      case "hash-join": {
        const { type, keys, residual, mark, buildEdge } = operator;
        return [
          type,
          clause(
            "ON",
            keys,
            (key) => `${name(key.probe)} ${key.nullsEqual ? "IS NOT DISTINCT FROM" : "="} ${name(key.build)}`,
          ),
          residual ? `WHERE ${expr(residual)}` : "",
          mark ? `AS ${name(mark)}` : "",
          `(builds from edge ${buildEdge})`,
        ];
      }
      case "expand":
        return [
          printList(operator.variants, (row) => `(${printList(row, expr)})`),
          clause("AS", operator.columns, name),
        ];
      case "unnest": {
        const outputs: ColumnRef[] = [operator.item].concat(operator.ordinality ?? []);
        return [operator.outer ? "outer" : "", expr(operator.collection), clause("AS", outputs, name)];
      }
      case "time-window":
        return [
          name(operator.time),
          printWindow(operator.window, name),
          clause("AS", [operator.start, operator.end], name),
        ];
      case "aggregate":
        return [printList(operator.aggregates, (call) => this.call(call)), clause("BY", operator.keys, name)];
      case "over":
        return [
          printList(operator.calls, (call) => this.call(call, this.frame(call))),
          clause("PARTITION BY", operator.partitionBy, name),
          clause("ORDER BY", operator.orderBy, sortKey),
        ];
      case "sort":
        return [printList(operator.keys, sortKey)];
      case "top-n":
        return [
          `${operator.count}${operator.withTies ? " WITH TIES" : ""}`,
          clause("PARTITION BY", operator.partitionBy, name),
          clause("ORDER BY", operator.keys, sortKey),
        ];
      case "limit":
        return [String(operator.count ?? "ALL"), operator.offset > 0 ? `OFFSET ${operator.offset}` : ""];
    }
  }

  private readonly expr = (expr: Expr): string => printExpr(expr, this.name);

  /** NULL is lowest unless it says otherwise. */
  readonly sortKey = ({ column, descending, nullsFirst }: SortKey): string =>
    words(
      this.name(column),
      descending ? "DESC" : "",
      nullsFirst === descending ? `NULLS ${nullsFirst ? "FIRST" : "LAST"}` : "",
    );

  private assignment(assignment: Assignment): string {
    const output = this.name(assignment.output);
    return passesThrough(assignment) ? output : `${this.expr(assignment.expr)} AS ${output}`;
  }

  call({ name, args, distinct, filter, output }: AggregateCall, frame: string = ""): string {
    const list = words(distinct ? "DISTINCT" : "", printList(args, this.expr) || (name === "COUNT" ? "*" : ""));
    return words(`${name}(${list})`, filter ? `FILTER (${this.expr(filter)})` : "", frame, "AS", this.name(output));
  }

  /** Nothing for the usual frame, which ends at the current row. */
  frame({ frame: { unit, start, end } }: WindowCall): string {
    if (start.kind === "unbounded" && end.kind === "current") return "";
    const bound = (limit: FrameBound): string =>
      limit.kind === "offset" ? String(limit.rows) : limit.kind === "value" ? this.name(limit.limit) : limit.kind;
    return `${unit.toUpperCase()} ${bound(start)}..${bound(end)}`;
  }
}

export function printWindow(window: WindowShape, nameOf: ColumnNamer): string {
  if (window.kind === "session") {
    return words(`SESSION(gap ${window.gapMs} ms)`, clause("PARTITION BY", window.partitionBy, nameOf));
  }
  const { kind, ...durations } = window;
  const given = Object.entries(durations).filter(([, ms]) => ms !== 0);
  return `${kind.toUpperCase()}(${printList(given, ([label, ms]) => `${label.replace(/Ms$/, "")} ${ms} ms`)})`;
}
