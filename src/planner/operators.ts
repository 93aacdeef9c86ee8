import type { AggregateCall, Assignment, ColumnRef, Expr, SortKey, WindowCall } from "../expr/expr.js";
import type { WindowShape } from "../sql/logical-plan.js";

/**
 * One step of a vertex's chain. It may read any column that the steps before it made visible; the runtime works out
 * which are still needed and carries no others.
 */
export type PhysicalOperator =
  | FilterOperator
  | ProjectOperator
  | HashJoinOperator
  | ExpandOperator
  | UnnestOperator
  | TimeWindowOperator
  | AggregateOperator
  | OverOperator
  | SortOperator
  | TopNOperator
  | LimitOperator;

/** The parts of an AND are tested in order. */
export interface FilterOperator {
  readonly kind: "filter";
  readonly condition: Expr;
}

/** Adds columns. Those that were visible stay so. */
export interface ProjectOperator {
  readonly kind: "project";
  readonly assignments: readonly Assignment[];
}

/**
 * The chain's rows probe a table built from `buildEdge`, which is always blocking. Without keys, every pair is tried.
 *
 * `inner`, `probe-outer`, `semi`, `anti`, `mark` and `single` decide each probe row at once, so the build side may be
 * broadcast. `build-outer`, `full`, `build-semi` and `build-anti` give build rows after the last probe row, so each
 * build row must be in one task only. After `build-semi` and `build-anti` only the build columns are visible.
 */
export interface HashJoinOperator {
  readonly kind: "hash-join";
  readonly type:
    | "inner"
    | "probe-outer"
    | "semi"
    | "anti"
    | "mark"
    | "single"
    | "build-outer"
    | "full"
    | "build-semi"
    | "build-anti";
  readonly buildEdge: number;
  /** The edge's columns in order, under the ids by which this chain knows them. */
  readonly buildColumns: readonly ColumnRef[];
  readonly keys: readonly JoinKey[];
  readonly residual: Expr | null;
  readonly mark?: ColumnRef;
}

/** Equal SQL values must be equal `Value`s on both sides: the same decimal scale, the same timestamp unit. */
export interface JoinKey {
  readonly probe: ColumnRef;
  readonly build: ColumnRef;
  readonly nullsEqual: boolean;
}

export interface ExpandOperator {
  readonly kind: "expand";
  readonly columns: readonly ColumnRef[];
  readonly variants: readonly (readonly Expr[])[];
}

export interface UnnestOperator {
  readonly kind: "unnest";
  readonly collection: Expr;
  readonly item: ColumnRef;
  readonly ordinality: ColumnRef | null;
  readonly outer: boolean;
}

/** For sessions, each key's rows must be in one task. */
export interface TimeWindowOperator {
  readonly kind: "time-window";
  /** A TIMESTAMP(3). */
  readonly time: ColumnRef;
  readonly window: WindowShape;
  readonly start: ColumnRef;
  readonly end: ColumnRef;
}

/**
 * Leaves only the keys and the aggregates visible. COUNT, `$SUM`, MIN and MAX run on typed arrays; any other function
 * keeps an accumulator object per group.
 */
export interface AggregateOperator {
  readonly kind: "aggregate";
  readonly keys: readonly ColumnRef[];
  readonly aggregates: readonly AggregateCall[];
  /** A later aggregate merges this one's rows, so it may give a group more than once, to keep its table small. */
  readonly partial: boolean;
  /** Where the values of the only key are expected to lie, if that range is small. Others are merely slower. */
  readonly keyRange?: KeyRange;
  /** In all of its tasks together. */
  readonly expectedGroups?: number;
}

export interface KeyRange {
  readonly min: number;
  readonly size: number;
}

/** Sorts its own input. Each partition's rows must be in one task. */
export interface OverOperator {
  readonly kind: "over";
  readonly partitionBy: readonly ColumnRef[];
  readonly orderBy: readonly SortKey[];
  readonly calls: readonly WindowCall[];
}

/** Stable. */
export interface SortOperator {
  readonly kind: "sort";
  readonly keys: readonly SortKey[];
}

/** Gives the first `count` rows of each partition in order, and with `withTies` also those that tie with the last. */
export interface TopNOperator {
  readonly kind: "top-n";
  readonly partitionBy: readonly ColumnRef[];
  readonly keys: readonly SortKey[];
  readonly count: number;
  readonly withTies: boolean;
}

/** Once it has its rows, the task stops reading. */
export interface LimitOperator {
  readonly kind: "limit";
  readonly offset: number;
  readonly count: number | null;
}
