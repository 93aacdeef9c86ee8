import { SqlError } from "../../common/errors.js";
import { type SqlType, typeName } from "../../data/types.js";
import type { ColumnRef, Expr, SortKey } from "../../expr/expr.js";
import { partsOf } from "../../functions/coercion.js";
import type { OrderItem } from "../ast.js";

/** A sort key that is not in a column yet. */
export interface Ordering extends Omit<SortKey, "column"> {
  readonly expr: Expr;
}

/** NULL sorts lowest unless the item says otherwise. */
export function orderingOf(expr: Expr, { descending, nulls, position }: OrderItem): Ordering {
  if (!hasOrder(expr.type)) throw new SqlError(`Values of type ${typeName(expr.type)} cannot be sorted.`, position);
  return { expr, descending, nullsFirst: nulls === null ? !descending : nulls === "first" };
}

export function sortKeys(orderings: readonly Ordering[], columns: readonly ColumnRef[]): SortKey[] {
  return orderings.map(({ descending, nullsFirst }, index) => ({ column: columns[index], descending, nullsFirst }));
}

function hasOrder(type: SqlType): boolean {
  return type.kind !== "MAP" && type.kind !== "MULTISET" && (partsOf(type) ?? []).every(hasOrder);
}
