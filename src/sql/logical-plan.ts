import type { ConnectorTable } from "../connectors/connector.js";
import type { AggregateCall, Assignment, ColumnId, ColumnRef, Expr, SortKey, WindowCall } from "../expr/expr.js";
import type { RowPattern } from "./row-pattern.js";

/**
 * What the binder makes of a query. Nodes refer to columns by id, never by position, and each column is produced in
 * exactly one place: a view or CTE that is used twice is bound twice.
 */
export type LogicalPlan =
  | Scan
  | Values
  | Filter
  | Project
  | Join
  | TemporalJoin
  | Apply
  | Aggregate
  | Expand
  | Over
  | Unnest
  | TimeWindow
  | MatchRecognize
  | Sort
  | Limit
  | SetOperation;

export interface BoundQuery {
  readonly plan: LogicalPlan;
  /** The result's columns in order, under the names that the user sees. One id may appear twice. */
  readonly output: readonly ColumnRef[];
  /** No id from here on is in use. */
  readonly nextColumnId: ColumnId;
}

export interface Scan {
  readonly kind: "scan";
  readonly table: ConnectorTable;
  /** Each with its position among the table's columns. */
  readonly columns: readonly { readonly index: number; readonly output: ColumnRef }[];
  readonly watermark?: Watermark;
}

/** A table's WATERMARK clause. The ids in its expressions are positions among the table's columns. */
export interface Watermark {
  readonly column: string;
  /** The column itself, or how it is computed. */
  readonly time: Expr;
  readonly expr: Expr;
}

/** A SELECT without FROM reads one row of no columns. The expressions read no column, not even an outer one. */
export interface Values {
  readonly kind: "values";
  readonly columns: readonly ColumnRef[];
  readonly rows: readonly (readonly Expr[])[];
}

export interface Filter {
  readonly kind: "filter";
  readonly input: LogicalPlan;
  readonly condition: Expr;
}

/** Gives exactly these columns. One that passes through unchanged is assigned to itself. */
export interface Project {
  readonly kind: "project";
  readonly input: LogicalPlan;
  readonly assignments: readonly Assignment[];
}

/**
 * The binder makes the first four types; the others come from subqueries.
 *
 * - `semi` and `anti` give the left rows with and without a match.
 * - `mark` gives every left row and, in `mark`, whether it has a match (never NULL).
 * - `single` is a left join that fails if a left row has two matches.
 */
export interface Join {
  readonly kind: "join";
  readonly type: "inner" | "left" | "right" | "full" | "semi" | "anti" | "mark" | "single";
  readonly left: LogicalPlan;
  readonly right: LogicalPlan;
  readonly condition: Expr;
  readonly mark?: ColumnRef;
}

/** FOR SYSTEM_TIME AS OF: joins each left row with the right side as it was at the row's time. */
export interface TemporalJoin {
  readonly kind: "temporal-join";
  readonly type: "inner" | "left";
  readonly left: LogicalPlan;
  readonly right: LogicalPlan;
  readonly condition: Expr;
  /** `null` is processing time, which makes this a lookup. */
  readonly time: ColumnRef | null;
  /** The right side's columns that could be the time of its versions. */
  readonly versionTimes: readonly ColumnRef[];
}

/** Evaluates `subquery`, which may read the columns of `input` and of any enclosing `Apply`, for each input row. */
export interface Apply {
  readonly kind: "apply";
  readonly input: LogicalPlan;
  readonly subquery: LogicalPlan;
  readonly use: SubqueryUse;
}

export type SubqueryUse =
  /** Adds the subquery's columns: NULL if it has no row, and an error if it has two. */
  | { readonly kind: "scalar" }
  | { readonly kind: "exists"; readonly output: ColumnRef }
  /** IN and ANY: the three-valued OR of `test` over the subquery's rows. ALL is NOT ANY of the negated test. */
  | { readonly kind: "any"; readonly test: Expr; readonly output: ColumnRef }
  | { readonly kind: "lateral"; readonly type: "inner" | "left"; readonly condition: Expr };

/** Gives the keys, under their own ids, and the aggregates. Without keys, it gives one row even for no input. */
export interface Aggregate {
  readonly kind: "aggregate";
  readonly input: LogicalPlan;
  readonly keys: readonly ColumnRef[];
  readonly aggregates: readonly AggregateCall[];
}

/** Repeats each input row once per variant, adding `columns` with that variant's values. Grouping sets use it. */
export interface Expand {
  readonly kind: "expand";
  readonly input: LogicalPlan;
  readonly columns: readonly ColumnRef[];
  readonly variants: readonly (readonly Expr[])[];
}

/** Adds the results of calls that share a partitioning and an order. */
export interface Over {
  readonly kind: "over";
  readonly input: LogicalPlan;
  readonly partitionBy: readonly ColumnRef[];
  readonly orderBy: readonly SortKey[];
  readonly calls: readonly WindowCall[];
}

/**
 * Repeats each input row once per item of an ARRAY, or per entry of a MAP or MULTISET, adding it as `item` (see
 * `itemTypeOf`). With `outer`, a row without items is kept once, with NULLs.
 */
export interface Unnest {
  readonly kind: "unnest";
  readonly input: LogicalPlan;
  readonly collection: Expr;
  readonly item: ColumnRef;
  /** An INT that counts from 1. */
  readonly ordinality: ColumnRef | null;
  readonly outer: boolean;
}

/** A window table function: repeats each input row once per window that holds it, and drops rows with a NULL time. */
export interface TimeWindow {
  readonly kind: "time-window";
  readonly input: LogicalPlan;
  readonly time: ColumnRef;
  readonly window: WindowShape;
  /** TIMESTAMP(3), in local time if `time` is a TIMESTAMP_LTZ. `window_time` is projected from `end`. */
  readonly start: ColumnRef;
  readonly end: ColumnRef;
}

export type WindowShape =
  | { readonly kind: "tumble"; readonly sizeMs: number; readonly offsetMs: number }
  | { readonly kind: "hop"; readonly slideMs: number; readonly sizeMs: number; readonly offsetMs: number }
  | { readonly kind: "cumulate"; readonly stepMs: number; readonly sizeMs: number; readonly offsetMs: number }
  | { readonly kind: "session"; readonly gapMs: number; readonly partitionBy: readonly ColumnRef[] };

/** Gives `partitionBy`, under their own ids, and the measures of each match among rows ordered by `time` and `thenBy`. */
export interface MatchRecognize {
  readonly kind: "match-recognize";
  readonly input: LogicalPlan;
  readonly partitionBy: readonly ColumnRef[];
  readonly time: ColumnRef;
  readonly thenBy: readonly SortKey[];
  readonly pattern: RowPattern;
  readonly measures: readonly Assignment[];
}

export interface Sort {
  readonly kind: "sort";
  readonly input: LogicalPlan;
  readonly keys: readonly SortKey[];
}

export interface Limit {
  readonly kind: "limit";
  readonly input: LogicalPlan;
  readonly offset: number;
  readonly count: number | null;
}

export interface SetOperation {
  readonly kind: "set-operation";
  readonly operator: "union" | "intersect" | "except";
  readonly all: boolean;
  /** Two, or for a union two or more. Each names the columns that feed `columns`, already cast to their types. */
  readonly inputs: readonly { readonly plan: LogicalPlan; readonly columns: readonly ColumnRef[] }[];
  readonly columns: readonly ColumnRef[];
}
