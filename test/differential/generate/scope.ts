import type { Expr, Term } from "./term.js";
import type { Type } from "./types.js";

/** What a query must be able to run as. A stream of inserts has no free OVER or ORDER BY, and one of updates no time. */
export type Mode = "batch" | "inserts" | "updates";

export interface Column extends Expr {
  readonly samples?: readonly string[];
  /** A bound on the rows that share a value, other than NULL. Without it, all may. */
  readonly repeats?: number;
}

/** What an expression may read. */
export interface Scope {
  readonly own: readonly Column[];
  /** The columns of the queries around it. */
  readonly outer: readonly Column[];
  /** How often it may be evaluated, which bounds the size of its subqueries. */
  readonly rows: number;
  /** How deep subqueries may still nest. */
  readonly depth: number;
  /** Its columns are groups' keys and aggregates, which a subquery cannot read. */
  readonly isGrouped?: boolean;
}

/** What stands after FROM. */
export interface Relation {
  readonly term: Term;
  readonly columns: readonly Column[];
  /** A bound on its rows. */
  readonly rows: number;
  /** Columns in which no two rows are alike, if any are known. */
  readonly key?: readonly Column[];
}

/** Where a query stands. */
export interface Place {
  readonly outer: readonly Column[];
  readonly depth: number;
  /** The most rows that its joins should give. */
  readonly maxRows: number;
  /** For how many outer rows it may be evaluated. */
  readonly times: number;
}

/** Its columns are named `c0`, `c1` and so on. */
export interface Query {
  readonly term: Term;
  readonly types: readonly Type[];
  readonly rows: number;
  /** The order of its rows is part of the answer. */
  readonly isOrdered?: boolean;
}

/** The most pairs of rows that a join without a key, or a correlated subquery, should try. */
export const MAX_PAIRS = 150_000;
