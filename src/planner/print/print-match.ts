import type { ColumnRef } from "../../expr/expr.js";
import { type ColumnNamer, printList } from "../../expr/print.js";
import type { MatchRecognize } from "../../sql/logical-plan.js";
import type { PatternTerm, RowPattern } from "../../sql/row-pattern.js";
import { words } from "./print-operator.js";

export function printMatch(
  keys: readonly ColumnRef[],
  { pattern, measures }: Pick<MatchRecognize, "pattern" | "measures">,
  nameOf: ColumnNamer,
): string {
  return words(
    printPattern(pattern),
    keys.length === 0 ? "" : `PARTITION BY ${printList(keys, nameOf)}`,
    measures.length === 0 ? "" : `AS ${printList(measures, ({ output }) => nameOf(output))}`,
  );
}

export function printPattern({ terms, withinMs }: RowPattern): string {
  return words(`(${terms.map(printTerm).join(" ")})`, withinMs === null ? "" : `WITHIN ${withinMs} ms`);
}

function printTerm({ variable, min, max, greedy }: PatternTerm): string {
  if (min === max) return min === 1 ? variable : `${variable}{${min}}`;
  return min === 0 && max === 1 ? `${variable}?` : `${variable}{${min},${max ?? ""}}${greedy ? "" : "?"}`;
}
