import type { AggregateCall, ColumnRef, Expr } from "../expr/expr.js";

/** What a MATCH_RECOGNIZE looks for. Its conditions and measures read only the outputs of `lookups`. */
export interface RowPattern {
  /** In sequence. A variable appears once. */
  readonly terms: readonly PatternTerm[];
  readonly lookups: readonly PatternLookup[];
  /** The first and last row of a match must be less than this apart. */
  readonly withinMs: number | null;
  readonly afterMatch:
    | { readonly kind: "past-last-row" | "next-row" }
    | { readonly kind: "first-of" | "last-of"; readonly variable: string };
}

export interface PatternTerm {
  readonly variable: string;
  readonly min: number;
  /** `null` is unlimited. */
  readonly max: number | null;
  readonly greedy: boolean;
  /** Tested with the candidate row counted as this variable's last. */
  readonly condition: Expr;
}

/** A value drawn from the rows that a variable has matched so far, or from all of them if `variable` is `null`. */
export type PatternLookup = { readonly variable: string | null } & (
  | { readonly kind: "first" | "last"; readonly expr: Expr; readonly offset: number; readonly output: ColumnRef }
  | { readonly kind: "aggregate"; readonly call: AggregateCall }
);
