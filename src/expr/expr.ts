import type { Position } from "../common/errors.js";
import type { Json } from "../common/json.js";
import type { SqlType } from "../data/types.js";

/** A typed expression. It is plain JSON, so it travels in the job graph as it is. */
export type Expr = ColumnRef | Literal | Call;

/** Unique within a statement, so that rules can move an expression without renumbering it. */
export type ColumnId = number;

/** Both a column that a plan node produces and the expression that reads it. */
export interface ColumnRef {
  readonly kind: "column";
  readonly id: ColumnId;
  /** For people only: never compared, and never part of generated code. */
  readonly name: string;
  readonly type: SqlType;
}

/** Made by `literal` and read by `valueOf`. */
export interface Literal {
  readonly kind: "literal";
  readonly json: Json;
  readonly type: SqlType;
}

/**
 * A scalar function or an operator, by its name in `functions/`. Operators have these forms:
 *
 * - `AND` and `OR` (two or more arguments), `NOT`, `=`, `<>`, `<`, `<=`, `>`, `>=`, `IS NOT DISTINCT FROM`, `IS NULL`,
 *   `IS TRUE`, `IS FALSE`. Other negated forms are wrapped in `NOT`, and BETWEEN is spelled out.
 * - `+`, `-`, `*`, `/`, `%`, `NEGATE`, `||`.
 * - `IN` (the value, then the candidates), `LIKE` and `SIMILAR TO` (the value, the pattern, perhaps the escape).
 * - `CASE` (a condition and a result for each WHEN, then always the ELSE), `COALESCE`.
 * - `CAST` and `TRY_CAST`, whose target is the call's type.
 * - `ARRAY`, `MAP`, `ROW`, `ITEM` (a collection and a subscript), `FIELD` (a row and a field's name).
 *
 * Keywords inside a call are text literals that come first: `EXTRACT('YEAR', d)`, `TRIM('BOTH', ' ', s)`.
 */
export interface Call {
  readonly kind: "call";
  readonly name: string;
  readonly args: readonly Expr[];
  readonly type: SqlType;
  /** Where to point if the call fails on some row. */
  readonly position?: Position;
  /** For a user's function that says so. A built-in one says so in its definition. */
  readonly volatile?: boolean;
}

export interface AggregateCall {
  readonly name: string;
  /** Empty for COUNT(*). */
  readonly args: readonly Expr[];
  readonly distinct: boolean;
  readonly filter: Expr | null;
  readonly output: ColumnRef;
}

export interface Assignment {
  readonly output: ColumnRef;
  readonly expr: Expr;
}

export interface SortKey {
  readonly column: ColumnRef;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** An aggregate or window function with OVER. */
export interface WindowCall {
  readonly name: string;
  readonly args: readonly Expr[];
  readonly distinct: boolean;
  readonly filter: Expr | null;
  readonly frame: Frame;
  readonly output: ColumnRef;
}

export interface Frame {
  readonly unit: "rows" | "range";
  readonly start: FrameBound;
  readonly end: FrameBound;
}

export type FrameBound =
  | { readonly kind: "unbounded" }
  | { readonly kind: "current" }
  /** In a ROWS frame: so many rows after the current one, or before it if negative. */
  | { readonly kind: "offset"; readonly rows: number }
  /** In a RANGE frame: this row's limit for the only sort key, such as `ts - INTERVAL '1' HOUR`, in the key's type. */
  | { readonly kind: "value"; readonly limit: ColumnRef };
