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
  /** Takes every row that it can, and gives none back. Otherwise each count is tried, and the first match to end wins. */
  readonly greedy: boolean;
  /** Tested with the candidate row counted as this variable's last. */
  readonly condition: Expr;
}

/** A value drawn from the rows that a variable has matched so far, or from all of them if `variable` is `null`. */
export type PatternLookup = { readonly variable: string | null } & (
  | { readonly kind: "first" | "last"; readonly expr: Expr; readonly offset: number; readonly output: ColumnRef }
  | { readonly kind: "aggregate"; readonly call: AggregateCall }
  /** MATCH_ROWTIME: the time at which the match became certain. */
  | { readonly kind: "time"; readonly output: ColumnRef }
);

export function lookupOutput(lookup: PatternLookup): ColumnRef {
  return lookup.kind === "aggregate" ? lookup.call.output : lookup.output;
}

/** Whether a measure is MATCH_ROWTIME, and so a time attribute. */
export function isMatchTime({ lookups }: RowPattern, measure: Expr): boolean {
  return measure.kind === "column" && lookups.some((each) => each.kind === "time" && each.output.id === measure.id);
}

/** Changes the expressions that read the input. The lookups' outputs, and what reads those, are private to a pattern. */
export function mapPatternInputs(pattern: RowPattern, change: (expr: Expr) => Expr): RowPattern {
  const lookups = pattern.lookups.map((lookup): PatternLookup => {
    if (lookup.kind === "time") return lookup;
    if (lookup.kind !== "aggregate") return { ...lookup, expr: change(lookup.expr) };
    const { call } = lookup;
    return { ...lookup, call: { ...call, args: call.args.map(change), filter: call.filter && change(call.filter) } };
  });
  return { ...pattern, lookups };
}
