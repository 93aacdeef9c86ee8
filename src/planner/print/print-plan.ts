import type { Expr } from "../../expr/expr.js";
import { constantOf } from "../../expr/literal.js";
import { type ColumnNamer, printExpr, printList } from "../../expr/print.js";
import { outputsOf } from "../columns.js";
import { type Apply, isSelection, type Plan } from "../plan.js";
import { inputsOf } from "../tree.js";
import { counted } from "../../common/counted.js";
import { scanName } from "./names.js";
import { printMatch } from "./print-match.js";
import { printOperator, words } from "./print-operator.js";

/** One line per node, above its indented inputs. Projections that only drop columns are left out. */
export function printPlan(root: Plan, nameOf: ColumnNamer, rowsOf?: (plan: Plan) => number): string[] {
  const lines: string[] = [];
  const sources = new Map<Plan, number>();
  const visit = (plan: Plan, depth: number): void => {
    if (isSelection(plan)) return visit(plan.input, depth);
    const line = lines.push("") - 1;
    let title: string;
    // Inputs come first, so that columns are named in the order in which they are made.
    if (plan.kind === "shared") {
      const isFirst = !sources.has(plan.source);
      if (isFirst) sources.set(plan.source, sources.size + 1);
      if (isFirst) visit(plan.source, depth + 1);
      title = `Shared ${sources.get(plan.source)} (${printList(plan.columns, nameOf)})`;
    } else {
      for (const input of inputsOf(plan)) visit(input, depth + 1);
      title = printNode(plan, nameOf);
    }
    lines[line] = `${"  ".repeat(depth)}${title}${rowsOf ? `  ~${counted(rowsOf(plan), "row")}` : ""}`;
  };
  visit(root, 0);
  return lines;
}

function printNode(plan: Exclude<Plan, { kind: "shared" }>, nameOf: ColumnNamer): string {
  const columns = (): string => `(${printList(outputsOf(plan), nameOf)})`;
  switch (plan.kind) {
    case "scan":
      return `${scanName(plan)} ${columns()}`;
    case "values": {
      const rows = printList(plan.rows, (row) => `(${printList(row, (expr) => printExpr(expr, nameOf))})`);
      return `Values ${rows || "none"} AS ${columns()}`;
    }
    case "join":
      return words("Join", plan.type, printOn(plan.condition, nameOf), plan.mark ? `AS ${nameOf(plan.mark)}` : "");
    case "temporal-join": {
      const time = plan.time ? nameOf(plan.time) : "PROCTIME()";
      return words("Join", plan.type, "AS OF", time, printOn(plan.condition, nameOf));
    }
    case "apply":
      return `Subquery ${printUse(plan.use, nameOf)}`;
    case "set-operation":
      return words(plan.operator[0].toUpperCase() + plan.operator.slice(1), plan.all ? "all" : "", columns());
    case "match-recognize":
      return `MatchRecognize ${printMatch(plan.partitionBy, plan, nameOf)}`;
    case "aggregate":
      return printOperator({ ...plan, partial: false }, nameOf);
    default:
      return printOperator(plan, nameOf);
  }
}

function printOn(condition: Expr, nameOf: ColumnNamer): string {
  return constantOf(condition) === true ? "" : `ON ${printExpr(condition, nameOf)}`;
}

function printUse(use: Apply["use"], nameOf: ColumnNamer): string {
  if (use.kind === "scalar") return use.kind;
  if (use.kind === "lateral") return words(use.kind, use.type, printOn(use.condition, nameOf));
  return words(use.kind, use.kind === "exists" ? "" : printExpr(use.test, nameOf), "AS", nameOf(use.output));
}
