import { BOOLEAN } from "../../data/types.js";
import type { ColumnId } from "../../expr/expr.js";
import { type Equality, splitJoinCondition } from "../conditions.js";
import type { Join } from "../plan.js";
import { type ColumnEstimate, columnEstimate, type Estimate, estimateOf, exprEstimate } from "./estimate.js";
import { selectivity } from "./selectivity.js";

type KeyEstimates = readonly [left: ColumnEstimate, right: ColumnEstimate];

/** Nobody asks for the rows without a match if there are none. */
const LEAST_UNMATCHED = 0.1;

export function estimateJoin(plan: Join, left: Estimate, right: Estimate): Estimate {
  const { keys, residual } = splitJoinCondition(plan);
  const sides = keys.map((key): KeyEstimates => [exprEstimate(key.left, left), exprEstimate(key.right, right)]);
  const both = new Map([...left.columns, ...right.columns]);
  const pairs = { rows: left.rows * right.rows, columns: both };
  const passing = residual.reduce((fraction, condition) => fraction * selectivity(condition, pairs), 1);
  const prefiltered = plan.prefiltered ?? 1;
  const matches = (pairs.rows * passing) / keyCombinations(sides) / prefiltered;
  const present = sides.reduce((least, key) => Math.min(least, key[1].distinct / sharedDomain(key)), 1) / prefiltered;
  const matched = Math.min(matches, left.rows * Math.min(1, present));

  const columns = plan.type === "semi" ? new Map(left.columns) : both;
  if (plan.type === "inner" || plan.type === "semi") keys.forEach((key, index) => equate(key, sides[index], columns));
  switch (plan.type) {
    case "inner":
      return estimateOf(matches, columns);
    case "left":
      return estimateOf(Math.max(matches, left.rows), columns);
    case "right":
    case "full":
      return estimateOf(Math.max(matches, left.rows, right.rows), columns);
    case "single":
      return estimateOf(left.rows, columns);
    case "semi":
      return estimateOf(matched, columns);
    case "anti":
      return estimateOf(Math.max(left.rows - matched, left.rows * LEAST_UNMATCHED), left.columns);
    case "mark":
      return estimateOf(left.rows, [...left.columns, [plan.mark!.id, columnEstimate(BOOLEAN, left)]]);
  }
}

/** Records what a join has taught about its keys, for the joins above it. */
function equate({ left, right }: Equality, sides: KeyEstimates, columns: Map<ColumnId, ColumnEstimate>): void {
  const domain = sharedDomain(sides);
  const learnt = { domain, distinct: Math.min(sides[0].distinct, sides[1].distinct, domain), measured: true };
  [left, right].forEach((key, side) => {
    if (key.kind === "column" && columns.has(key.id)) columns.set(key.id, { ...sides[side], ...learnt });
  });
}

/** How many values two equated columns draw from. */
function sharedDomain([left, right]: KeyEstimates): number {
  if (left.measured !== right.measured) return left.measured ? left.domain : right.domain;
  // A column that refers to a smaller table has no more values than that has rows.
  const [smaller, larger] = left.origin.rows <= right.origin.rows ? [left, right] : [right, left];
  const coversRange = (smaller.min ?? NaN) <= (larger.min ?? NaN) && (smaller.max ?? NaN) >= (larger.max ?? NaN);
  const refers = coversRange || !left.measured;
  return Math.min(Math.max(left.domain, right.domain), refers ? smaller.origin.rows : Infinity);
}

/** Keys are independent, unless together they look like one table's key: it has only one combination per row. */
function keyCombinations(keys: readonly KeyEstimates[]): number {
  const domains = keys.map(sharedDomain);
  const independent = domains.reduce((product, domain) => product * domain, 1);
  if (keys.length < 2) return independent;
  const tableRows = [0, 1].map((side) => {
    const { origin } = keys[0][side];
    const isComposite = keys.every(
      ({ [side]: key }) => key.origin === origin && !(key.measured && key.domain > 0.8 * origin.rows),
    );
    return isComposite ? origin.rows : Infinity;
  });
  return Math.max(...domains, Math.min(independent, ...tableRows));
}
