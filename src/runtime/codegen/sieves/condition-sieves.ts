import { isExactNumeric, sameType, scaleOf, type SqlType, storageOf } from "../../../data/types.js";
import { isTrue } from "../../../expr/code/operand.js";
import type { ColumnRef, Expr } from "../../../expr/expr.js";
import { constantOf } from "../../../expr/literal.js";
import { isSafe } from "../../../expr/safety.js";
import { columnsIn, operandsOf, somePart } from "../../../expr/walk.js";
import type { Sieve } from "./sieve.js";

const CHEAP_TESTS = new Set(["=", "<>", "<", "<=", ">", ">=", "IN", "LIKE", "IS NULL", "NOT", "OR", "AND"]);
const MAX_SIEVES = 8;

/** One sieve for all the cheap tests of the same columns, such as the two ends of a range. */
export function sievesFor(condition: Expr): Sieve[] {
  const isCostly = (part: Expr): boolean => part.kind === "call" && !CHEAP_TESTS.has(part.name);
  const testsByColumns = new Map<string, Expr[]>();
  for (const test of operandsOf("AND", condition)) {
    if (somePart(test, isCostly) || !isSafe(test)) continue;
    const ids = columnsIn([test]).map((column) => column.id);
    testsByColumns.set(ids.join(), [...(testsByColumns.get(ids.join()) ?? []), test].slice(0, MAX_SIEVES));
  }
  return [...testsByColumns.values()].slice(0, MAX_SIEVES).map((tests) => ({
    columns: columnsIn(tests),
    write: ({ compiler }) => `(${tests.map((test) => isTrue(compiler.compile(test))).join(" & ")} & 1)`,
    ...(asRange(tests) ?? asOrdering(tests)),
  }));
}

function asRange(tests: readonly Expr[]): Pick<Sieve, "integerTest"> | undefined {
  let [min, max] = [-Infinity, Infinity];
  for (const test of tests) {
    if (test.kind !== "call" || !/^([<>]=?|=)$/.test(test.name) || test.args[0].kind !== "column") return undefined;
    const constant = constantOf(test.args[1]);
    const digits = extraDigits(test.args[0].type, test.args[1].type);
    if (typeof constant !== "number" || digits === undefined || digits < 0) return undefined;
    // Where this product is rounded, it is far outside the range of any narrow integer.
    const limit = constant * 10 ** digits;
    const margin = test.name.endsWith("=") ? 0 : 1;
    if (!test.name.startsWith("<")) min = Math.max(min, limit + margin);
    if (!test.name.startsWith(">")) max = Math.min(max, limit - margin);
  }
  return { integerTest: { kind: "range", min, max } };
}

function asOrdering([test, ...others]: readonly Expr[]): Pick<Sieve, "columns" | "integerTest"> | undefined {
  if (others.length > 0 || test.kind !== "call" || !/^[<>]=?$/.test(test.name)) return undefined;
  const [left, right] = test.args;
  if (left.kind !== "column" || right.kind !== "column" || extraDigits(left.type, right.type) !== 0) return undefined;
  const columns: ColumnRef[] = test.name === "<" || test.name === ">=" ? [left, right] : [right, left];
  return { columns, integerTest: { kind: "less", inverted: test.name.endsWith("=") } };
}

/** If both types are whole numbers underneath, on scales that differ by a power of ten, that power. */
function extraDigits(type: SqlType, other: SqlType): number | undefined {
  if (isExactNumeric(type) && isExactNumeric(other)) return scaleOf(type) - scaleOf(other);
  return storageOf(type) === "exact" && sameType(type, other) ? 0 : undefined;
}
