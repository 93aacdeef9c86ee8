import type { Rule } from "../../context.js";
import { passThrough, type Plan, type Scan } from "../../plan.js";
import { mapInputs } from "../../tree.js";

/** The position of a table's time column. One that is computed follows the stored columns. */
export function timeIndexOf({ table, watermark }: Scan): number | undefined {
  if (watermark === undefined) return undefined;
  const index = table.columns.findIndex(({ name }) => name === watermark.column);
  return index < 0 ? table.columns.length : index;
}

/** Makes a computed column with a watermark one of its scan's, so that no rule can separate the two. */
export const scanComputedTimes: Rule = function visit(plan, context): Plan {
  if (plan.kind === "temporal-join" && plan.time === null) return { ...plan, left: visit(plan.left, context) };
  if (plan.kind !== "project" || plan.input.kind !== "scan") return mapInputs(plan, (input) => visit(input, context));
  const scan = plan.input;
  const index = scan.table.columns.length;
  const time = plan.assignments.find(({ output }) => output.name === scan.watermark?.column);
  if (timeIndexOf(scan) !== index || time === undefined) return plan;
  return {
    ...plan,
    input: { ...scan, columns: [...scan.columns, { index, output: time.output }] },
    assignments: plan.assignments.map((each) => (each === time ? passThrough(time.output) : each)),
  };
};
