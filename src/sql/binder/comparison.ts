import { type Position, SqlError } from "../../common/errors.js";
import { and, call, or } from "../../expr/build.js";
import type { Expr } from "../../expr/expr.js";
import { COMPARISONS } from "../../expr/simplify.js";
import type { Expression, Operation } from "../ast.js";
import { blaming } from "./environment.js";
import { fieldOf } from "./reference.js";

export const ROW_COMPARISONS: ReadonlySet<string> = new Set([...COMPARISONS.keys(), "IS NOT DISTINCT FROM"]);

export function isRowConstructor(node: Expression): node is Operation & { name: "ROW" } {
  return node.kind === "operation" && node.name === "ROW";
}

/** Compares field by field, so that a NULL makes the result unknown only where it matters. */
export function compareRows(operator: string, a: readonly Expr[], b: readonly Expr[], position: Position): Expr {
  const [left, right] = [spread(a, b.length), spread(b, a.length)];
  if (left.length !== right.length) {
    throw new SqlError(`Cannot compare rows of different sizes: ${left.length} and ${right.length} values.`, position);
  }
  const compare = (name: string, index: number): Expr =>
    blaming(position, () => call(name, [left[index], right[index]], position));
  if (!/^[<>]=?$/.test(operator))
    return (operator === "<>" ? or : and)(left.map((_, index) => compare(operator, index)));

  // Halving keeps the expression shallow, however many fields there are.
  const ordered = (name: string, from: number, to: number): Expr => {
    if (to - from === 1) return compare(name, from);
    const middle = (from + to) >> 1;
    const ties = left.slice(from, middle).map((_, index) => compare("=", from + index));
    return or([ordered(name[0], from, middle), and([...ties, ordered(name, middle, to)])]);
  };
  return ordered(operator, 0, left.length);
}

/** A lone ROW or NULL that faces several values stands for its fields. */
function spread(values: readonly Expr[], facing: number): readonly Expr[] {
  if (values.length > 1 || facing === 1) return values;
  const [value] = values;
  if (value.type.kind === "NULL") return Array.from({ length: facing }, () => value);
  return value.type.kind === "ROW" ? value.type.fields.map(({ name }) => fieldOf(value, name)) : values;
}
