import { compareValues } from "../data/compare.js";
import { type Exact, multiply, powerOfTen } from "../data/exact.js";
import { isExactNumeric, isText, isTimestamp, scaleOf, type SqlType, ticksPerMs } from "../data/types.js";
import type { Value } from "../data/value.js";
import type { Call, Expr } from "../expr/expr.js";
import { valueOf } from "../expr/literal.js";
import type { ScanRequest } from "./connector.js";

/** Limits that no value of a column passes within some piece of a table, such as a chunk or a row group. */
export interface Bounds {
  readonly min: Value;
  readonly max: Value;
}

/** The bounds of a piece, by the column's position in the table. `undefined` where they are not known. */
export type BoundsOf = (index: number) => Bounds | undefined;

type Test = (boundsOf: BoundsOf) => boolean;

/** Whether a column can hold a match, given how its minimum and maximum compare with the constant. */
const COMPARISONS = new Map<string, (minOrder: number, maxOrder: number) => boolean>([
  ["=", (minOrder, maxOrder) => minOrder <= 0 && maxOrder >= 0],
  ["<", (minOrder) => minOrder < 0],
  ["<=", (minOrder) => minOrder <= 0],
  [">", (_, maxOrder) => maxOrder > 0],
  [">=", (_, maxOrder) => maxOrder >= 0],
]);

const keep: Test = () => true;

/** A test that fails only for pieces in which no row can pass the scan's filters. */
export function skippingTest({ columns, filters }: Pick<ScanRequest, "columns" | "filters">): Test {
  const indexes = new Map(columns.map(({ index, output }) => [output.id, index]));

  function compile(expr: Expr): Test {
    if (expr.kind !== "call") return keep;
    if (expr.name === "AND") return every(expr.args.map(compile));
    if (expr.name === "OR") return some(expr.args.map(compile));
    if (expr.name === "IN") return some(expr.args.slice(1).map((item) => compare("=", expr.args[0], item, 1)));
    return COMPARISONS.has(expr.name) ? compileComparison(expr) : keep;
  }

  function compileComparison({ name, args: [left, right] }: Call): Test {
    return left.kind === "literal" ? compare(name, right, left, -1) : compare(name, left, right, 1);
  }

  /** `side` is -1 when the constant stood on the left. */
  function compare(operator: string, column: Expr, constant: Expr, side: 1 | -1): Test {
    if (column.kind !== "column" || constant.kind !== "literal") return keep;
    const index = indexes.get(column.id);
    const order = orderAgainst(valueOf(constant), constant.type, column.type);
    if (index === undefined || order === undefined) return keep;
    const admits = COMPARISONS.get(operator)!;
    return (boundsOf) => {
      const bounds = boundsOf(index);
      if (bounds === undefined) return true;
      return side === 1 ? admits(order(bounds.min), order(bounds.max)) : admits(-order(bounds.max), -order(bounds.min));
    };
  }

  return every(filters.map(compile));
}

/** Compares a column's values with a constant, where the two types are known to be on comparable scales. */
function orderAgainst(constant: Value, type: SqlType, columnType: SqlType): ((value: Value) => number) | undefined {
  if (constant === null) return undefined;
  if (isExactNumeric(type) && isExactNumeric(columnType)) {
    const scaled = multiply(constant as Exact, powerOfTen(scaleOf(columnType)));
    return (value) => compareValues(multiply(value as Exact, powerOfTen(scaleOf(type))), scaled);
  }
  const comparable =
    (isText(type) && isText(columnType)) ||
    (type.kind === "DATE" && columnType.kind === "DATE") ||
    (isTimestamp(type) && columnType.kind === type.kind && ticksPerMs(type) === ticksPerMs(columnType));
  return comparable ? (value) => compareValues(value, constant) : undefined;
}

function every(tests: readonly Test[]): Test {
  return (boundsOf) => tests.every((test) => test(boundsOf));
}

function some(tests: readonly Test[]): Test {
  return (boundsOf) => tests.some((test) => test(boundsOf));
}
